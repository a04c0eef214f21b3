"""The functions that are not operators, and the distributions that are not in the registry of families."""

from bayeslang.catalogue.entry import COUNT, DICE, HelpEntry

_ROLLS = "prior roll[1..4] ~ {1..6}\n"


def _called(form: str, summary: str, example: str, *parameters: str) -> HelpEntry:
    return HelpEntry(form.partition("(")[0], form, summary, example, parameters)


FUNCTIONS = (
    _called("min(list)\nmin(x, y, …)", "The smallest element or argument.", "min([3, 5, 2])"),
    _called("max(list)\nmax(x, y, …)", "The largest element or argument.", DICE + "mean max(a, b)"),
    _called("argmin(list)", "The key of the smallest element.", "argmin([3, 5, 2])"),
    _called(
        "argmax(list)",
        "The key of the largest element.",
        "prior rate[{A, B}] ~ beta(1, 1)\nobserve [12, 19] of 100 for rate\nposterior argmax(rate)",
    ),
    _called(
        "sum(list)\nsum(COLUMN given COLUMN, …)",
        "The sum of the elements, or of those in each group.",
        "sum(k^2 for k in 1..10)",
    ),
    _called("prod(list)", "The product of the elements.", "prod(1 - k / 365 for k in 0..22)"),
    _called("any(events)", "The event that some element holds.", _ROLLS + "prob any(roll = 6)"),
    _called("all(events)", "The event that every element holds.", _ROLLS + "prob all(roll > 1)"),
    _called("distinct(list)", "The event that no two elements are equal.", _ROLLS + "prob distinct(roll)"),
    _called(
        "increasing(list)", "The event that each element is above the last.", _ROLLS + "prob increasing(roll)"
    ),
    _called(
        "sort(list)", "The elements from the smallest up, indexed by position.", _ROLLS + "mean sort(roll)[2]"
    ),
    _called("cumsum(list)", "The running totals.", "cumsum([3, 5, 2])"),
    _called(
        "ode(f, start, times)",
        "The solution of state′ = f(t, state…) from time 0, as a list for each part of the state.",
        "let change(t, x, v) = [v, -x]\node(change, [0, 1], [1, 2])[1]",
    ),
    _called(
        "count(list)\ncount(TABLE given COLUMN, …)",
        "The length of a list, or the number of a table's rows in each group.",
        "count([3, 5, 2])",
    ),
    _called(
        "unique(list)",
        "The distinct values: of a column sorted, of a list in their order.",
        "unique([3, 5, 3])",
    ),
    _called(
        "columns(table)",
        "The names of a table's columns. `d[c]` is the column named c.",
        'data d = "trial.csv"\ncolumns(d)',
    ),
    _called("date(X)", "The day of a timestamp, or of a text.", 'date("7 Mar 2026 09:15")'),
    _called("repeat(x, n)", "A list of n copies of x.", "repeat(0, 4)"),
    _called("linspace(from, to, n)", "n evenly spaced numbers, both ends included.", "linspace(0, 1, 5)"),
    _called(
        "normalize(weights)",
        "A list or table of weights, scaled to sum to 1.",
        "prior n ~ normalize({k: 1 / k for k in 1..5})\nposterior n",
    ),
    _called(
        "approx(value, error, method)\napprox(log = …, error, method)",
        "A number with its error, as `save` writes one. With `log`, the error is relative.",
        'approx(0.25, 0.001, "sampling")',
    ),
    _called("prob(A)", "The probability of an event, as a number; also P(A).", COUNT + "1 - prob(p > 0.5)"),
    _called("mean(X)", "The mean of a quantity, a list or a distribution; also E(X).", COUNT + "mean(p)^2"),
    _called("median(X)", "The median of a quantity, a list or a distribution.", "median([3, 5, 2])"),
    _called("mode(X)", "The most probable value, as a constant.", COUNT + "18 * mode(p)"),
    _called("sd(X)", "The standard deviation; of a list, with n - 1.", "sd([3, 5, 2])"),
    _called("variance(X)", "The variance; of a list, with n - 1.", "variance(beta(5, 15))"),
    _called(
        "sample_mean(list)",
        "The mean across a list's elements, which is random if they are.",
        "prior y[1..2] ~ {1..6}\nvariance sample_mean(y)",
    ),
    _called("sample_median(list)", "The median across a list's elements.", "sample_median([3, 5, 2])"),
    _called(
        "sample_sd(list)",
        "The standard deviation across a list's elements, with n - 1.",
        "prior y[1..3] ~ {1..6}\nprob sample_sd(y) > 2",
    ),
    _called(
        "sample_variance(list)",
        "The variance across a list's elements, with n - 1.",
        "sample_variance([3, 5, 2])",
    ),
    _called("odds(A against B)", "The posterior odds, as a number.", COUNT + "log10(odds(p < 0.5))"),
    _called(
        "bayesfactor(A against B)", "The Bayes factor, as a number.", COUNT + "log(bayesfactor(p < 0.3))"
    ),
    _called("evidence()", "The marginal likelihood, as a number.", COUNT + "log(evidence())"),
    _called("loo()", "The leave-one-out log predictive density, as a number.", COUNT + "print loo()"),
    _called(
        "posterior(X)",
        "The distribution of X now, which later observations leave as it is. It cannot start a statement.",
        COUNT + "let history = posterior(p)\nprior next ~ {history: 0.8, beta(1, 1): 0.2}\nmean next",
    ),
    _called(
        "replicate(DATA)\nreplicate(Y, n)",
        "A fresh copy of observed data, or n fresh draws of an outcome or a distribution.",
        "let y = [0, 3, 0, 7]\nprior r ~ gamma(1, 1)\nobserve y ~ poisson(r)\nprob max(replicate(y)) >= 7",
    ),
    _called(
        "quantile(X, q)", "The smallest value with probability q at or below it.", COUNT + "quantile(p, 0.9)"
    ),
    _called(
        "credible(X)\ncredible(X, level)",
        "The equal-tailed interval, with its ends at [1] and [2]. A statement cannot start with it.",
        COUNT + "print credible(p, 0.9)[2]",
    ),
    _called("pdf(X, x)", "The density at x, or for a discrete X the probability.", COUNT + "pdf(p, 0.25)"),
    _called("cdf(X, x)", "The probability of x or less.", "cdf(normal(0, 1), 1.96)"),
    _called("covariance(X, Y)", "The covariance of two quantities.", DICE + "covariance(a, a + b)"),
    _called("correlation(X, Y)", "The correlation of two quantities.", DICE + "correlation(a, a + b)"),
    _called(
        "density(EXPR)",
        "The distribution with this density, up to a constant, on the region that `where` gives.",
        "prior x ~ density(x^2) where 0 < x < 1\nmean x",
    ),
    _called(
        "summary(n, mean, sd)",
        "Normal or exponential data known only by its size, mean and sample sd.",
        "prior mu ~ normal(0, 10)\nobserve summary(n = 20, mean = 5.1) ~ normal(mu, 1.2)\nposterior mu",
        "n",
        "mean",
        "sd",
    ),
)

