"""Networks of the bnlearn repository, as pgmpy ships them: their .bayes form, questions and exact answers."""

import gzip
import itertools
import random
import re
from collections import defaultdict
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

    def marginal(self, target: str, evidence: dict[str, str], kind: type = Fraction) -> list[float]:
        """By variable elimination over the ancestors of the question, in fractions or in floats."""
        needed = {target, *evidence}
        for name in reversed(self.order):
            needed.update(self.parents[name] if name in needed else ())
        factors = [self._factor(name, kind) for name in self.order if name in needed]
        factors += [((name,), np.equal(self.states[name], s).astype(int)) for name, s in evidence.items()]
        while name := self._least_fill(factors, target):
            used = [factor for factor in factors if name in factor[0]]
            summed = _product(used, sorted({x for scope, _ in used for x in scope} - {name}), kind)
            factors = [*(factor for factor in factors if name not in factor[0]), summed]
        weights = _product(factors, [target], kind)[1]
        return [float(weight / sum(weights)) for weight in weights]

    def _least_fill(self, factors, target: str) -> str | None:
        near = defaultdict(set)
        for scope, _ in factors:
            for name in scope:
                near[name].update(scope)

        def fill(name):
            pairs = ((a, b) for a in near[name] for b in near[name] - near[a])
            return sum(len(self.states[a]) * len(self.states[b]) for a, b in pairs)

        return min(sorted(near.keys() - {target}), key=fill, default=None)

    def _factor(self, name: str, kind: type):
        scope = (*self.parents[name], name)
        givens = itertools.product(*(self.states[parent] for parent in self.parents[name]))
        cells = [kind(weight) for given in givens for weight in self.rows[name][given]]
        return scope, np.reshape(cells, [len(self.states[each]) for each in scope])


def _product(factors, kept, kind):
    axes = list({name for scope, _ in factors for name in scope})
    operands = [x for scope, cells in factors for x in (np.array(cells, kind), [*map(axes.index, scope)])]
    return kept, np.einsum(*operands, [*map(axes.index, kept)], optimize=kind is float)
