"""The questions on discrete unknowns that sampling answers."""

from bayeslang.errors import AccuracyError
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.solver import SamplingSolver
from bayeslang.model.expression import Term
from bayeslang.model.factors import Condition
from bayeslang.numerics.weight import Weight


class FiniteSampler(SamplingSolver):
    def probability(self, event: Term) -> Weight:
        try:
            return super().probability(event)
        except AccuracyError:
            # An event that few draws reach is sought out, as an observation would be.
            observed = Network(self.network.laws, (*self.network.factors, Condition(event)))
            return SamplingSolver(observed).evidence / SamplingSolver(self.network).evidence
