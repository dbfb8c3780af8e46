"""firn.Browser, against the real daemon and browser."""

import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import support
from firn import Browser, FirnError


class BrowserTest(support.SiteCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.browser = Browser("sdk")

    def setUp(self):
        super().setUp()
        self.opened = self.browser.open(self.site)

    def test_a_reply_is_its_data_with_the_text_beside_it(self):
        page = self.opened["page"]
        self.assertEqual((page["url"], page["status"], page["title"]), (self.site, 200, "Order"))
        self.assertEqual(self.opened.text, f'{page["page_id"]} {self.site} 200 "Order"')
        self.assertEqual((self.opened.tab, self.opened.notices), (page["page_id"], []))
        self.assertEqual(json.loads(json.dumps(self.opened)), self.opened)

    def test_notices_arrive(self):
        self.assertIn("error page", self.browser.read(f"{self.site}missing").notices[0])

    def test_arguments_of_every_shape(self):
        browser = self.browser
        browser.select("label=Size", "Large")
        browser.fill_form(fields=({"ref": "label=Name", "text": "Åse ☃"},), submit=True)
        browser.verify_text("Sent by Åse ☃", in_="role=status", exact=True)
        code = "(one, other) => one.id + other.value"
        self.assertEqual(browser.eval_on("css=#first", code, with_=["css=#size"]), {"result": "firstLarge"})
        self.assertEqual(browser.extension_list(), {"extensions": []})

    def test_call_takes_any_name(self):
        for args in ({"in": "css=#first"}, {"in_": "css=#first", "diff": None}):
            self.assertNotIn("Send", self.browser.call("snapshot", **args)["tree"])
        error = self.error_of(FirnError, self.browser.call, "clik")
        self.assertEqual(error.code, "INVALID_INPUT")
        self.assertIn("did you mean click", error.hint)

    def test_a_failure_has_the_code_cause_hint_and_details(self):
        error = self.error_of(FirnError, self.browser.click, "text=Pay", timeout=0.1)
        self.assertEqual(error.code, "TARGET_DISABLED")
        self.assertIn("is disabled", error.message)
        self.assertEqual(str(error), f"TARGET_DISABLED: {error.message}. Next: {error.hint}")
        error = self.error_of(FirnError, self.browser.verify_title, "Other", timeout=0.05)
        self.assertEqual((error.details["expected"], error.details["actual"]), ("Other", "Order"))
        self.assertEqual(vars(pickle.loads(pickle.dumps(error))), vars(error))

    def test_what_cannot_be_sent_is_invalid_input(self):
        for args in (
            {"code": {1}},
            {"code": b"1"},
            {"code": float("nan")},
            {"code": "\ud800"},
            {"code": "1" * (32 << 20)},
            {"code": "1", "timeout": -1},
            {"code": "1", "timeout": "5s"},
            {"code": "1", "steps": 5},
        ):
            self.assertEqual(
                self.error_of(FirnError, self.browser.call, "eval", **args).code, "INVALID_INPUT"
            )

    def test_a_path_starts_at_the_folder_of_the_call(self):
        self.enter_folder()
        self.assertEqual(self.browser.screenshot(Path("a.png"))["path"], str(self.folder / "a.png"))

    def test_an_agent_has_the_same_tabs_as_on_the_command_line(self):
        self.assertEqual(self.firn_data("info", "--agent", "sdk")["page"]["page_id"], self.opened.tab)
        self.assertEqual(Browser("someone-else").tabs(), {"tabs": []})

    def test_options_are_global_flags(self):
        self.assertEqual(self.error_of(FirnError, Browser(profile="../up").tabs).code, "INVALID_INPUT")
        # Host rules bind a whole browser, and another agent has tabs in this one.
        kept_out = Browser("kept-out", deny_hosts="other.localhost")
        self.assertEqual(self.error_of(FirnError, kept_out.open, self.site).code, "PROFILE_BUSY")

    def test_threads_call_at_once(self):
        first, second = self.opened.tab, self.browser.new_tab(self.site).tab
        self.addCleanup(self.browser.close_tab, second)
        self.browser.eval("void (window.heard = new BroadcastChannel('c'))", tab=first)
        # The first call ends only while the others are being made.
        listen = "new Promise((done) => (heard.onmessage = (event) => done(event.data)))"
        with ThreadPoolExecutor(4) as pool:
            listening = pool.submit(self.browser.eval, listen, tab=first)
            while not listening.done():
                self.browser.eval("new BroadcastChannel('c').postMessage('hello')", tab=second)
            self.assertEqual(listening.result(), {"result": "hello"})
            results = pool.map(lambda number: self.browser.eval(str(number))["result"], range(20))
            self.assertEqual(list(results), list(range(20)))

    def test_a_secret_is_entered_and_not_shown(self):
        step = {"command": "fill", "args": {"target": "label=Name", "secret": "SDK_PASS"}}
        with mock.patch.dict(os.environ, SDK_PASS="correct horse battery"):
            replies = [self.browser.fill("label=Password", secret="SDK_PASS"), self.browser.batch([step])]
        for reply in replies:
            self.assertIn("filled", reply.text)
            self.assertNotIn("horse", f"{reply} {reply.text}")
        lengths = self.browser.eval(
            "['#name', '#password'].map((id) => document.querySelector(id).value.length)"
        )
        self.assertEqual(lengths["result"], [21, 21])
        error = self.error_of(FirnError, self.browser.fill, "label=Password", secret="SDK_UNSET")
        self.assertEqual(error.code, "SECRET_NOT_FOUND")
