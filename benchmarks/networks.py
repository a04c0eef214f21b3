"""Networks of the bnlearn repository, as pgmpy ships them: their .bayes form, questions and exact answers."""

import gzip
import itertools
import random
import re
from decimal import Decimal
from fractions import Fraction
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np


def _whole(row: re.Match) -> str:
    """Makes a rounded row sum to 1, so that the sides that normalise it and those that do not agree."""
    weights = [Decimal(weight) for weight in row[0].split(",")]
    weights[weights.index(max(weights))] += 1 - sum(weights)
    return ", ".join(f"{weight:f}" for weight in weights)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,|()]+", text))


class Network:
    def __init__(self, file: Path) -> None:
        self.bif = re.sub(r"(?<= )\d[\d.e, +-]*(?=;)", _whole, gzip.decompress(file.read_bytes()).decode())
        declared = re.findall(r"variable (\S+) \{[^{]*\{(.*?)\}", self.bif)
        self.states = {name: _words(states) for name, states in declared}
        self.parents, self.rows = {}, {}
        for head, body in re.findall(r"probability \((.*?)\) \{([^}]*)\}", self.bif):
            name, *self.parents[name] = _words(head)
            rows = re.findall(r"(?:table|\((.*?)\))(.*);", body)
            self.rows[name] = {_words(given): _words(weights) for given, weights in rows}
        self.order = list(TopologicalSorter(self.parents).static_order())

    def script(self) -> str:
        return "".join(f"prior {name} ~ {self._law(name)}\n" for name in self.order)

    def _law(self, name: str) -> str:
        def table(weights):
            return (
                "{" + ", ".join(f'"{s}": {w}' for s, w in zip(self.states[name], weights, strict=True)) + "}"
            )

        def quoted(states):
            return ", ".join(f'"{state}"' for state in states)

        if not self.parents[name]:
            return table(self.rows[name][()])
        cases = "".join(f"    ({quoted(given)}): {table(row)},\n" for given, row in self.rows[name].items())
        return f"match ({', '.join(self.parents[name])}) {{\n{cases}}}"

    def case(self, rng: random.Random) -> dict:
        """An inner variable to ask about, and the states of six leaves in one simulated patient."""
        inner = sorted({parent for parents in self.parents.values() for parent in parents})
        patient = {}
        for name in self.order:
            row = self.rows[name][tuple(patient[parent] for parent in self.parents[name])]
            patient[name] = rng.choices(self.states[name], list(map(float, row)))[0]
        seen = sorted(rng.sample([name for name in self.order if name not in inner], 6))
        return {"target": rng.choice(inner), "evidence": {name: patient[name] for name in seen}}

    def marginal(self, target: str, evidence: dict[str, str]) -> list[float]:
        """By variable elimination in fractions."""
        factors = [self._factor(name) for name in self.order]
        factors += [((name,), np.equal(self.states[name], s).astype(int)) for name, s in evidence.items()]
        while hidden := [
            name for name in self.order if name != target and any(name in s for s, _ in factors)
        ]:
            scopes = {name: {x for scope, _ in factors if name in scope for x in scope} for name in hidden}
            name = min(hidden, key=lambda name: len(scopes[name]))
            summed = _product([f for f in factors if name in f[0]], sorted(scopes[name] - {name}))
            factors = [*(f for f in factors if name not in f[0]), summed]
        weights = _product(factors, [target])[1]
        return [float(weight / sum(weights)) for weight in weights]

    def _factor(self, name: str):
        scope = (*self.parents[name], name)
        givens = itertools.product(*(self.states[parent] for parent in self.parents[name]))
        cells = [Fraction(weight) for given in givens for weight in self.rows[name][given]]
        return scope, np.reshape(cells, [len(self.states[each]) for each in scope])


def _product(factors, kept):
    axes = list({name for scope, _ in factors for name in scope})
    operands = [x for scope, cells in factors for x in (np.array(cells, object), [*map(axes.index, scope)])]
    return kept, np.einsum(*operands, [*map(axes.index, kept)])
