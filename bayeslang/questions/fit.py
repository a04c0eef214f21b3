"""`loo`: how well the model predicts each observed draw from the others."""

import numpy as np

from bayeslang.inference.leave_one_out import DrawSet, leave_one_out
from bayeslang.inference.posterior import Posterior
from bayeslang.questions.answers.fit import Fit
from bayeslang.questions.question import Question

_WORST, _LONGEST_NAME = 3, 24


def loo(posterior: Posterior, question: Question) -> Fit:
    sets: list[DrawSet] = question.argument
    found, total = leave_one_out(posterior, sets)
    counts = np.concatenate([each.counts for each in sets])
    seen, draws = np.flatnonzero(counts), int(counts.sum())
    logs, starts = np.concatenate(found), np.cumsum([0, *map(len, found)])
    spread = (
        float(np.sqrt(draws * np.cov(logs[seen], fweights=counts[seen].astype(int)))) if draws > 1 else None
    )

    def name(position: int) -> str:
        number = int(np.searchsorted(starts, position, "right")) - 1
        own, row = sets[number], f"row {position - starts[number] + 1}"
        is_plain = len(own.words) <= _LONGEST_NAME and sum(each.words == own.words for each in sets) == 1
        words = own.words if is_plain else f"observation {number + 1}"
        return words if own.size is None else row if len(sets) == 1 else f"{row} of {words}"

    worst = tuple(
        (name(i), float(logs[i])) for i in seen[np.argsort(logs[seen], kind="stable")[:_WORST]].tolist()
    )
    return Fit(estimate=total, question=question.words, draws=draws, standard_error=spread, worst=worst)
