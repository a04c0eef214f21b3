"""The statements, and the words that go inside them."""

from bayeslang.catalogue.entry import COUNT, DICE, HelpEntry

_COINS = (
    "prior coin ~ {fair, biased}\n"
    "likelihood toss ~ match coin { fair: {H: 1/2, T: 1/2}, biased: {H: 2/3, T: 1/3} }\n"
    "observe toss = [H, T, T, H]\n"
)

DECLARING = (
    HelpEntry(
        "prior",
        "prior NAME ~ DIST [where COND]\nprior X, Y ~ DIST [where COND]\n"
        "prior NAME[KEYS] ~ DIST [where COND]\nprior NAME[K in KEYS] ~ DIST\n"
        "prior NAME[KEYS, KEYS, …] ~ DIST",
        "Declares an unknown, several independent or joint ones, or one for each key or combination of keys.",
        "prior p ~ beta(2, 8)\nprior coin ~ {fair: 90%, biased: 10%}\n"
        "prior rate[{A, B}] ~ gamma(2, 1)\nmean rate",
    ),
    HelpEntry(
        "likelihood",
        "likelihood NAME ~ DIST [where COND]",
        "Declares a repeatable outcome: each observation of it is a fresh draw.",
        _COINS + "prob toss = H",
    ),
    HelpEntry(
        "let",
        "let NAME = EXPR\nlet NAME(PARAMETERS) = EXPR\nlet NAME[K in KEYS] = EXPR",
        "Names a constant, a derived quantity, a distribution, a function or a sequence.",
        COUNT + "let chances = p / (1 - p)\nmedian chances",
    ),
    HelpEntry(
        "symbol",
        "symbol NAME, …",
        "Declares constants without values, so that conjugate answers are formulas.",
        "symbol a, b, n, y\nprior p ~ beta(a, b)\nobserve y of n\nmean p",
    ),
    HelpEntry(
        "data",
        'data NAME = "FILE"\ndata NAME = TABLE where COND',
        "Reads a table from CSV, TSV, Parquet, JSON or Excel. Its columns act as lists.",
        'data d = "trial.csv"\nprior rate[d.arm] ~ beta(1, 1)\n'
        "observe d.cured ~ bernoulli(rate[d.arm])\nmean rate",
    ),
    HelpEntry(
        "observe",
        "observe SUCCESSES of TRIALS [for P] [weight W]\nobserve DATA ~ DIST [censored COND] [weight W]\n"
        "observe EVENT [weight W]",
        "Conditions on a count, on draws from a distribution, or on an event.",
        "prior rate ~ gamma(2, 1)\nobserve [3, 5, 2] ~ poisson(rate)\nposterior rate",
    ),
)

ASKING = (
    HelpEntry(
        "posterior",
        "posterior [X, …]",
        "The distribution of X, given what is observed. Of several, one summary table.",
        COUNT + "posterior p\nposterior p, logit(p)",
    ),
    HelpEntry(
        "predict",
        "predict OUTCOME\npredict DIST",
        "The distribution of the next draw.",
        COUNT + "predict binomial(10, p)",
    ),
    HelpEntry("prob", "prob EVENT", "The probability of an event.", COUNT + "prob p <= 0.5"),
    HelpEntry(
        "credible",
        "credible [LEVEL] [equal|shortest|lower|upper] [for X, …]",
        "A set that holds X with this probability; by default 0.95, with equal tails.",
        COUNT + "credible 0.9 shortest for p",
    ),
    HelpEntry("mean", "mean [X, …]", "The mean, which is the Bayes estimator.", COUNT + "mean p"),
    HelpEntry(
        "median", "median [X, …]", "The value with half the probability at or below it.", COUNT + "median p"
    ),
    HelpEntry(
        "mode", "mode [X]\nmode X, Y", "The most probable value, or combination of values.", COUNT + "mode p"
    ),
    HelpEntry("sd", "sd [X, …]", "The standard deviation.", COUNT + "sd p"),
    HelpEntry("variance", "variance [X, …]", "The variance.", COUNT + "variance p"),
    HelpEntry(
        "odds",
        "odds A [against B]",
        "The posterior odds of A against B, by default against not A.",
        _COINS + "odds coin = fair against coin = biased",
    ),
    HelpEntry(
        "bayesfactor",
        "bayesfactor A [against B]",
        "The posterior odds divided by the prior odds.",
        _COINS + "bayesfactor coin = fair",
    ),
    HelpEntry(
        "test",
        "test A",
        "P(A), P(not A), the odds and the Bayes factor.",
        "prior p ~ {0.5: 1/2, beta(1, 1): 1/2}\nobserve 4 of 18\ntest p = 0.5",
    ),
    HelpEntry("evidence", "evidence", "The marginal likelihood of all the observations.", COUNT + "evidence"),
    HelpEntry(
        "loo",
        "loo",
        "The sum over the observed draws of the log predictive density of each, given all the others.",
        "prior mu ~ normal(5, 3)\nobserve [4.8, 5.6, 5.1, 9.8] ~ normal(mu, 1)\nloo",
    ),
    HelpEntry(
        "independent",
        "independent X, Y",
        "Whether two events or variables are independent.",
        DICE + "independent a + b = 7, a = 1",
    ),
    HelpEntry("sample", "sample N [of X]", "Draws, the same for the same seed.", COUNT + "sample 5 of p"),
    HelpEntry(
        "plot",
        'plot [X, …] [title "…"] [to "FILE"]\nplot likelihood(X), …\nplot Y against X, …\n'
        "plot EXPR for NAME in A..B, …",
        "Draws quantities, distributions, data and curves as layers, on the screen or to PNG, SVG or PDF.",
        COUNT + 'plot p\nplot beta(1, 1), likelihood(p), p title "Updating"\nplot (1 - p)^n for n in 0..10',
    ),
    HelpEntry(
        "explain",
        'explain [QUESTION [to "FILE"]]',
        "Shows the working of that question, or else of the last one or the posterior.",
        COUNT + "explain mean p",
    ),
)

