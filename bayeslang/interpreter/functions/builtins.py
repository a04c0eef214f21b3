"""The rule for each built-in function that is not a question."""

from collections.abc import Callable

from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.functions import of_lists, of_sequences, of_tables, samples
from bayeslang.interpreter.functions.approximations import approx
from bayeslang.interpreter.functions.of_numbers import of_numbers
from bayeslang.interpreter.operands import dates
from bayeslang.interpreter.values.types import ScriptValue
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.syntax import tree

FUNCTIONS: dict[str, Callable[[Scope, tree.Call], ScriptValue]] = {
    **dict.fromkeys(IN_SCRIPTS, of_numbers),
    **dict.fromkeys(of_lists.FOLDS, of_lists.fold),
    **{f"sample_{word}": samples.sample_statistic for word in samples.ACROSS},
    "argmax": of_lists.extreme,
    "argmin": of_lists.extreme,
    "any": of_sequences.quantifier,
    "all": of_sequences.quantifier,
    "distinct": of_sequences.distinct,
    "increasing": of_sequences.increasing,
    "sort": of_sequences.sort,
    "cumsum": of_sequences.cumsum,
    "count": of_lists.count,
    "unique": of_tables.unique,
    "columns": of_tables.columns,
    "repeat": of_lists.repeat,
    "linspace": of_lists.linspace,
    "normalize": of_lists.normalize,
    "approx": approx,
    "date": dates.date,
}
