"""Runs bayeslang, its tests or a tool from a fresh clone, in a virtual environment of its own.

python bootstrap.py run examples/four_of_eighteen.bayes
python bootstrap.py test [PYTEST ARGUMENTS]
python bootstrap.py with GROUP[,GROUP] MODULE [ARGUMENTS]     groups are in pyproject.toml
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(groups: list[str]) -> None:
    """Installs the project and some dependency groups, unless this pyproject.toml has been installed."""
    import tomllib

    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    digest = hashlib.sha256(project.encode()).hexdigest()
    stamps = [ENVIRONMENT / f"installed-{name}-{digest[:16]}" for name in ("project", *groups)]
    if all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not stamps[0].exists():
        venv.create(ENVIRONMENT, with_pip=True)
    wanted = [name for group in groups for name in tomllib.loads(project)["dependency-groups"][group]]
    if subprocess.call([PYTHON, "-m", "pip", "install", "-q", "-e", ROOT, *wanted], stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    subprocess.call([PYTHON, "-m", "compileall", "-q", ROOT / "bayeslang"])
    for stamp in stamps:
        stamp.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("bayeslang needs Python 3.11 or later.")
    command, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if command == "run":
        groups, module = [], ["bayeslang", *arguments]
    elif command == "test":
        groups, module = ["test"], ["pytest", "-n", "auto", "--dist", "worksteal", *arguments]
        os.chdir(ROOT)
    elif command == "with" and len(arguments) > 1:
        groups, module = arguments[0].split(","), arguments[1:]
    else:
        sys.exit(__doc__)
    install(groups)
    if os.name != "nt":  # Hands over the process, so that Ctrl-C reaches the REPL alone.
        os.execv(PYTHON, [str(PYTHON), "-m", *module])
    return subprocess.call([PYTHON, "-m", *module])


if __name__ == "__main__":
    sys.exit(main())
