"""Run a command in diafuse's environment, which is made first if need be. Needs only Python with pip.

    python bootstrap.py diafuse run examples/meeting.flac
    python bootstrap.py --extra test pytest

The arguments are those of `uv run`. Unless uv is installed, a copy goes into `.uv` beside this file. It finds
or downloads the Python that `.python-version` names, and installs the libraries into `.venv`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OWN_COPY = ROOT / ".uv"


def find_uv() -> str | None:
    folders = [*(str(OWN_COPY / name) for name in ("bin", "Scripts")), *os.get_exec_path()]
    return shutil.which("uv", path=os.pathsep.join(folders))


def main() -> int:
    if not find_uv():  # into a folder of its own, as the system's Python may not be written to
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
        if status := subprocess.call([*pip, "install", "--upgrade", "--target", OWN_COPY, "uv"]):
            return status
    try:
        return subprocess.call([find_uv() or "uv", "run", "--project", ROOT, *sys.argv[1:]])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
