"""Install ProCI into .venv if need be, then run it. Needs only Python 3.11 or later.

python launch.py [ARGS]        open the app, or do whatever `proci ARGS` does
python launch.py test [ARGS]   run ruff, mypy and `pytest ARGS`
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OLDEST_PYTHON = (3, 11)


def module(*arguments: str, folder: Path = ROOT, output: int | None = None) -> None:
    if code := subprocess.call([str(PYTHON), "-m", *arguments], cwd=folder, stdout=output):
        sys.exit(code)


def install(target: str) -> None:
    """Skipped while the requirements, and the checkout's place, are what they were at the last install."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(requirements + f'{ROOT}{target}'.encode()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Installing ProCI into .venv. The first time takes a few minutes.", file=sys.stderr, flush=True)
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    module("pip", "install", "--constraint", "constraints.txt", "--editable", target, output=sys.stderr.fileno())
    stamp.touch()


def main(arguments: list[str]) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"ProCI needs Python 3.11 or later, and this is {sys.version.split()[0]}. Run it with a newer one.")
    if arguments[:1] != ["test"]:
        install(".")
        module("proci_app", *arguments, folder=Path.cwd())
        return
    install(".[test]")
    if not any(map(shutil.which, BROWSERS)):
        module("playwright", "install", "chromium")
    module("ruff", "check")
    module("ruff", "format", "--check")
    module("mypy")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests' tables are small, so processes beat threads
    module("pytest", "--numprocesses=2", "--dist=loadfile", *arguments[1:])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