COMMANDS = (
    HelpEntry(
        "print",
        'print EXPR, …\nprint f"… {EXPR} … {EXPR:.2f}"',
        "Writes texts and values on one line.",
        COUNT + 'print "estimate:", mean(p)\nprint f"the rate is {mean(p):.1%}"',
    ),
    HelpEntry(
        "assert",
        "assert COND",
        "Stops the script, with exit status 3, unless the condition holds.",
        COUNT + "assert prob(p < 0.5) > 0.95",
    ),
    HelpEntry(
        "for",
        "for NAME in LIST { STATEMENTS }",
        "Runs statements once for each element.",
        "for a in [0.5, 1, 2] { prior p ~ beta(a, a); observe 4 of 18; mean p }",
    ),
    HelpEntry(
        "include",
        'include "FILE"',
        "Runs another script here, or declares the Bayesian network in a .bif file.",
        'include "model.bayes"\nshow',
    ),
    HelpEntry("show", "show", "Lists the model so far.", COUNT + "show"),
    HelpEntry(
        "undo", "undo", "Takes back the last statement that changed the model.", COUNT + "undo\nmean p"
    ),
    HelpEntry("reset", "reset", "Forgets the whole model.", COUNT + "reset"),
    HelpEntry("save", 'save "FILE"', "Writes a script that rebuilds the model.", COUNT + 'save "work.bayes"'),
    HelpEntry(
        "help", "help [TOPIC]", "Gives a tour, or the form of one word with an example.", "help credible"
    ),
)

CLAUSES = (
    HelpEntry(
        "given",
        "QUESTION given EVENT\nQUESTION given VARIABLE, …\nQUESTION given NAME ~ DIST\n"
        "STATISTIC given COLUMN, …",
        "Conditions one question on an event, or answers it for each value of a variable, with an unknown "
        "drawn from another distribution, or for each group of a table's rows.",
        DICE + "prob a = 6 given a + b > 9\nmean a + b given a",
    ),
    HelpEntry(
        "with",
        "QUESTION with NAME = VALUE, NAME ~ DIST",
        "Answers as if a constant had that value, or an unknown that prior. The model stays as it was.",
        "let a = 1\nprior p ~ beta(a, a)\nobserve 4 of 9\nmean p with a = [1, 5]\nmean p with p ~ beta(2, 8)",
    ),
    HelpEntry(
        "to",
        'QUESTION to "FILE"',
        "Also writes the answer to a .csv, .json, .md or .tex file.",
        COUNT + 'posterior p, logit(p) to "summary.csv"',
    ),
    HelpEntry(
        "where",
        "prior NAME ~ DIST where COND\ndata NAME = TABLE where COND",
        "Truncates a distribution, or filters a table's rows.",
        "prior sigma ~ normal(0, 5) where sigma > 0\nmedian sigma",
    ),
    HelpEntry(
        "weight",
        "observe … weight W",
        "Counts an observation W times: for frequency tables, or to discount earlier data.",
        "prior p ~ beta(1, 1)\nobserve 20 of 100 weight 0.5\nposterior p",
    ),
    HelpEntry(
        "censored",
        "observe DATA ~ DIST censored COND",
        "Where the condition holds, the outcome is known only to exceed the value.",
        "prior rate ~ gamma(1, 10)\nlet hours = [12, 30, 50]\n"
        "observe hours ~ exponential(rate) censored hours = 50\nposterior rate",
    ),
    HelpEntry(
        "match",
        "match X { CASE: EXPR, …, _: EXPR }",
        "Picks a value or a distribution by the value of X.",
        _COINS + "posterior coin",
    ),
    HelpEntry(
        "if",
        "if EVENT then EXPR else EXPR",
        "Picks a value or a distribution by an event.",
        "prior sick ~ bernoulli(1%)\nlikelihood positive ~ bernoulli(if sick then 90% else 5%)\n"
        "observe positive\nprob sick",
    ),
)


GUIDES = (
    HelpEntry(
        "regression",
        "observe d.y ~ normal(a + b * d.x, sigma)                 a number\n"
        "observe d.y ~ student(4, a + b * d.x, sigma)             a number, with outliers\n"
        "observe d.k of d.n for logistic(a + b * d.x)             successes in trials\n"
        "observe d.k ~ poisson(exp(a + b * d.x))                  a count\n"
        "observe d.k ~ negbinomial(mean = exp(a + b * d.x), r = r)\n"
        "observe d.level ~ ordinal(b * d.x, cut)                  ordered levels\n"
        "prior u[d.group] ~ normal(0, tau)                        group effects: add u[d.group]\n"
        "prior (u, v)[d.group] ~ mvnormal(…)                      correlated intercepts and slopes",
        "Give each coefficient a prior, and write the formula inside the family of the outcome.",
        "let x = [1, 2, 3, 4, 5]\nprior a, b ~ normal(0, 10)\nprior sigma ~ halfnormal(5)\n"
        "observe [2.1, 3.9, 6.2, 7.8, 10.1] ~ normal(a + b * x, sigma)\nposterior a, b, sigma",
    ),
)
"""Topics of `help` that are no word of the language."""
