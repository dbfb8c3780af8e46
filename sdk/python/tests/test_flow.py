"""Every member of browser-cli's Flow, against the real browser."""

import json
import os
from unittest import mock

import support
from browser_cli import errors
from browser_cli.task_runtime import BrowserCliTaskClient, Flow, FlowContext, ReadResult
from firn import Browser, FirnError


class FlowCase(support.SiteCase):
    def new_flow(self, agent):
        context = FlowContext(self.folder / "task.py", self.folder, self.folder / "artifacts")
        return Flow(client=BrowserCliTaskClient(browser=Browser(agent)), context=context)


class PageTest(FlowCase):
    def setUp(self):
        super().setUp()
        self.flow = self.new_flow("flow")
        # A new tab for each test would cost more than the tests do.
        self.flow.browser.open(self.site)

    def find(self, role, name, nth=0):
        return self.flow.snapshot_find(role=role, name=name, nth=nth)

    def test_snapshots_and_their_refs(self):
        flow = self.flow
        snapshot = flow.last_snapshot()
        self.assertIs(flow.last_snapshot(), snapshot)
        self.assertRegex(f"{snapshot.page_id} {snapshot.snapshot_id}", r"^page_\d{4} snap_[0-9a-f]{12}$")
        picks = [one for one in snapshot.refs if one.name == "Pick"]
        self.assertEqual(
            [(one.nth, one.interactive, one.frame_path) for one in picks], [(0, True, ()), (1, True, ())]
        )
        self.assertEqual(self.find("button", "Pick", 1), picks[1].ref)
        self.assertIn(f'- button "Pick" [ref={picks[1].ref}] [nth=1]', snapshot.tree)
        for nth in (-1, 2):
            self.error_of(errors.InvalidInputError, self.find, "button", "Pick", nth)

        flow.eval("() => { document.querySelector('#first').textContent = 'New' }")
        self.assertIn(
            "no button 'New'", self.error_of(errors.InvalidInputError, self.find, "button", "New").message
        )
        self.assertRegex(flow.snapshot_find(role="button", name="New", refresh=True), "^[0-9a-f]{8}$")
        self.assertNotIn("heading", flow.snapshot(interactive=True, full_page=False).tree)

    def test_fields(self):
        flow = self.flow
        name, gift, size = (
            self.find("textbox", "Name"),
            self.find("checkbox", "Gift"),
            self.find("combobox", "Size"),
        )
        self.assertTrue(flow.check(gift)["checked"])
        self.assertIs(flow.verify_state(gift, "checked"), True)
        self.assertFalse(flow.uncheck(gift)["checked"])
        self.assertIs(flow.verify_state(gift, "checked"), False)
        flow.select(size, "Large")
        self.assertEqual(flow.eval_on(size, "(el) => el.value"), "Large")
        self.assertTrue(flow.fill(name, "Ada", submit=True)["submitted"])
        self.assertEqual([flow.verify_value(name, value) for value in ("Ada", "Al")], [True, False])
        self.assertIn("Sent by Ada</p>", flow.html())

    def test_the_pointer_and_the_focus(self):
        flow, second = self.flow, self.find("button", "Pick", 1)
        flow.hover(second)
        flow.focus("css=#name")
        self.assertEqual(
            flow.eval("() => [document.activeElement.id, second.matches(':hover')]"), ["name", True]
        )
        self.assertEqual(flow.click(second)["ref"], second)
        self.assertIs(flow.verify_text("Picked the second", exact=True), True)

    def test_waits(self):
        flow = self.flow
        self.assertEqual(flow.wait(0.01)["seconds"], 0.01)
        self.assertEqual(flow.wait_text("Nothing")["state"], "visible")
        self.assertEqual(flow.wait_text("Nothing", gone=True, exact=True)["state"], "hidden")
        self.assertIs(flow.verify_text("Nothing", exact=True, timeout=0.05), False)
        self.assertEqual(
            self.error_of(errors.BrowserCliError, flow.wait_text, "Never", timeout=0.05).exit_code, 75
        )

    def test_command_takes_any_action(self):
        flow = self.flow
        self.assertEqual(flow.command(action="info")["page"]["title"], "Order")
        self.assertEqual(flow.command("dialog-setup", action="dismiss")["action"], "dismiss")
        self.addCleanup(flow.client.invoke, "dialog-remove")
        self.assertIs(flow.eval("() => confirm('Sure?')"), False)
        self.assertIsNone(flow.eval("() => undefined"))
        self.assertTrue(flow.client.verify_text("Order")["passed"])

    def test_scrolling_ends_when_the_page_stops_growing(self):
        self.flow.eval("""() => {
          let screens = 2;
          const grow = () => (document.body.style.height = `${Math.min(screens++, 4) * 100}vh`);
          document.documentElement.style.scrollBehavior = "smooth";
          addEventListener("scroll", grow);
          grow();
        }""")
        cut_short = self.flow.scroll_until_stable(max_rounds=1, wait_seconds=0.01)
        self.assertEqual((cut_short["stabilized"], len(cut_short["rounds"])), (False, 1))
        scrolled = self.flow.scroll_until_stable(wait_seconds=0.01)
        self.assertTrue(scrolled["stabilized"])
        rounds = [(one["round"], one["after"]["atBottom"]) for one in scrolled["rounds"]]
        self.assertEqual(rounds, [(1, False), (2, True), (3, True)])
        self.assertEqual(set(scrolled["rounds"][0]["before"]), {"scrollHeight", "scrollY", "viewportHeight"})

    def test_a_screenshot_replaces_the_last(self):
        self.write("artifacts/shots/a.png", "old")
        path = self.flow.screenshot("shots/a.png", full_page=True)
        self.assertEqual((path, path.read_bytes()[:4]), (self.folder / "artifacts/shots/a.png", b"\x89PNG"))

    def test_errors_have_their_class_and_codes(self):
        flow, send = self.flow, self.find("button", "Send")
        flow.eval("() => document.querySelector('form').remove()")
        for call, kind, error_code, exit_code in [
            (lambda: flow.click("0" * 8), errors.RefNotFoundError, "REF_NOT_FOUND", 75),
            (lambda: flow.click(send), errors.StaleSnapshotError, "STALE_SNAPSHOT", 75),
            (lambda: flow.click("text=Pick"), errors.AmbiguousRefError, "AMBIGUOUS_REF", 75),
            (lambda: flow.click("what"), errors.InvalidInputError, "INVALID_INPUT", 2),
            (lambda: flow.command("fly"), errors.InvalidInputError, "INVALID_INPUT", 2),
            (lambda: flow.eval({1}), errors.InvalidInputError, "INVALID_INPUT", 2),
            (lambda: flow.eval("() => missing"), errors.OperationFailedError, "OPERATION_FAILED", 75),
            (
                lambda: flow.command("switch-tab", page_id="page_9999"),
                errors.TabNotFoundError,
                "TAB_NOT_FOUND",
                75,
            ),
            (self.new_flow("without-tabs").html, errors.NoActiveTabError, "NO_ACTIVE_TAB", 75),
        ]:
            with self.subTest(error_code):
                error = self.error_of(kind, call)
                self.assertEqual((error.error_code, error.exit_code), (error_code, exit_code))
                self.assertEqual(str(error), error.message)
                self.assertIsInstance(error.__cause__, FirnError)


