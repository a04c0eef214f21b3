"""PyMC models, sampled by PyMC itself or by nutpie, which compiles a model once and then takes new data."""

import pymc as pm

from benchmarks.peers import summaries


def _bioassay(dose, animals, deaths):
    chance = pm.Flat("a") + pm.Flat("b") * pm.Data("dose", dose)
    pm.Binomial("y", n=pm.Data("animals", animals), logit_p=chance, observed=pm.Data("deaths", deaths))


def _schools(effect, se):
    theta = pm.Flat("mu") + pm.HalfFlat("tau") * pm.Normal("z", shape=8)  # Non-centred.
    pm.Normal("y", theta, pm.Data("se", se), observed=pm.Data("effect", effect))


def _model(job, case):
    with pm.Model() as model:
        {"bioassay": _bioassay, "schools": _schools}[job](**case)
    return model


def pymc(job):
    def answer(**case):
        options = {"progressbar": False, "compute_convergence_checks": False, "nuts_sampler": "pymc"}
        trace = pm.sample(1000, chains=4, model=_model(job, case), random_seed=0, **options)
        return getattr(summaries, job)(trace.posterior)

    return answer


def nutpie(job):
    import nutpie

    compiled = None

    def answer(**case):
        nonlocal compiled
        compiled = compiled.with_data(**case) if compiled else nutpie.compile_pymc_model(_model(job, case))
        trace = nutpie.sample(compiled, draws=1000, chains=4, seed=0, progress_bar=False, save_warmup=False)
        return getattr(summaries, job)(trace.posterior)

    return answer
