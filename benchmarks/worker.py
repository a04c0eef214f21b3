"""Times one side's function, in that side's environment.

    python worker.py FILE FUNCTION [ARGUMENT ...]

FUNCTION(*ARGUMENTS) does what is done once, such as compiling, and returns `answer(**case)`. Each line of
input is a JSON list of cases, and is met by one line: the seconds of each, and the numbers of the first.
A case's lists become arrays, and go through the file's `prepare` if it has one, before the clock starts.
A later case that `answer.declines` counts as the slowest of all.
"""

import json
import math
import runpy
import sys
import time

import numpy as np


def main(file: str, function: str, *arguments: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # Libraries chatter.
    side = runpy.run_path(file)
    answer, prepare = side[function](*arguments), side.get("prepare", dict)
    for line in sys.stdin:
        seconds, results = [], []
        for case in json.loads(line):
            case = prepare({name: np.array(x) if isinstance(x, list) else x for name, x in case.items()})
            if seconds and hasattr(answer, "declines") and answer.declines(**case):
                seconds.append(math.inf)
                continue
            start = time.perf_counter()
            result = answer(**case)
            seconds.append(time.perf_counter() - start)
            results = results or [result]
        numbers = np.concatenate([np.ravel(part) for part in results[0]]).tolist()
        print(json.dumps([seconds, numbers]), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
