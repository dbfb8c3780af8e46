"""An agent's line to the daemon."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urljoin

from firn import arguments, binary, connection
from firn.commands import Commands
from firn.errors import FirnError
from firn.reply import Reply


class Browser(Commands):
    """One agent's tabs. The arguments are the command line's global flags, and have the same defaults.

    The first call starts the daemon if need be. Each call has a connection of its own, so threads may share a
    `Browser`, and there is nothing to close.
    """

    def __init__(
        self,
        agent: str | None = None,
        profile: str | None = None,
        *,
        runtime: str | None = None,
        headful: bool = False,
        proxy: str | None = None,
        allow_hosts: str | Sequence[str] = (),
        deny_hosts: str | Sequence[str] = (),
        deny_private: bool = False,
        read_only: bool = False,
    ) -> None:
        values = {"agent": agent, "profile": profile, "runtime": runtime, "proxy": proxy}
        lists = {"allow-host": allow_hosts, "deny-host": deny_hosts}
        switches = {"headful": headful, "deny-private": deny_private, "read-only": read_only}
        self._flags = [
            *(f"--{flag}={value}" for flag, value in values.items() if value is not None),
            *(f"--{flag}={host}" for flag, hosts in lists.items() for host in arguments.as_list(hosts) or ()),
            *(f"--{flag}" for flag, is_on in switches.items() if is_on),
        ]
        self._lock = threading.Lock()
        self._daemon: dict[str, Any] | None = None

    def call(
        self, command: str, /, *, timeout: float | None = None, tab: str | None = None, **args: Any
    ) -> Reply[Any]:
        """Run a command by its name, such as "double-click". An argument that is None is left out."""
        args = arguments.named(args)
        base = os.environ.get("FIRN_BASE_URL")
        if base and command in ("open", "new-tab") and str(args.get("url")).startswith(("/", "./")):
            args["url"] = urljoin(base + "/", args["url"])
        call = {"command": command, "args": args, "timeout_ms": arguments.milliseconds(timeout)}
        daemon = self._handshake(stale=None)
        if arguments.names_secret(args):
            # The binary looks the value up, so that it never enters this process.
            return Reply.from_wire(self.through_binary("call", call, tab))
        try:
            return _send(daemon, call, tab)
        except connection.Unreachable:
            daemon = self._handshake(stale=daemon)
        try:
            return _send(daemon, call, tab)
        except connection.Unreachable as cause:
            message = f"cannot reach the daemon at {daemon['socket']}: {cause}"
            raise FirnError("DAEMON_UNAVAILABLE", message, "run firn doctor") from None

    def through_binary(self, purpose: str, call: dict[str, Any], tab: str | None = None) -> Any:
        """For the SDK's own packages: has `firn sdk PURPOSE` carry out a call as this agent."""
        request = arguments.encode({"caller": _caller(self._handshake(stale=None), tab), "call": call})
        return binary.ask("sdk", purpose, stdin=request)

    def _handshake(self, stale: dict[str, Any] | None) -> dict[str, Any]:
        """Where the daemon is and who calls it. The binary is asked anew only if that is still `stale`."""
        with self._lock:
            if self._daemon is None or self._daemon is stale:
                self._daemon = dict(binary.ask("sdk", "connect", *self._flags))
            return self._daemon


def _caller(daemon: dict[str, Any], tab: str | None) -> dict[str, Any]:
    caller = {**daemon["caller"], "folder": os.getcwd()}
    return caller if tab is None else {**caller, "tab": tab}


def _send(daemon: dict[str, Any], call: dict[str, Any], tab: str | None) -> Reply[Any]:
    build = daemon["build"]
    request = {"build": build, "caller": _caller(daemon, tab), "call": call, "json": True, "with_text": True}
    return Reply.from_wire(connection.exchange(daemon["socket"], build, arguments.encode(request)))
