"""The whole distribution of one quantity."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.silence import silenced
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.evaluation import drawn, evaluated
from bayeslang.render import constants, numbers, quantities, tables
from bayeslang.render.blocks import Aside, Block
from bayeslang.render.plain import plain, plain_keys
from bayeslang.render.quantities import ShownNumber
from bayeslang.render.tables import LONG, SHORTENED, Columns, Headed, Stack, TextGrid


class Summary(NamedTuple):
    """What does not apply or does not exist is None. The interval has 95% and equal tails."""

    mean: Estimate | None = None
    sd: Estimate | None = None
    median: Estimate | None = None
    lower: Estimate | None = None
    upper: Estimate | None = None


class Distribution(Answer):
    kind = "distribution"

    marginal: Marginal
    subject: str = ""
    summary: Summary
    family: str | None = None
    arguments: tuple[tuple[str, Estimate], ...] = ()
    """The family's parameters, by name."""
    values: Array | None = None
    """For a finite quantity: its values, to which the next three belong."""
    posterior: Weight | None = None
    prior: Weight | None = None
    likelihood: Weight | None = None

    @property
    def parameters(self) -> dict[str, float] | None:
        return {name: plain(each.value) for name, each in self.arguments} if self.family else None

    @property
    def mean(self) -> float | None:
        return _number(self.summary.mean)

    @property
    def sd(self) -> float | None:
        return _number(self.summary.sd)

    @property
    def median(self) -> float | None:
        return _number(self.summary.median)

    @property
    def interval(self) -> list[float] | None:
        *_, lower, upper = self.summary
        return [plain(lower.value), plain(upper.value)] if lower and upper else None

    @property
    def table(self) -> dict[Any, float] | None:
        if self.values is None or self.posterior is None:
            return None
        return dict(zip(plain_keys(self.values), plain(self.posterior.number), strict=True))

    @property
    def columns(self) -> Columns:
        """Those of `prior`, `likelihood` and `posterior` that it has, with a row for each of `values`."""
        named = {"prior": self.prior, "likelihood": self.likelihood, "posterior": self.posterior}
        return {name: column for name, column in named.items() if column is not None}

    @property
    def value(self) -> dict[str, Any]:
        fields = "family", "parameters", "mean", "sd", "median", "interval", "table"
        return {name: getattr(self, name) for name in fields}

    @property
    def size(self) -> int:
        return 1 if self.values is None else len(self.values)

    def estimates(self) -> Iterable[Estimate]:
        table = () if self.posterior is None else (self.posterior.estimate(),)
        return *filter(None, self.summary), *table

    @property
    def method(self) -> str | None:
        """An exact table is `exact`, though its sd may be irrational."""
        is_exact = self.posterior is not None and self.posterior.method == Method.EXACT
        return "exact" if is_exact else super().method

    def at(self, position: int) -> Answer:
        arguments = tuple((name, each.at(position)) for name, each in self.arguments)
        summary = Summary(*(each and each.at(position) for each in self.summary))
        marginal = type(self.marginal)(*(each.value for _, each in arguments))
        return self.replace(marginal=marginal, arguments=arguments, summary=summary)

    def pdf(self, x: ArrayLike) -> Floats:
        """The density at `x`, a number or an array; for a discrete quantity, the probability of `x`."""
        return self._evaluated("pdf", x)

    def cdf(self, x: ArrayLike) -> Floats:
        return self._evaluated("cdf", x)

    def quantile(self, level: ArrayLike) -> Floats:
        return self._evaluated("quantile", level)

    def _evaluated(self, function: str, argument: ArrayLike) -> Floats:
        with silenced():
            return evaluated(self.marginal, function, argument)

    def sample(self, count: int, seed: "int | np.random.Generator | None" = 0) -> Array:
        """Independent draws. The same seed gives the same draws, and None fresh ones."""
        with silenced():
            return drawn(self.marginal, count, np.random.default_rng(seed))

    def to_scipy(self) -> Any:
        """The frozen `scipy.stats` distribution of the same family."""
        from scipy import stats

        if not isinstance(self.marginal, Family):
            hint = "use its own `pdf`, `cdf`, `quantile` and `sample`"
            raise BayesError(f"the distribution of {self.subject} belongs to no family", hint)
        return self.marginal.in_scipy(stats)

    def to_frame(self, backend: str = "pandas") -> Any:
        """The table of a finite quantity as a data frame of `pandas`, `polars` or `pyarrow`."""
        from bayeslang.questions.answers.frames import frame

        if self.values is None:
            raise BayesError(f"{self.subject} is not finite, so it has no table", "`.value` has its summary")
        return frame({"value": self.values, **self.columns}, backend)

    def as_row(self) -> dict[str, ShownNumber]:
        named = self.summary._asdict() if self.values is None else {}
        return {name: each for name, each in named.items() if each}

    def tables(self) -> Iterator[Headed]:
        if self.values is None:
            yield from super().tables()
        else:
            yield [(self.subject or "value", self.values), *self.columns.items()]

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield self._headline(self._family_text(digits))._replace(method=str(self.method))
        if self.values is not None and self.posterior is not None:
            weights = self.columns if len(self.columns) > 1 else {"probability": self.posterior}
            columns = [(self.subject or "value", self.values), *weights.items()]
            count = len(self.values)
            shown, rest = tables.likeliest_rows(self.posterior, count if whole else LONG, SHORTENED)
            yield tables.grid(columns, shown.tolist(), digits)
            if rest:
                others = f"the rest hold {quantities.decimal(rest, 3)}"
                yield Aside(f"the {SHORTENED} most probable of {count:,} values; {others}")
        elif not self.family and (parts := self._parts(digits)):
            names, shares = arithmetic.array(list(parts)), Weight.stack(list(parts.values()))
            yield tables.grid([("part", names), ("probability", shares)], range(len(parts)), digits)
        if any(self.summary):
            yield self._summary_grid(digits)

    def _parts(self, digits: int) -> dict[str, Weight]:
        from bayeslang.questions.answers.mixtures import parts

        return parts(self.marginal, digits)

    def law(self, digits: int = 6) -> str:
        """The distribution as a script would declare it, or nothing if that is not short."""
        if self.family or not (parts := self._parts(digits)):
            return self._family_text(digits)
        return constants.listed([quantities.plain(weight, digits) for weight in parts.values()], list(parts))

    def _family_text(self, digits: int) -> str:
        """The family with its parameters, or nothing if there is none."""
        arguments = (
            (name, quantities.plain(each, self._digits(each, digits))) for name, each in self.arguments
        )
        return quantities.family(self.family, arguments) if self.family else ""

    def _digits(self, estimate: Estimate, digits: int) -> int:
        """A number inside a narrow distribution's interval needs as many digits as the interval."""
        *_, lower, upper = self.summary
        if lower and upper and lower.value <= estimate.value <= upper.value:
            return numbers.resolving(lower.number, upper.number, digits)
        return digits

    def _summary_grid(self, digits: int) -> TextGrid:
        mean, sd, median, lower, upper = self.summary
        rows = [
            (name, " = ".join(quantities.both(each, self._digits(each, digits))), each)
            for name, each in (("mean", mean), ("sd", sd), ("median", median))
            if each
        ]
        if lower and upper:
            worse = max(lower, upper, key=lambda end: end.error)
            rows.append(("95% interval", quantities.interval(lower, upper, digits), worse))
        stacks = [Stack("", [row[0] for row in rows]), Stack("", [row[1] for row in rows])]
        if self.method == str(Method.SAMPLING):
            stacks.append(Stack("", [f"standard error {quantities.standard_error(row[2])}" for row in rows]))
        return TextGrid(stacks)

    def _glimpse(self) -> str:
        import reprlib

        if self.parameters is not None:
            return f"{self.family}({', '.join(f'{k}={v!r}' for k, v in self.parameters.items())})"
        return f"mean={self.mean!r}, sd={self.sd!r}" if self.table is None else reprlib.repr(self.table)

    if not TYPE_CHECKING:

        def __getstate__(self):
            from bayeslang.questions.answers.portable import Portable

            return self.__dict__ | {"marginal": Portable(self.marginal)}


def _number(estimate: Estimate | None) -> float | None:
    return plain(estimate.value) if estimate else None
