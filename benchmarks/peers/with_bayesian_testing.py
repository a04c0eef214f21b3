"""bayesian-testing, with its default of 20,000 draws."""

from bayesian_testing.experiments import BinaryDataTest


def ab():
    def answer(ka, na, kb, nb):
        test = BinaryDataTest()
        test.add_variant_data_agg("A", totals=na, positives=ka, a_prior=1, b_prior=1)
        test.add_variant_data_agg("B", totals=nb, positives=kb, a_prior=1, b_prior=1)
        return [test.probabs_of_being_best(seed=0)["B"]]

    return answer
