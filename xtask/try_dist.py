"""Installs each package into an empty home outside the checkout, and runs the example with the firn that it gives."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, cwd=cwd, env=env, check=True)


def from_archive(package: Path, folder: Path) -> Path:
    shutil.unpack_archive(package, folder)
    return next(folder.iterdir())


def from_npm(package: Path, folder: Path) -> Path:
    flags = ["--offline", "--no-audit", "--no-fund", "--prefix", "."]
    run(shutil.which("npm") or "npm", "install", *flags, package, cwd=folder)
    return folder / "node_modules/.bin"


def from_wheel(package: Path, folder: Path) -> Path:
    run(sys.executable, "-m", "venv", ".", cwd=folder)
    python = folder / SCRIPTS / "python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-index",
        package,
        cwd=folder,
    )
    # The SDK finds the binary beside it, also where the environment is not activated.
    env = {**os.environ, "PATH": "", "FIRN_HOME": str(folder / "home")}
    run(python, "-I", "-c", "import firn.binary; firn.binary.ask('paths')", cwd=folder, env=env)
    return folder / SCRIPTS


# Each installs a package into a folder, and returns the folder that then holds firn.
INSTALLERS: dict[str, Callable[[Path, Path], Path]] = {
    ".gz": from_archive,
    ".zip": from_archive,
    ".tgz": from_npm,
    ".whl": from_wheel,
}


def main(dist: Path) -> None:
    for line in (dist / "SHA256SUMS").read_text().splitlines():
        checksum, name = line.split()
        package = dist / name
        if hashlib.sha256(package.read_bytes()).hexdigest() != checksum:
            sys.exit(f"{name} does not have its checksum")
        print(f"trying {name}", flush=True)
        with tempfile.TemporaryDirectory() as installed, tempfile.TemporaryDirectory() as home:
            firn = shutil.which("firn", path=INSTALLERS[package.suffix](package, Path(installed)))
            env = {**os.environ, "FIRN_HOME": str(Path(home, "firn"))}
            for words in ["setup", "init --example --root shop", "run --root shop"]:
                run(firn or sys.exit(f"{name} gives no firn"), *words.split(), cwd=Path(home), env=env)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
