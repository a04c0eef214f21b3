"""An engine's sums for each group: of some terms' distances from a centre, and of products of those."""

from collections.abc import Mapping
from itertools import combinations_with_replacement

import narwhals as nw
import numpy as np

from bayeslang.data.engine import COUNT
from bayeslang.data.rows import GroupMoments, TableRows
from bayeslang.data.running import EngineFrame, Result
from bayeslang.data.source import Raw
from bayeslang.data.translation import LARGEST, RowValues
from bayeslang.model.expression import Term
from bayeslang.numerics.arithmetic import Array, add, divide, masked, multiply, subtract, to_float

_CANCELLATION = 1e3
"""How far a sum of squares may exceed the scatter that is taken from it."""
_EXTENTS = {"centre": nw.Expr.mean, "low": nw.Expr.min, "high": nw.Expr.max}


class EngineSums:
    def __init__(self, terms: Mapping[Term, RowValues], spread: bool) -> None:
        self.names, self.spread = {term: f"m{i}" for i, term in enumerate(terms)}, spread
        self.columns = {self.names[term]: floats.value for term, floats in terms.items()}
        self.columns |= {f"{self.names[term]}_error": floats.error for term, floats in terms.items()}

    def extents(self) -> list[nw.Expr]:
        keys = self.names.values()
        return [way(nw.col(key)).alias(f"{key}_{extent}") for key in keys for extent, way in _EXTENTS.items()]

    def guesses(self, extents: Result) -> dict[str, nw.Expr]:
        """Centres for all groups, from the first rows. They are whole, so that whole sums stay exact."""
        found: dict[str, float] = {}
        for key in self.names.values():
            mean, low, high = (np.nan_to_num(extents[f"{key}_{x}"].astype(float)[0]) for x in _EXTENTS)
            centre = mean.round()
            found |= {f"{key}_centre": centre, f"{key}_reach": max(high - centre, centre - low)}
        return {key: nw.lit(float(value), nw.Float64) for key, value in found.items()}

    def centred_by_group(self, frame: EngineFrame, keys: list[str]) -> EngineFrame:
        """Two passes, for groups that lie far apart beside their spread."""
        rows = frame.select(*keys, *self.columns)
        reach = {f"{key}_reach": nw.col(f"{key}_high") - nw.col(f"{key}_low") for key in self.names.values()}
        extents = rows.group_by(keys).agg(self.extents()).with_columns(**reach)
        return self.by_group(rows.join(extents, on=keys), keys)

    def by_group(self, frame: EngineFrame, keys: list[str]) -> EngineFrame:
        """Beside each term, the frame has its centre, and about how far it reaches from that."""
        names = self.names.values()
        distance = {key: nw.col(key) - nw.col(f"{key}_centre") for key in names}
        reach = {key: nw.col(f"{key}_reach") for key in names}
        terms = {key: (distance[key], reach[key]) for key in names}
        for a, b in combinations_with_replacement(sorted(names), 2):
            if self.spread or a == b:
                terms[a + b] = distance[a] * distance[b], reach[a] * reach[b]
        added = {f"{key}_{i}": half for key, term in terms.items() for i, half in enumerate(_halves(*term))}
        sums = [nw.len().alias(COUNT), *(nw.col(key).sum() for key in added)]
        for key in names:
            sums += [nw.col(f"{key}_centre").max(), nw.col(f"{key}_error").max()]
            sums += [nw.col(key).min().alias(f"{key}_low"), nw.col(key).max().alias(f"{key}_high")]
        return (frame.with_columns(**added) if added else frame).group_by(keys).agg(sums)

    def cancel(self, result: Result) -> bool:
        """Whether some group's scatter has lost too many digits."""
        for key in self.names.values() if self.spread else ():
            squares = _total(result, key + key)
            scatter = squares - _total(result, key) ** 2 / result[COUNT].astype(float)
            if np.any((result[f"{key}_low"] < result[f"{key}_high"]) & (squares > _CANCELLATION * scatter)):
                return True
        return False


def _halves(term: nw.Expr, reach: nw.Expr) -> tuple[nw.Expr, nw.Expr]:
    """The first 20 bits, of which billions add up with no rounding, and the rest, whose rounding is small.

    A plain sum of 10 million terms can be wrong in its tenth digit.
    """
    coarse = (term + reach * 2.0**32) - reach * 2.0**32
    return coarse, term - coarse


def _total(result: Result, key: str) -> Array:
    return np.array([result[f"{key}_0"], result[f"{key}_1"]], dtype=float).sum(axis=0)  # type: ignore[no-any-return]


class SummedRows(TableRows):
    """Groups whose rows differ in the terms that an engine has summed."""

    def __init__(self, raw: Raw, known: Mapping[Term, Array], sums: EngineSums, result: Result) -> None:
        super().__init__(raw, known)
        self._names, self._result = sums.names, result

    def _sums(self, a: Term, b: Term) -> list[Array]:
        """The centre, range, error and sum of `a`, and its products with `b`. Whole ones are integers."""
        key, pair = self._names[a], "".join(sorted((self._names[a], self._names[b])))
        found = [self._result[f"{key}_{part}"].astype(float) for part in (*_EXTENTS, "error")]
        sums = np.array([*found, _total(self._result, key), _total(self._result, pair)])[:, self.origins]
        is_whole = a is b and not sums[3].any() and not np.any(sums % 1) and np.all(np.abs(sums) < LARGEST)
        return list(sums.astype(np.int64) if is_whole else sums)

    def moments(self, term: Term) -> GroupMoments:
        if term not in self._names:
            return super().moments(term)
        centre, low, high, error, total, squares = self._sums(term, term)
        magnitude = np.abs(centre) + np.sqrt(squares / self.counts)
        return GroupMoments(add(centre, divide(total, self.counts)), low, high, magnitude, to_float(error))

    def scatter(self, a: Term, b: Term) -> Array:
        _, a_low, a_high, _, a_total, products = self._sums(a, b)
        _, b_low, b_high, _, b_total, _ = self._sums(b, a)
        scatter = subtract(products, divide(multiply(a_total, b_total), self.counts))
        return masked((a_low < a_high) & (b_low < b_high), scatter, 0)
