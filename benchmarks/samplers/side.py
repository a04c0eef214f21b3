"""Runs one peer on one shape, in the peers' environment, and prints its times and summaries as JSON.

python -m benchmarks.samplers.side PEER SHAPE FILE
"""

import json
import sys
import time
from importlib import import_module

import numpy as np

from benchmarks.samplers.shapes import SHAPES


def main(peer: str, shape: str, file: str) -> None:
    reply, sys.stdout = sys.stdout, sys.stderr  # Libraries chatter.
    table = np.genfromtxt(file, delimiter=",", names=True, dtype=None)
    columns = {name: np.ascontiguousarray(table[name]) for name in table.dtype.names}
    draws, sampling, share = import_module(f"benchmarks.samplers.with_{peer}").run(shape, columns)
    whole = time.process_time()
    import arviz

    asked = [draws[name].reshape(*draws[name].shape[:2], -1) for name in SHAPES[shape].asked]
    each = np.moveaxis(np.concatenate(asked, axis=2), 2, 0)
    result = {"whole": whole, "sampling": sampling, "drawing": sampling * float(share)}
    result |= {"means": each.mean(axis=(1, 2)).tolist(), "sds": each.std(axis=(1, 2)).tolist()}
    print(json.dumps(result | {"errors": [np.ravel(arviz.mcse(x))[0].item() for x in each]}), file=reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
