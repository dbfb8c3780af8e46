"""Installs the pinned apps into a folder, as `venv` and `node_modules`, unless they are there."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def install(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pip = [str(folder / "venv/bin/pip"), "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
    follow(
        folder, ["requirements.txt"], [sys.executable, "-m", "venv", "venv"], [*pip, "-r", "requirements.txt"]
    )
    follow(folder, ["package.json", "package-lock.json"], npm)


def follow(folder: Path, lists: list[str], *commands: list[str]) -> None:
    """Runs the commands if the lists of packages differ from those that were last installed."""
    wanted, stamp = b"".join((HERE / name).read_bytes() for name in lists), folder / f"{lists[0]}.installed"
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"installing the apps of {lists[0]} into {folder}", file=sys.stderr)
    for name in lists:
        shutil.copy(HERE / name, folder)
    for command in commands:
        subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
    stamp.write_bytes(wanted)
