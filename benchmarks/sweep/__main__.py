"""Runs both long sweeps at their default sizes: `python -m benchmarks.sweep`."""

import subprocess
import sys

sweeps = [subprocess.run([sys.executable, "-m", f"{__package__}.{name}"]) for name in ("families", "models")]
sys.exit(any(sweep.returncode for sweep in sweeps))