VECTOR_FAMILIES = (
    _called(
        "deal(list)",
        "Members of a list, drawn without replacement: one for each name or key that is declared.",
        "prior hand[1..5] ~ deal(1..52)\nprob any(hand <= 4)",
    ),
    _called(
        "dirichlet(alphas)",
        "Shares that sum to 1, from a list or table of prior counts.",
        "prior share ~ dirichlet({A: 1, B: 1, C: 2})\nmean share",
        "alphas",
    ),
    _called(
        "categorical(probabilities)",
        "One key, drawn with these probabilities.",
        "prior share ~ dirichlet({A: 1, C: 1})\nobserve [A, C, C] ~ categorical(share)\nmean share",
        "probabilities",
    ),
    _called(
        "multinomial(probabilities)",
        "The counts of each key in independent draws.",
        "prior share ~ dirichlet([1, 1, 1])\nobserve [72, 58, 13] ~ multinomial(share)\ncredible for share",
        "probabilities",
    ),
    _called(
        "ordinal(eta, cut)",
        "Ordered levels from 1, with P(y ≤ k) = logistic(cut[k] - eta).",
        "prior cut[1..2] ~ normal(0, 3) where increasing(cut)\n"
        "observe [1, 2, 2, 3, 3, 3] ~ ordinal(0, cut)\nmean cut",
        "eta",
        "cut",
    ),
    _called(
        "mvnormal(mean, covariance)\nmvnormal(mean = …, sd = …, correlation = …)",
        "Correlated normals. A matrix is a list of lists; for two parts `correlation` may be one number.",
        "prior (stock, bond) ~ mvnormal(mean = [6, 3], sd = [12, 5], correlation = -0.3)\n"
        "mean bond given stock = 18",
        "mean",
        "covariance",
        "sd",
        "correlation",
    ),
    _called(
        "lkj(size, eta)",
        "A correlation matrix. With eta 1 all are equally likely; a larger eta favours weak correlations.",
        "prior R ~ lkj(3, 2)\nsd R[1, 2]",
        "size",
        "eta",
    ),
)
