"""Reaching the daemon, and losing it."""

import json
import os
import signal
import socketserver
import sys
import threading
import unittest
from unittest import mock

import support
from browser_cli.errors import DaemonNotAvailableError
from browser_cli.task_runtime import BrowserCliTaskClient
from firn import Browser, FirnError

ANSWER = b'{"Ok":{"text":"","data":{"fine":true},"tab":null,"notices":[]}}\n'


class RealDaemonTest(support.Case):
    def test_a_stopped_daemon_is_started_again_even_at_a_long_path(self):
        self.stack.enter_context(mock.patch.dict(os.environ, FIRN_HOME=str(self.folder / ("long" * 40))))
        self.stack.callback(self.firn_data, "stop")
        browser = Browser()
        self.assertEqual(browser.tabs(), {"tabs": []})
        if sys.platform == "linux":
            with mock.patch.object(sys, "platform", "darwin"):
                self.assertEqual(browser.tabs(), {"tabs": []})
        self.firn_data("stop")
        self.assertEqual(browser.tabs(), {"tabs": []})

    def test_a_missing_or_wrong_binary_is_named(self):
        for binary in (str(self.folder / "missing"), "false", "true"):
            with mock.patch.dict(os.environ, FIRN_BINARY=binary):
                error = self.error_of(FirnError, Browser().tabs)
                self.error_of(DaemonNotAvailableError, BrowserCliTaskClient().html)
            self.assertEqual(error.code, "SPAWN_FAILED")
            self.assertIn(binary, error.message)


@unittest.skipIf(sys.platform == "win32", "its daemon is a Unix socket, and its binary a shell script")
class FaultyDaemonTest(support.Case):
    def browser_for(self, *connections):
        """Each connection is the build to greet with, if any, and the answer's bytes or a function to call instead."""
        script, self.requests = list(connections), []
        requests = self.requests

        class Daemon(socketserver.StreamRequestHandler):
            def handle(self):
                build, answer = script.pop(0)
                if build:
                    self.wfile.write(b'{"build":"%s","pid":1}\n' % build.encode())
                    if line := self.rfile.readline():
                        requests.append(json.loads(line))
                        answer(self) if callable(answer) else self.wfile.write(answer)

        server = self.stack.enter_context(socketserver.UnixStreamServer(str(self.folder / "s"), Daemon))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.stack.callback(server.shutdown)
        data = {"socket": server.server_address, "build": "ours", "caller": {"agent": "a"}}
        reply = json.dumps({"ok": True, "data": data})
        binary = self.write("firn", f"#!/bin/sh\necho \"$@\" >> '{self.folder}/asked'\necho '{reply}'\n")
        binary.chmod(0o700)
        self.stack.enter_context(mock.patch.dict(os.environ, FIRN_BINARY=str(binary)))
        return Browser("a", headful=True, allow_hosts=["one.test", "two.test"])

    def handshakes(self):
        return (self.folder / "asked").read_text().splitlines()

    def test_one_handshake_serves_many_calls(self):
        browser = self.browser_for(("ours", ANSWER), ("ours", ANSWER))
        browser.snapshot(in_="@e1", timeout=1.5, tab="t2")
        browser.tabs()
        flags = "--agent=a --allow-host=one.test --allow-host=two.test --headful"
        self.assertEqual(self.handshakes(), [f"--json sdk connect {flags}"])
        first, second = self.requests
        self.assertEqual((first["call"]["args"]["in"], first["call"]["timeout_ms"]), ("@e1", 1500))
        self.assertEqual(first["caller"], {"agent": "a", "folder": os.getcwd(), "tab": "t2"})
        self.assertNotIn("tab", second["caller"])

    def test_a_delivered_command_is_never_sent_again(self):
        browser = self.browser_for(("ours", b""), ("ours", ANSWER[:20]))
        for sent in (1, 2):
            self.assertEqual(self.error_of(FirnError, browser.click, "@e1").code, "BROWSER_LOST")
            self.assertEqual((len(self.requests), len(self.handshakes())), (sent, 1))

    def test_a_command_that_was_not_sent_gets_a_new_handshake(self):
        browser = self.browser_for((None, b""), ("ours", ANSWER), ("other", b""), ("ours", ANSWER))
        for sent in (1, 2):
            self.assertEqual(browser.click("@e1"), {"fine": True})
            self.assertEqual((len(self.requests), len(self.handshakes())), (sent, sent + 1))

    def test_it_gives_up_after_the_second_handshake(self):
        browser = self.browser_for((None, b""), (None, b""))
        self.assertEqual(self.error_of(FirnError, browser.tabs).code, "DAEMON_UNAVAILABLE")

    def test_an_interrupt_hangs_up_and_the_next_call_works(self):
        def interrupt(daemon):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            daemon.rfile.read()

        self.stack.callback(
            signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.default_int_handler)
        )
        browser = self.browser_for(("ours", interrupt), ("ours", ANSWER))
        self.error_of(KeyboardInterrupt, browser.wait, 60)
        self.assertEqual(browser.tabs(), {"fine": True})
