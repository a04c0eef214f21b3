"""Run by .ci/run, with the wheel installed beside pandas, SymPy, requests and PyMC."""

import warnings

with warnings.catch_warnings(action="error"):  # It warns of a character detector that it does not know.
    import requests  # noqa: F401

import arviz
import pandas as pd
import pymc
import sympy

import bayeslang

session, frame = bayeslang.Session(), pd.DataFrame({"arm": ["a", "b"], "k": [4, 9], "n": [18, 18]})
session.run("prior p[d.arm] ~ beta(1, 1); observe d.k of d.n for p", d=frame)

x = sympy.Symbol("x")
kernel = sympy.Poly(x**4 * (1 - x) ** 14).integrate()
assert session.ask('prob p["a"] < 1/2').exact == kernel(sympy.Rational(1, 2)) / kernel(1)

summary = arviz.summary(session.draws(4000).to_arviz(), kind="stats")
assert abs(float(summary.loc["p[a]", "mean"]) - 0.25) < 0.02, summary
assert abs(float(summary.loc["p[b]", "mean"]) - 0.5) < 0.02, summary
print(
    f"bayeslang runs beside PyMC {pymc.__version__}, ArviZ {arviz.__version__} and SymPy {sympy.__version__}"
)
