"""The observed draws that `loo` leaves out one by one."""

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.graphs import reachable
from bayeslang.inference.leave_one_out import DrawSet
from bayeslang.inference.network import Network
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import restating
from bayeslang.interpreter.values.entries import Entry
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted, words
from bayeslang.model.expression import as_value
from bayeslang.model.factors import Condition, Factor, ObservedDraws
from bayeslang.numerics.arithmetic import to_float
from bayeslang.syntax import tree


def draw_sets(scope: Scope) -> list[DrawSet]:
    found = [_of(scope, entry) for entry in restating.observations(scope) if entry.factors]
    if not found:
        raise BayesError("`loo` leaves out each observed draw, and nothing is observed", "`observe` first")
    return found


def _of(scope: Scope, entry: Entry) -> DrawSet:
    own = restating.scope_of(scope, entry)
    statement = own.statement
    assert isinstance(statement, tree.ObserveCount | tree.ObserveDraws | tree.ObserveEvent)
    node, span = statement[0], statement.span

    def refusal(cause: str, hint: str) -> BayesError:
        return BayesError(
            f"`loo` leaves out one draw at a time, and {cause}", hint, None, ("observed here", span)
        )

    if is_call_of(node, "summary") and not own.is_variable("summary"):
        raise refusal("a `summary` has lost its draws", "observe the values themselves")
    factors = restating.factors(scope, entry)
    weights = [
        np.asarray(to_float(as_value(each.weight))) for each in factors if isinstance(each, ObservedDraws)
    ]
    # An outcome that is not seen is a new unknown each time that the statement is evaluated.
    has_latents = (
        Network.of(factors).laws.keys() != Network.of(restating.factors(scope, entry)).laws.keys()
        if "replicate" in span.text or _has_outcomes(entry)
        else False
    )
    has_rows = (has_latents or len(factors) > 1) and _is_list(own.value(node))
    if all(isinstance(each, ObservedDraws | Condition) for each in factors) and not has_latents:
        if any(np.any(each % 1) for each in weights):
            raise refusal("a fractional `weight` is no number of draws", "use whole weights, or `evidence`")
        if _are_rows(factors, has_rows):
            return DrawSet(words(node.span), entry.factors, tuple(factors))
    if statement.weight is not None or (has_rows and has_latents):
        hint = "observe each draw in a statement of its own, or declare its hidden outcomes with `prior`"
        raise refusal(f"those of {quoted(node.span)} cannot be told apart", hint)
    return DrawSet(words(node.span), entry.factors, entry.factors, is_one=True)


def _is_list(value: ScriptValue) -> bool:
    return isinstance(value, Quantity) and value.is_list


def _has_outcomes(entry: Entry) -> bool:
    return any(each.role == "likelihood" for each in reachable([entry], lambda each: each.parents))


def _are_rows(factors: list[Factor], has_rows: bool) -> bool:
    """Whether each factor has one row for each draw."""
    sizes = {factor.size for factor in factors}
    return len(sizes) == 1 and not (sizes == {None} and has_rows and len(factors) > 1)
