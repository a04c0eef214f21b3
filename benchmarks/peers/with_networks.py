"""One marginal of a network in a BIF file, with the inference engine kept between questions."""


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
