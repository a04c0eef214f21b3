"""The value of a constant that comes as text from the command line."""

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.evaluator import Evaluator
from bayeslang.interpreter.operands.printing import literal
from bayeslang.interpreter.values.kinds import LABEL
from bayeslang.interpreter.values.types import Quantity, ScriptValue
from bayeslang.numerics.limits import Limits, running
from bayeslang.numerics.silence import silenced
from bayeslang.syntax import parse, tree


def setting(text: str) -> ScriptValue:
    """The constant that `--set name=text` binds. A bare word is a label."""
    if text.strip().isidentifier() and text.strip() not in ("true", "false", "True", "False", "pi", "inf"):
        return Quantity(text.strip(), LABEL)
    statements = parse(f"let _ = {text}", "<--set>")
    if len(statements) != 1 or not isinstance(statements[0], tree.Let):
        raise BayesError("this is not one value")
    with running(Limits()), silenced():
        value = Evaluator(Model(Posterior()), {}, statements[0]).value(statements[0].value)
    if literal(value) is None:
        raise BayesError("this is not a constant")
    return value
