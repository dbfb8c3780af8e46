"""Asking the firn binary for what only it can do: start the daemon, and read secrets."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sysconfig
from typing import Any

from firn.errors import FirnError

_HINT = "put firn on PATH, or set FIRN_BINARY to it"


def ask(*words: str, stdin: bytes = b"") -> Any:
    """Runs `firn --json WORDS`, and returns its data. The firn that a wheel brought goes before one on PATH."""
    binary = (
        os.environ.get("FIRN_BINARY") or shutil.which("firn", path=sysconfig.get_path("scripts")) or "firn"
    )
    try:
        done = subprocess.run([binary, "--json", *words], input=stdin, capture_output=True, check=False)
    except OSError as cause:
        raise FirnError("SPAWN_FAILED", f"cannot run {binary}: {cause.strerror}", _HINT) from None
    try:
        envelope = json.loads(done.stdout)
        if envelope["ok"]:
            return envelope["data"]
        error = FirnError.from_wire(envelope["error"])
    except (ValueError, KeyError, TypeError):
        said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        message = ": ".join([f"{binary} ended with status {done.returncode} and no reply", *said])
        error = FirnError("SPAWN_FAILED", message, _HINT)
    raise error
