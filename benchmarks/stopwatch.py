"""Runs a command, then prints its seconds and peak megabytes as a last line of JSON.

It is a small process of its own because a child's peak memory starts at its parent's.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - start
print([seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)])
sys.exit(os.waitstatus_to_exitcode(status))
