"""One marginal of a network in a BIF file, with the inference engine kept between questions."""

import math


def pgmpy(file):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    engine = VariableElimination(BIFReader(file).get_model())
    return lambda target, evidence: [engine.query([target], evidence, show_progress=False).values]


def pyagrum(file):
    import pyagrum

    network = pyagrum.loadBN(file)
    engine = pyagrum.LazyPropagation(network)

    def answer(target, evidence):
        engine.setEvidence(evidence)
        engine.setTargets({target})
        return [engine.posterior(target).tolist()]

    return answer


def pyagrum_within(file, cells):
    """Declines a question whose join tree has a larger clique, as that takes seconds and gigabytes."""
    import pyagrum as library

    answer, network = pyagrum(file), library.loadBN(file)

    def declines(target, evidence):
        engine = library.LazyPropagation(network)
        engine.setEvidence(evidence)
        engine.setTargets({target})
        cliques = map((tree := engine.joinTree()).clique, tree.nodes())
        return any(math.prod(network.variable(x).domainSize() for x in each) > int(cells) for each in cliques)

    answer.declines = declines
    return answer
