"""What newcomers from R and Python write, and what to write here."""

_FAMILIES = {
    "norm": "normal",
    "gaussian": "normal",
    "n": "normal",
    "multinormal": "mvnormal",
    "multivariatenormal": "mvnormal",
    "mvnorm": "mvnormal",
    "lkjcorr": "lkj",
    "u": "uniform",
    "bin": "binomial",
    "unif": "uniform",
    "binom": "binomial",
    "bern": "bernoulli",
    "pois": "poisson",
    "expon": "exponential",
    "lnorm": "lognormal",
    "lognorm": "lognormal",
    "chisq": "chisquared",
    "chi2": "chisquared",
    "t": "student",
    "studentt": "student",
    "geom": "geometric",
    "nbinom": "negbinomial",
    "negativebinomial": "negbinomial",
    "hyper": "hypergeometric",
    "hypergeom": "hypergeometric",
    "inversegamma": "invgamma",
    "doubleexponential": "laplace",
}
_LIST, _COUNT = "a list is written `[1, 2, 3]`", "write `count(xs)`"
_RANGE = "write `1..6` for whole numbers, or `linspace(0, 1, 101)`"
_FUNCTIONS = {
    "c": _LIST,
    "list": _LIST,
    "array": _LIST,
    "len": _COUNT,
    "length": _COUNT,
    "nrow": _COUNT,
    "range": _RANGE,
    "seq": _RANGE,
    "arange": _RANGE,
    "randint": "write `{1..6}`",
    "discreteuniform": "write `{1..6}`",
    "rep": "write `repeat(value, times)`",
    "var": "write `variance(x)`",
    "std": "write `sd(x)`",
    "stdev": "write `sd(x)`",
    "avg": "write `mean(x)`",
    "average": "write `mean(x)`",
    "cov": "write `covariance(x, y)`",
    "cor": "write `correlation(x, y)`",
    "corr": "write `correlation(x, y)`",
    "p": "write `P(…)` or `prob(…)`",
    "pr": "write `P(…)` or `prob(…)`",
    "ln": "write `log(x)`, which is the natural logarithm",
    "pow": "write `x^y`",
    "comb": "write `choose(n, k)`",
    "ceiling": "write `ceil(x)`",
    "int": "write `floor(x)`",
    "expit": "write `logistic(x)`",
    "sigmoid": "write `logistic(x)`",
    "invlogit": "write `logistic(x)`",
    "plogis": "write `logistic(x)`",
    "qlogis": "write `logit(p)`",
    "ifelse": "write `if a then b else c`",
    "normalise": "write `normalize(…)`",
    "whichmax": "write `argmax(xs)`",
    "readcsv": 'write `data d = "trial.csv"`',
    "summary": "`summary(…)` goes straight after `observe`; for an unknown's summary, `posterior x`",
}
NAMES = {
    "TRUE": "write `true`",
    "FALSE": "write `false`",
    "Inf": "write `inf`",
    "infinity": "write `inf`",
    "e": "write `exp(1)`",
    "jeffreys": "for a proportion, write `beta(1/2, 1/2)`; for a scale, `density(1 / s) where s > 0`",
    "π": "write `pi`",
    **dict.fromkeys(("NA", "None", "NULL", "NaN", "nan"), "there is no missing value; leave the element out"),
    **dict.fromkeys(("np", "math", "numpy"), "nothing has a prefix: write `pi`, `inf` or `exp(x)`"),
}
PARAMETERS = {
    "mu": ("mean", "meanlog", "location"),
    "loc": ("mean", "location"),
    "sigma": ("sd", "sdlog", "scale"),
    "std": ("sd",),
    "scale": ("sd",),
    "var": ("variance",),
    "tau": ("precision",),
    "lambda": ("rate",),
    "lam": ("rate",),
    "a": ("alpha", "low"),
    "b": ("beta", "high"),
    "alpha": ("shape",),
    "beta": ("rate", "scale"),
    "shape1": ("alpha",),
    "shape2": ("beta",),
    "size": ("n", "r"),
    "prob": ("p",),
    "nu": ("df",),
    "min": ("low",),
    "max": ("high",),
    "lower": ("low",),
    "upper": ("high",),
}
_R_PREFIXES = {
    "d": "{0}(…)`, or `pdf({0}(…), x)",
    "p": "cdf({0}(…), x)",
    "q": "quantile({0}(…), q)",
    "r": "sample 10 of {0}(…)",
}


def for_call(name: str, families: list[str]) -> str | None:
    word = name.lower().replace("_", "")
    if word in _FUNCTIONS:
        return _FUNCTIONS[word]
    if word in _FAMILIES:
        return f"write `{_FAMILIES[word]}(…)`"
    family = "exponential" if word[1:] == "exp" else _FAMILIES.get(word[1:], word[1:])
    if word[:1] in _R_PREFIXES and family in families:
        return f"write `{_R_PREFIXES[word[0]].format(family)}`"
    return None