class TabsTest(FlowCase):
    def test_open_and_search_make_tabs_that_the_browser_shares(self):
        self.stack.enter_context(mock.patch.dict(os.environ, FIRN_SEARCH_URL=self.site + "?q={query}"))
        flow = self.new_flow("flow-tabs")
        page = flow.open(self.site)
        self.assertEqual((page["url"], page["title"]), (self.site, "Order"))
        self.assertEqual(flow.search("lamps", engine="bing")["url"], f"{self.site}?q=lamps")
        for left in (1, 0):
            self.assertTrue(flow.close()["closed"])
            self.assertEqual(len(flow.browser.tabs()["tabs"]), left)

    def test_read_leaves_no_tab(self):
        flow = self.new_flow("flow-read")
        result = flow.read(self.site, output_mode="snapshot")
        self.assertIn('heading "Order"', result.body)
        self.assertEqual(result, ReadResult(result.body, False, None, None))
        self.assertEqual(flow.browser.tabs()["tabs"], [])


class ArtifactsTest(FlowCase):
    def test_they_are_written_inside_the_folder(self):
        flow, folder = self.new_flow("flow"), self.folder / "artifacts"
        self.assertFalse(folder.exists())
        self.assertTrue(flow.artifacts_dir.is_dir())
        self.assertEqual(flow.write_text_artifact("a/b.txt", "blå"), folder / "a/b.txt")
        self.assertEqual((folder / "a/b.txt").read_bytes(), "blå".encode())
        self.assertEqual(
            json.loads(flow.write_json_artifact(folder / "c.json", ["blå"]).read_bytes()), ["blå"]
        )

    def test_no_path_leads_out_of_it(self):
        flow = self.new_flow("flow")
        (flow.artifacts_dir / "link").symlink_to(self.folder)
        for path in ("../a.png", "../artifacts-2/a.png", str(self.folder / "a.png"), "link/a.png", ""):
            self.error_of(errors.InvalidInputError, flow.write_text_artifact, path, "text")
            self.error_of(errors.InvalidInputError, flow.write_json_artifact, path, {})
            self.error_of(errors.InvalidInputError, flow.screenshot, path)
        self.assertEqual(os.listdir(self.folder), ["artifacts"])
