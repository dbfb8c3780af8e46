"""A method for each command of the catalog. Written by generate.py; a test keeps it current."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from firn.arguments import StrPath, as_list
from firn.reply import Reply

if TYPE_CHECKING:
    from firn import results

ScrollDirection = Literal["down", "up", "left", "right", "top", "bottom"]
VerifyStateState = Literal[
    "visible",
    "hidden",
    "enabled",
    "disabled",
    "checked",
    "unchecked",
    "editable",
    "focused",
]
DebugAction = Literal[
    "targets",
    "scripts",
    "setBreakpoint",
    "removeBreakpoint",
    "breakpoints",
    "pause",
    "resume",
    "stepOver",
    "stepInto",
    "stepOut",
    "paused",
    "evaluate",
    "reload",
    "events",
    "detach",
]


class Commands(ABC):
    """Each method also takes `timeout`, in seconds, and `tab`, to use another than the current one."""

    @abstractmethod
    def call(
        self, command: str, /, *, timeout: float | None = None, tab: str | None = None, **args: Any
    ) -> Reply[Any]: ...

    def open(
        self,
        url: str,
        *,
        allow_file: bool = False,
        init_script: str | None = None,
        ignore_cache: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Load a URL in the current tab, making one if needed. Shows the HTTP status.

        url: Without a scheme it gets https://, or http:// on this machine. A path, such as /cart, starts at
            the project's base URL.
        allow_file: Permit a file: URL.
        init_script: Run this JavaScript before the page's own, for this load only.
        ignore_cache: Load everything from the server.
        """
        return self.call(
            "open",
            url=url,
            allow_file=allow_file,
            init_script=init_script,
            ignore_cache=ignore_cache,
            timeout=timeout,
            tab=tab,
        )

    def back(
        self,
        *,
        init_script: str | None = None,
        ignore_cache: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Go back one page.

        init_script: Run this JavaScript before the page's own, for this load only.
        ignore_cache: Load everything from the server.
        """
        return self.call("back", init_script=init_script, ignore_cache=ignore_cache, timeout=timeout, tab=tab)

    def forward(
        self,
        *,
        init_script: str | None = None,
        ignore_cache: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Go forward one page.

        init_script: Run this JavaScript before the page's own, for this load only.
        ignore_cache: Load everything from the server.
        """
        return self.call(
            "forward",
            init_script=init_script,
            ignore_cache=ignore_cache,
            timeout=timeout,
            tab=tab,
        )

    def reload(
        self,
        *,
        init_script: str | None = None,
        ignore_cache: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Reload the page, even one that hangs.

        init_script: Run this JavaScript before the page's own, for this load only.
        ignore_cache: Load everything from the server.
        """
        return self.call(
            "reload",
            init_script=init_script,
            ignore_cache=ignore_cache,
            timeout=timeout,
            tab=tab,
        )

    def search(
        self,
        query: str,
        *,
        engine: Literal["duckduckgo", "google", "bing"] | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Search the web in a new tab. FIRN_SEARCH_URL, with {query} in it, replaces the engine.

        query: What to search for.
        engine: The default is duckduckgo.
        """
        return self.call("search", query=query, engine=engine, timeout=timeout, tab=tab)

    def read(
        self,
        url: str,
        *,
        whole: bool = False,
        html: bool = False,
        snapshot: bool = False,
        nodes: bool = False,
        scroll_bottom: bool = False,
        wait: str | None = None,
        all: bool = False,
        allow_file: bool = False,
        as_: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PageContent]:
        """Print a page as Markdown, from a temporary tab that has the profile's logins.

        url: The page to read.
        whole: Leave nothing out, such as the site's navigation or an article's comments.
        html: Print the rendered HTML instead.
        snapshot: Print a complete snapshot, without refs, instead.
        nodes: With --snapshot and --json, add the tree as nodes.
        scroll_bottom: First scroll down until the page stops growing, 30 times at most.
        wait: Give the page this much more time after its load, and again after scrolling.
        all: Print all of it, not only the first 100 KB.
        allow_file: Permit a file: URL.
        as_: The name that keep gives this output.
        """
        return self.call(
            "read",
            url=url,
            whole=whole,
            html=html,
            snapshot=snapshot,
            nodes=nodes,
            scroll_bottom=scroll_bottom,
            wait=wait,
            all=all,
            allow_file=allow_file,
            as_=as_,
            timeout=timeout,
            tab=tab,
        )

    def tabs(self, *, timeout: float | None = None, tab: str | None = None) -> Reply[results.TabList]:
        """List your tabs: id, URL and title."""
        return self.call("tabs", timeout=timeout, tab=tab)

    def new_tab(
        self,
        url: str | None = None,
        *,
        allow_file: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Open another tab, and make it the current one.

        url: The page to load in it.
        allow_file: Permit a file: URL.
        """
        return self.call("new-tab", url=url, allow_file=allow_file, timeout=timeout, tab=tab)

    def switch_tab(
        self,
        page_id: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TabSwitched]:
        """Make another of your tabs the current one.

        page_id: Its id, such as t2.
        """
        return self.call("switch-tab", page_id=page_id, timeout=timeout, tab=tab)

    def close_tab(
        self,
        page_id: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TabClosed]:
        """Close a tab, without asking its page.

        page_id: Its id; the default is the current tab.
        """
        return self.call("close-tab", page_id=page_id, timeout=timeout, tab=tab)

    def resize(
        self,
        width: int,
        height: int,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Set the size of the tab's viewport, which starts as 1280 by 720.

        width: In CSS pixels, up to 10000.
        height: In CSS pixels, up to 10000.
        """
        return self.call("resize", width=width, height=height, timeout=timeout, tab=tab)

    def snapshot(
        self,
        *,
        all: bool = False,
        interactive: bool = False,
        no_full_page: bool = False,
        in_: str | None = None,
        diff: bool = False,
        every_ref: bool = False,
        nodes: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.SnapshotTree]:
        """Show the page as lines with refs, in under 12 KB: what is in view, and the rest folded.

        all: Show everything, however long.
        interactive: Show only controls.
        no_full_page: Show only what is in view.
        in_: Show only this element, a heading's section, or a folded part.
        diff: Show only what changed since the last snapshot.
        every_ref: Show everything, with a ref on every line and a URL on every link.
        nodes: With --json, also give each line as a node with its depth, role, name, ref and states.
        """
        return self.call(
            "snapshot",
            all=all,
            interactive=interactive,
            no_full_page=no_full_page,
            in_=in_,
            diff=diff,
            every_ref=every_ref,
            nodes=nodes,
            timeout=timeout,
            tab=tab,
        )

    def find(
        self,
        text: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Matches]:
        """Show the snapshot lines that hold some text or have a role, each with its row or card.

        text: Upper and lower case are the same.
        """
        return self.call("find", text=text, timeout=timeout, tab=tab)

    def text(
        self,
        target: str | None = None,
        *,
        without: str | Sequence[str] | None = None,
        fields: bool = False,
        all: bool = False,
        as_: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PageText]:
        """Print the visible text of the page, an element or a PDF, frames included.

        target: The default is the whole page.
        without: Leave out all that this locator matches.
        fields: Also what the fields hold, and [x] or [ ] for each checkbox.
        all: Print all of it, not only the first 100 KB.
        as_: The name that keep gives this output.
        """
        return self.call(
            "text",
            target=target,
            without=as_list(without),
            fields=fields,
            all=all,
            as_=as_,
            timeout=timeout,
            tab=tab,
        )

    def html(
        self,
        target: str | None = None,
        *,
        all: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PageHtml]:
        """Print the current HTML of the page or an element, shadow roots included.

        target: The default is the whole page.
        all: Print all of it, not only the first 100 KB.
        """
        return self.call("html", target=target, all=all, timeout=timeout, tab=tab)

    def info(
        self,
        target: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.InfoResult]:
        """Show the tab's URL, title, size and scroll position, or an element's box.

        target: A ref or locator.
        """
        return self.call("info", target=target, timeout=timeout, tab=tab)

    def options(
        self,
        target: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.OptionList]:
        """List the options of a select, a list box, or a field with suggestions.

        target: A ref or locator.
        """
        return self.call("options", target=target, timeout=timeout, tab=tab)

    def extract(
        self,
        target: str | None = None,
        *,
        field: str | Sequence[str] | None = None,
        next: str | None = None,
        scroll: bool = False,
        limit: int | None = None,
        output: str | None = None,
        overwrite: bool = False,
        format: Literal["csv", "json", "jsonl"] | None = None,
        all: bool = False,
        as_: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Extracted]:
        """Get the rows of a table, a grid, or repeated cards or list items. With no argument, list those of
        the page.

        target: The table or list, or a locator that matches each of its rows.
        field: NAME=LOCATOR: take only such columns, each from within its row. It may end in ">>
            attribute=href".
        next: Click this for more rows, as long as there are any: a ref, a locator, or auto.
        scroll: Scroll through a virtual or endless list.
        limit: Stop after so many rows; the default is 100000.
        output: Write the rows to this .csv, .json or .jsonl file.
        overwrite: Replace the file if it exists.
        format: The default is the file's ending, or else csv.
        all: Print all rows, not only the first 100 KB.
        as_: The name that keep gives this output.
        """
        return self.call(
            "extract",
            target=target,
            field=as_list(field),
            next=next,
            scroll=scroll,
            limit=limit,
            output=output,
            overwrite=overwrite,
            format=format,
            all=all,
            as_=as_,
            timeout=timeout,
            tab=tab,
        )

    def click(
        self,
        target: str,
        *,
        button: Literal["left", "right", "middle"] | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Click an element once it can really receive the click.

        target: A ref or locator.
        button: The default is left.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "click",
            target=target,
            button=button,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def double_click(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Double-click an element.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "double-click",
            target=target,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def tap(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Touch an element with a finger. It needs emulate --touch on, or a device.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("tap", target=target, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def hover(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Move the pointer over an element.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("hover", target=target, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def focus(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Give an element the keyboard focus.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("focus", target=target, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def fill(
        self,
        target: str,
        text: str | None = None,
        *,
        secret: str | None = None,
        submit: bool = False,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Replace a field's value, and read it back. Dates are ISO, colours #rrggbb.

        target: A ref or locator.
        text: The new value, which may be empty.
        secret: Enter the variable or stored secret of this name instead, and never show it.
        submit: Then press Enter.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "fill",
            target=target,
            text=text,
            secret=secret,
            submit=submit,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def fill_form(
        self,
        pairs: str | Sequence[str] | None = None,
        *,
        fields: Sequence[Mapping[str, Any]] | None = None,
        submit: bool = False,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Fill several fields in order. A select takes an option's label, a checkbox true or false.

        pairs: Each target, followed by its text.
        fields: The same as JSON, such as {"@e1":"Ada","label=Terms":true} or [{"ref":"@e1","text":"Ada"}].
        submit: Then press Enter.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "fill-form",
            pairs=as_list(pairs),
            fields=fields,
            submit=submit,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def select(
        self,
        target: str,
        values: str | Sequence[str],
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Choose options in a select, or in a list made of other elements.

        target: A ref or locator.
        values: Each option's whole label, or its value.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "select",
            target=target,
            values=as_list(values),
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def check(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Tick a checkbox, radio button or switch, unless it is ticked.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("check", target=target, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def uncheck(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Untick a checkbox or switch, unless it is unticked.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "uncheck",
            target=target,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def scroll_to(
        self,
        target: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Scroll an element into view.

        target: A ref or locator.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "scroll-to",
            target=target,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def drag(
        self,
        source: str,
        destination: str | None = None,
        *,
        dx: float | None = None,
        dy: float | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Drag an element onto another, or by an offset.

        source: What to pick up.
        destination: Where to drop it.
        dx: Pixels to the right, from where it is or from the destination's middle.
        dy: Pixels down.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "drag",
            source=source,
            destination=destination,
            dx=dx,
            dy=dy,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def upload(
        self,
        target: str,
        paths: StrPath | Sequence[StrPath],
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Give files to a file input, to the chooser that a button opens, or to a drop zone.

        target: A ref or locator.
        paths: The files.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "upload",
            target=target,
            paths=as_list(paths),
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def download(
        self,
        target: str | None = None,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Click an element, and wait up to 30 seconds for the file or PDF that it brings. With no element,
        save the PDF that the tab shows.

        target: A ref or locator.
        path: Where to put the file; the default is firn's downloads folder.
        overwrite: Replace the file if it exists.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "download",
            target=target,
            path=path,
            overwrite=overwrite,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def downloads(
        self,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.DownloadList]:
        """List your last 200 downloads and where they are."""
        return self.call("downloads", timeout=timeout, tab=tab)

    def wait_download(
        self,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.DownloadReport]:
        """Wait up to 30 seconds for a download to end. Each call takes the next one."""
        return self.call("wait-download", timeout=timeout, tab=tab)

    def type(
        self,
        text: str,
        *,
        submit: bool = False,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Type text key by key into what has the focus.

        text: The text.
        submit: Then press Enter.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "type",
            text=text,
            submit=submit,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def press(
        self,
        key: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Press and release a key or a combination.

        key: Such as Enter, ArrowDown, a or ControlOrMeta+A.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("press", key=key, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def key_down(
        self,
        key: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Hold a key down, also for later clicks.

        key: One key, such as Shift.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("key-down", key=key, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def key_up(
        self,
        key: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Release a held key.

        key: One key, such as Shift.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("key-up", key=key, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def scroll(
        self,
        direction: ScrollDirection | None = None,
        pixels: int | None = None,
        *,
        dx: float | None = None,
        dy: float | None = None,
        in_: str | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Scroll the page, by 700 pixels down unless told otherwise.

        direction: Instead of --dx and --dy.
        pixels: How far in that direction.
        dx: Pixels to the right; negative is left.
        dy: Pixels down; negative is up.
        in_: Scroll the box that this element is, or is in.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "scroll",
            direction=direction,
            pixels=pixels,
            dx=dx,
            dy=dy,
            in_=in_,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def mouse_click(
        self,
        x: float,
        y: float,
        *,
        button: Literal["left", "right", "middle"] | None = None,
        count: int | None = None,
        in_: str | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Click at a point, whatever is there.

        x: From the left of the viewport.
        y: From its top.
        button: The default is left.
        count: 1 to 3; 2 is a double click.
        in_: Count from this element's top left corner instead.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "mouse-click",
            x=x,
            y=y,
            button=button,
            count=count,
            in_=in_,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def mouse_move(
        self,
        x: float,
        y: float,
        *,
        in_: str | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Move the pointer to a point.

        x: From the left of the viewport.
        y: From its top.
        in_: Count from this element's top left corner instead.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "mouse-move",
            x=x,
            y=y,
            in_=in_,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def mouse_drag(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        *,
        in_: str | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Drag from one point to another.

        x1: The start, from the left of the viewport.
        y1: The start, from its top.
        x2: The end, from the left.
        y2: The end, from the top.
        in_: Count from this element's top left corner instead.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "mouse-drag",
            x1=x1,
            y1=y1,
            x2=x2,
            y2=y2,
            in_=in_,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def mouse_down(
        self,
        *,
        button: Literal["left", "right", "middle"] | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Hold a mouse button down where the pointer is.

        button: The default is left.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "mouse-down",
            button=button,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def mouse_up(
        self,
        *,
        button: Literal["left", "right", "middle"] | None = None,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Release a mouse button.

        button: The default is left.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "mouse-up",
            button=button,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def dialog(
        self,
        action: Literal["accept", "dismiss"],
        text: str | None = None,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Answer the open dialog.

        action: What to do with it.
        text: The answer to a prompt.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call(
            "dialog",
            action=action,
            text=text,
            expect=expect,
            no_report=no_report,
            timeout=timeout,
            tab=tab,
        )

    def verify_dialog(
        self,
        text: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that a dialog is open, waiting for one if need be.

        text: A part of its message.
        """
        return self.call("verify-dialog", text=text, timeout=timeout, tab=tab)

    def dialog_setup(
        self,
        *,
        action: Literal["accept", "dismiss"] | None = None,
        text: str | None = None,
        once: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.DialogsConfigured]:
        """Answer every later dialog in your tabs at once, the same way.

        action: The default is accept.
        text: The answer to prompts.
        once: Only the next one.
        """
        return self.call("dialog-setup", action=action, text=text, once=once, timeout=timeout, tab=tab)

    def dialog_remove(
        self,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.DialogsReleased]:
        """Undo dialog-setup."""
        return self.call("dialog-remove", timeout=timeout, tab=tab)

    def wait(
        self,
        seconds: str | None = None,
        *,
        text: str | None = None,
        gone: bool = False,
        exact: bool = False,
        ignore_case: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Waited]:
        """Wait for text to appear or go, or else for a time. The reply says what has changed.

        seconds: With --text, how long to wait at most (30s). Alone, how long to sleep (1s).
        text: The text to wait for.
        gone: Wait until the text is gone.
        exact: It must be the whole text of an element.
        ignore_case: Upper and lower case are the same.
        """
        return self.call(
            "wait",
            seconds=seconds,
            text=text,
            gone=gone,
            exact=exact,
            ignore_case=ignore_case,
            timeout=timeout,
            tab=tab,
        )

    def wait_network(self, *, timeout: float | None = None, tab: str | None = None) -> Reply[results.Waited]:
        """Wait until the page has made no request for half a second."""
        return self.call("wait-network", timeout=timeout, tab=tab)

    def verify_text(
        self,
        text: str,
        *,
        exact: bool = False,
        in_: str | None = None,
        gone: bool = False,
        ignore_case: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that text is visible.

        text: Runs of white space count as one space.
        exact: It must be the whole text of an element.
        in_: Look only in this element.
        gone: Assert that it is not visible instead.
        ignore_case: Upper and lower case are the same.
        """
        return self.call(
            "verify-text",
            text=text,
            exact=exact,
            in_=in_,
            gone=gone,
            ignore_case=ignore_case,
            timeout=timeout,
            tab=tab,
        )

    def verify_visible(
        self,
        role: str,
        name: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that an element with this role and name is visible.

        role: Such as button.
        name: Its whole name.
        """
        return self.call("verify-visible", role=role, name=name, timeout=timeout, tab=tab)

    def verify_url(
        self,
        expected: str,
        *,
        exact: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert on the tab's URL.

        expected: A part of it.
        exact: It must be all of it.
        """
        return self.call("verify-url", expected=expected, exact=exact, timeout=timeout, tab=tab)

    def verify_title(
        self,
        expected: str,
        *,
        exact: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert on the page's title.

        expected: A part of it.
        exact: It must be all of it.
        """
        return self.call("verify-title", expected=expected, exact=exact, timeout=timeout, tab=tab)

    def verify_state(
        self,
        target: str,
        state: VerifyStateState,
        *,
        any: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert an element's state. One that is gone counts as hidden.

        target: A ref or locator.
        state: The state it must be in.
        any: With visible and a locator: one of several matches will do.
        """
        return self.call("verify-state", target=target, state=state, any=any, timeout=timeout, tab=tab)

    def verify_value(
        self,
        target: str,
        expected: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert a field's whole value. For a select, its option's label will do too.

        target: A ref or locator.
        expected: The value.
        """
        return self.call("verify-value", target=target, expected=expected, timeout=timeout, tab=tab)

    def verify_count(
        self,
        target: str,
        expected: int,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert how many elements a locator finds.

        target: A locator. css= and testid= also find what is hidden.
        expected: The number.
        """
        return self.call("verify-count", target=target, expected=expected, timeout=timeout, tab=tab)

    def verify_texts(
        self,
        target: str,
        texts: str | Sequence[str] | None = None,
        *,
        exact: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert the text of each element that a locator shows, in order. There must be as many as there are
        texts.

        target: A locator.
        texts: A part of each one's text.
        exact: Each must be whole.
        """
        return self.call(
            "verify-texts",
            target=target,
            texts=as_list(texts),
            exact=exact,
            timeout=timeout,
            tab=tab,
        )

    def verify_match(
        self,
        pattern: str,
        *,
        in_: str | None = None,
        of: Literal["text", "value", "url", "title"] | None = None,
        attribute: str | None = None,
        local_storage: str | None = None,
        session_storage: str | None = None,
        reveal: bool = False,
        as_: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Matched]:
        """Assert that a regular expression is found, and print its first group, or else its whole match.

        pattern: Such as 'Order (\\d+)'. Runs of white space in a text count as one space.
        in_: Look only in this element.
        of: What to look at; the default is the visible text.
        attribute: Look at this attribute of the element.
        local_storage: Look at this item of the page's local storage.
        session_storage: Look at this item of its session storage.
        reveal: Show credentials.
        as_: Have keep make the first group, or else the whole match, an output of this name.
        """
        return self.call(
            "verify-match",
            pattern=pattern,
            in_=in_,
            of=of,
            attribute=attribute,
            local_storage=local_storage,
            session_storage=session_storage,
            reveal=reveal,
            as_=as_,
            timeout=timeout,
            tab=tab,
        )

    def verify_attribute(
        self,
        target: str,
        name: str,
        value: str | None = None,
        *,
        matches: str | None = None,
        fits: Any | None = None,
        gone: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert on an element's attribute.

        target: A ref or locator.
        name: Its name.
        value: Its whole value. Without one, it need only be set.
        matches: This regular expression is found in its value.
        fits: Its value is this JSON, whose objects may lack properties that it has.
        gone: It is not set.
        """
        return self.call(
            "verify-attribute",
            target=target,
            name=name,
            value=value,
            matches=matches,
            fits=fits,
            gone=gone,
            timeout=timeout,
            tab=tab,
        )

    def verify_class(
        self,
        target: str,
        classes: str,
        *,
        gone: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that an element has classes.

        target: A ref or locator.
        classes: One or more, with spaces between.
        gone: Assert that it has none of them instead.
        """
        return self.call("verify-class", target=target, classes=classes, gone=gone, timeout=timeout, tab=tab)

    def verify_storage(
        self,
        name: str,
        value: str | None = None,
        *,
        session: bool = False,
        matches: str | None = None,
        fits: Any | None = None,
        gone: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert on an item of the page's local storage.

        name: Its name.
        value: Its whole value. Without one, it need only be set.
        session: Session storage instead of local storage.
        matches: This regular expression is found in its value.
        fits: Its value is this JSON, whose objects may lack properties that it has.
        gone: It is not set.
        """
        return self.call(
            "verify-storage",
            name=name,
            value=value,
            session=session,
            matches=matches,
            fits=fits,
            gone=gone,
            timeout=timeout,
            tab=tab,
        )

    def verify_cookie(
        self,
        name: str,
        value: str | None = None,
        *,
        matches: str | None = None,
        fits: Any | None = None,
        gone: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert on a cookie of the page's host. A reply never shows its value.

        name: Its name.
        value: Its whole value. Without one, it need only be set.
        matches: This regular expression is found in its value.
        fits: Its value is this JSON, whose objects may lack properties that it has.
        gone: It is not set.
        """
        return self.call(
            "verify-cookie",
            name=name,
            value=value,
            matches=matches,
            fits=fits,
            gone=gone,
            timeout=timeout,
            tab=tab,
        )

    def verify_request(
        self,
        pattern: str,
        *,
        method: str | None = None,
        body: str | None = None,
        fits: Any | None = None,
        status: int | None = None,
        count: int | None = None,
        last: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that one of your tabs has sent a request so far.

        pattern: A path or URL, as for route.
        method: With this method.
        body: Whose body holds this text.
        fits: Whose body is this JSON, whose objects may lack properties that it has.
        status: That was answered with this status.
        count: Exactly so many; 0 asserts that there was none.
        last: Look only at the requests of this last while, such as 10s.
        """
        return self.call(
            "verify-request",
            pattern=pattern,
            method=method,
            body=body,
            fits=fits,
            status=status,
            count=count,
            last=last,
            timeout=timeout,
            tab=tab,
        )

    def verify_errors(
        self,
        *,
        most: int | None = None,
        extension: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Verified]:
        """Assert that your tabs and extensions have had no uncaught error, logged error or failed load so
        far.

        most: Allow this many.
        extension: Count only those of this extension since its load: its worker, pages and content scripts.
        """
        return self.call("verify-errors", most=most, extension=extension, timeout=timeout, tab=tab)

    def eval(
        self,
        code: str,
        *,
        all: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.EvalResult]:
        """Run JavaScript in the page, and print its result as JSON. Promises are awaited.

        code: An expression, or a function such as () => document.title.
        all: Print all of the result, not only the first 100 KB.
        """
        return self.call("eval", code=code, all=all, timeout=timeout, tab=tab)

    def eval_on(
        self,
        target: str,
        code: str,
        *,
        with_: str | Sequence[str] | None = None,
        all: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.EvalResult]:
        """Run JavaScript on an element, in its own frame.

        target: A ref or locator.
        code: A function such as (el) => el.id, or an expression that uses el.
        with_: Another element of that frame, as the function's next argument.
        all: Print all of the result, not only the first 100 KB.
        """
        return self.call(
            "eval-on",
            target=target,
            code=code,
            with_=as_list(with_),
            all=all,
            timeout=timeout,
            tab=tab,
        )

    def init_script(
        self,
        code: str | None = None,
        *,
        clear: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.InitScripts]:
        """Run a script in each document that your tabs load from now on, before the page's own.

        code: The script, which runs after those that were added before.
        clear: First remove those.
        """
        return self.call("init-script", code=code, clear=clear, timeout=timeout, tab=tab)

    def batch(
        self,
        steps: Sequence[Mapping[str, Any]] | None = None,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.BatchResult]:
        """Run commands in order, stop at the first that fails, and report their net change. None runs if one
        is malformed.

        steps: Up to 1000 command lines, each as one argument, or else one a line on standard input.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("batch", steps=steps, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def page_tools(
        self,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PageToolList]:
        """List the tools that the page offers through WebMCP. Their names and descriptions are the page's own
        words.
        """
        return self.call("page-tools", timeout=timeout, tab=tab)

    def page_tool(
        self,
        name: str,
        *,
        input: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PageToolAnswer]:
        """Call a tool that the page offers through WebMCP, and wait up to 30 seconds for its answer.

        name: The tool.
        input: Its arguments, as a JSON object.
        """
        return self.call("page-tool", name=name, input=input, timeout=timeout, tab=tab)

    def diagnostics(
        self,
        *,
        cursor: int | None = None,
        category: Literal["pageerror", "console", "requestfailed", "http"] | None = None,
        limit: int | None = None,
        reveal: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Problems]:
        """List only what went wrong on this page and in your extensions' workers: uncaught and logged errors,
        failed requests and HTTP errors, with the server's side of them.

        cursor: Only what came after the reply that gave this cursor, on any page. 0 is the tab's start.
        category: Only this kind.
        limit: How many to show, up to 1000; the default is 50.
        reveal: Show credentials.
        """
        return self.call(
            "diagnostics",
            cursor=cursor,
            category=category,
            limit=limit,
            reveal=reveal,
            timeout=timeout,
            tab=tab,
        )

    def console(
        self,
        id: str | None = None,
        *,
        type: str | None = None,
        text: str | None = None,
        no_clear: bool = False,
        all: bool = False,
        reveal: bool = False,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ConsoleResult]:
        """List what the page, its frames and workers, and your extensions' workers have logged since the last
        listing, or show one message whole.

        id: A message's id, such as m12, for its objects and its source-mapped stack.
        type: Only these: log, debug, info, warning, error, issue and so on, with commas between.
        text: Only those that hold this text.
        no_clear: Leave them for the next listing too.
        all: Also those that were listed before.
        reveal: Show credentials.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "console",
            id=id,
            type=type,
            text=text,
            no_clear=no_clear,
            all=all,
            reveal=reveal,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def network(
        self,
        id: str | None = None,
        *,
        url_contains: str | None = None,
        url_regex: str | None = None,
        method: str | None = None,
        status: int | None = None,
        resource_type: str | None = None,
        mime_contains: str | None = None,
        reveal: bool = False,
        include_static: bool = False,
        no_clear: bool = False,
        all: bool = False,
        save: StrPath | None = None,
        overwrite: bool = False,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.NetworkResult]:
        """List the requests since the last listing, or show one with its headers, timing and bodies.

        id: A request's id, such as r12.
        url_contains: Only URLs that hold this text.
        url_regex: Only URLs in which this regular expression is found.
        method: Only this method.
        status: Only this status.
        resource_type: Only these: document, fetch, xhr, script, image, websocket and so on, with commas
            between.
        mime_contains: Only media types that hold this text.
        reveal: Show credentials.
        include_static: Also the images, styles, scripts, fonts and media that loaded well.
        no_clear: Leave them for the next listing too.
        all: Also those that were listed before. With an id, the whole of each body and not only 4 KB.
        save: With an id, write the response's body to this file.
        overwrite: Replace that file if it exists.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "network",
            id=id,
            url_contains=url_contains,
            url_regex=url_regex,
            method=method,
            status=status,
            resource_type=resource_type,
            mime_contains=mime_contains,
            reveal=reveal,
            include_static=include_static,
            no_clear=no_clear,
            all=all,
            save=save,
            overwrite=overwrite,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def network_wait(
        self,
        *,
        url_contains: str | None = None,
        url_regex: str | None = None,
        method: str | None = None,
        status: int | None = None,
        resource_type: str | None = None,
        mime_contains: str | None = None,
        reveal: bool = False,
        include_static: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.AwaitedRequest]:
        """Wait for the answer to a request, and show it. The latest that fits counts, unless a wait has
        returned it.

        url_contains: Only URLs that hold this text.
        url_regex: Only URLs in which this regular expression is found.
        method: Only this method.
        status: Only this status.
        resource_type: Only these: document, fetch, xhr, script, image, websocket and so on, with commas
            between.
        mime_contains: Only media types that hold this text.
        reveal: Show credentials.
        include_static: Also images, styles, scripts, fonts and media.
        """
        return self.call(
            "network-wait",
            url_contains=url_contains,
            url_regex=url_regex,
            method=method,
            status=status,
            resource_type=resource_type,
            mime_contains=mime_contains,
            reveal=reveal,
            include_static=include_static,
            timeout=timeout,
            tab=tab,
        )

    def har(
        self,
        path: StrPath | None = None,
        *,
        url_contains: str | None = None,
        url_regex: str | None = None,
        method: str | None = None,
        status: int | None = None,
        resource_type: str | None = None,
        mime_contains: str | None = None,
        reveal: bool = False,
        no_bodies: bool = False,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.HarSaved]:
        """Save the tab's requests as a HAR file.

        path: The default is a new file in firn's artifacts folder.
        url_contains: Only URLs that hold this text.
        url_regex: Only URLs in which this regular expression is found.
        method: Only this method.
        status: Only this status.
        resource_type: Only these: document, fetch, xhr, script, image, websocket and so on, with commas
            between.
        mime_contains: Only media types that hold this text.
        reveal: Show credentials.
        no_bodies: Leave the bodies out.
        overwrite: Replace the file if it exists.
        """
        return self.call(
            "har",
            path=path,
            url_contains=url_contains,
            url_regex=url_regex,
            method=method,
            status=status,
            resource_type=resource_type,
            mime_contains=mime_contains,
            reveal=reveal,
            no_bodies=no_bodies,
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def route(
        self,
        pattern: str,
        *,
        method: str | None = None,
        resource_type: str | None = None,
        times: int | None = None,
        delay: str | None = None,
        block: bool = False,
        status: int | None = None,
        body: str | None = None,
        body_file: StrPath | None = None,
        header: str | Sequence[str] | None = None,
        set_url: str | None = None,
        set_method: str | None = None,
        set_header: str | Sequence[str] | None = None,
        set_body: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RouteAdded]:
        """Mock, block, delay or change the requests of your tabs that fit a pattern. The latest route that
        fits is used.

        pattern: A path or URL, where * is any text and {a,b} is either; or re: and a regular expression.
        method: Only this method.
        resource_type: Only this type, such as image. Here fetch and xhr are the same.
        times: Only the first so many.
        delay: Wait this long first.
        block: Fail them.
        status: Answer with this status; the default for a mock is 200.
        body: Answer with this text.
        body_file: Answer with this file, of up to 20 MB.
        header: Answer with this 'Name: value'. The Content-Type is guessed if none is given.
        set_url: Send them to this URL instead, unseen by the page.
        set_method: Send them with this method.
        set_header: Send them with this 'Name: value'. 'Name:' removes it.
        set_body: Send them with this body.
        """
        return self.call(
            "route",
            pattern=pattern,
            method=method,
            resource_type=resource_type,
            times=times,
            delay=delay,
            block=block,
            status=status,
            body=body,
            body_file=body_file,
            header=as_list(header),
            set_url=set_url,
            set_method=set_method,
            set_header=as_list(set_header),
            set_body=set_body,
            timeout=timeout,
            tab=tab,
        )

    def route_har(
        self,
        path: StrPath,
        *,
        url: str | None = None,
        pass_: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RouteAdded]:
        """Answer the requests of your tabs from a HAR file, by method, URL and body. On this machine any port
        fits.

        path: A file of up to 100 MB, with bodies.
        url: Only the requests that fit this pattern, as for route.
        pass_: Send a request that the file lacks to its server, instead of failing it.
        """
        return self.call("route-har", path=path, url=url, pass_=pass_, timeout=timeout, tab=tab)

    def route_socket(
        self,
        pattern: str,
        *,
        block: bool = False,
        send: str | Sequence[str] | None = None,
        reply: str | Sequence[str] | None = None,
        pass_: bool = False,
        delay: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RouteAdded]:
        """Play the server for the WebSockets that your tabs open from now on, or block or delay them.

        pattern: As for route, such as /chat or ws://localhost:3000/*.
        block: Fail them.
        send: Send this as soon as one is open.
        reply: 'TEXT=>ANSWER': answer each message that holds the text.
        pass_: Connect to the real server after all, and only delay what comes from it.
        delay: Wait this long before opening and before each answer.
        """
        return self.call(
            "route-socket",
            pattern=pattern,
            block=block,
            send=as_list(send),
            reply=as_list(reply),
            pass_=pass_,
            delay=delay,
            timeout=timeout,
            tab=tab,
        )

    def routes(self, *, timeout: float | None = None, tab: str | None = None) -> Reply[results.RouteList]:
        """List your routes, of which there can be 200, and how often each was used."""
        return self.call("routes", timeout=timeout, tab=tab)

    def unroute(
        self,
        route: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RoutesRemoved]:
        """Remove a route, or all of them.

        route: Its number or its pattern.
        """
        return self.call("unroute", route=route, timeout=timeout, tab=tab)

    def headers(
        self,
        headers: str | Sequence[str] | None = None,
        *,
        origin: str | None = None,
        clear: bool = False,
        reveal: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.HeaderList]:
        """Add headers to the requests of your tabs, and list those that are added.

        headers: 'Name: value'. 'Name:' takes one back.
        origin: Send them only there. Without it a credential goes to the sites that you open by name, and any
            other header to all.
        clear: First take all of them back.
        reveal: Show credentials.
        """
        return self.call(
            "headers",
            headers=as_list(headers),
            origin=origin,
            clear=clear,
            reveal=reveal,
            timeout=timeout,
            tab=tab,
        )

    def http_auth(
        self,
        user: str | None = None,
        password: str | None = None,
        *,
        origin: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.AuthSet]:
        """Answer one origin's HTTP authentication. Once it has worked, the browser remembers it until it
        closes.

        user: Without it, firn stops answering.
        password: The default is none.
        origin: The default is the current tab's.
        """
        return self.call("http-auth", user=user, password=password, origin=origin, timeout=timeout, tab=tab)

    def cookies(
        self,
        *,
        name: str | None = None,
        domain: str | None = None,
        path: StrPath | None = None,
        reveal: bool = False,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.CookieList]:
        """List the profile's cookies.

        name: Only this name.
        domain: Only this domain and those below it.
        path: Only this path.
        reveal: Show their values.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "cookies",
            name=name,
            domain=domain,
            path=path,
            reveal=reveal,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def cookie_set(
        self,
        name: str,
        value: str,
        *,
        domain: str | None = None,
        path: StrPath | None = None,
        expires: float | None = None,
        http_only: bool = False,
        secure: bool = False,
        same_site: Literal["Lax", "Strict", "None"] | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.CookieStored]:
        """Set a cookie.

        name: Its name.
        value: Its value.
        domain: The default is the page's host. With a dot in front, subdomains get it too.
        path: The default is /.
        expires: In seconds since 1970. The default is a session cookie.
        http_only: Hide it from scripts.
        secure: Send it only over HTTPS.
        same_site: The default is Lax.
        """
        return self.call(
            "cookie-set",
            name=name,
            value=value,
            domain=domain,
            path=path,
            expires=expires,
            http_only=http_only,
            secure=secure,
            same_site=same_site,
            timeout=timeout,
            tab=tab,
        )

    def cookies_clear(
        self,
        *,
        name: str | None = None,
        domain: str | None = None,
        path: StrPath | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.CookiesCleared]:
        """Remove cookies. With no filter that is all of them, which signs the profile out everywhere.

        name: Only this name.
        domain: Only this domain and those below it.
        path: Only this path.
        """
        return self.call("cookies-clear", name=name, domain=domain, path=path, timeout=timeout, tab=tab)

    def storage(
        self,
        name: str | None = None,
        *,
        reveal: bool = False,
        session: bool = False,
        origin: str | None = None,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.StorageItems]:
        """List the page's local storage, or show up to 100 KB of one item.

        name: The item's name.
        reveal: Show credentials.
        session: Session storage instead of local storage.
        origin: That of one of the page's frames.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "storage",
            name=name,
            reveal=reveal,
            session=session,
            origin=origin,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def storage_set(
        self,
        name: str,
        value: str,
        *,
        session: bool = False,
        origin: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ItemStored]:
        """Set an item of the page's local storage.

        name: Its name.
        value: Its value.
        session: Session storage instead of local storage.
        origin: That of one of the page's frames.
        """
        return self.call(
            "storage-set",
            name=name,
            value=value,
            session=session,
            origin=origin,
            timeout=timeout,
            tab=tab,
        )

    def storage_clear(
        self,
        name: str | None = None,
        *,
        session: bool = False,
        origin: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ItemsCleared]:
        """Remove an item of the page's local storage, or all of them.

        name: The item's name.
        session: Session storage instead of local storage.
        origin: That of one of the page's frames.
        """
        return self.call("storage-clear", name=name, session=session, origin=origin, timeout=timeout, tab=tab)

    def storage_save(
        self,
        path: StrPath | None = None,
        *,
        origin: str | Sequence[str] | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.StateSaved]:
        """Save the profile's cookies, local storage and IndexedDB in Playwright's form, and your tabs'
        session storage. Nothing is redacted.

        path: The default is a new file in firn's artifacts folder.
        origin: Also the storage of this origin.
        overwrite: Replace the file if it exists.
        """
        return self.call(
            "storage-save",
            path=path,
            origin=as_list(origin),
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def storage_load(
        self,
        path: StrPath,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.StateLoaded]:
        """Add a login to the profile, from a file of storage-save or Playwright, a cookies.txt, or a
        cookie-export extension's JSON.

        path: A file of up to 50 MB.
        """
        return self.call("storage-load", path=path, timeout=timeout, tab=tab)

    def passkey(
        self,
        action: Literal["list", "on", "off", "use", "remove"] | None = None,
        id: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PasskeyList]:
        """List the profile's virtual passkeys. While they are on, sites can register new ones and sign in
        with them, with no prompt.

        action: The default is list. Off keeps the passkeys. Use makes one the choice among its site's, and
            remove deletes one for good.
        id: The passkey to use or remove.
        """
        return self.call("passkey", action=action, id=id, timeout=timeout, tab=tab)

    def ask(
        self,
        message: str,
        *,
        expect: str | None = None,
        no_report: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Acted]:
        """Ask a person to take the tab over, as for a captcha or a second factor, and wait until they hand it
        back. They get a desktop notification and a console link. With nobody to ask, it fails at once.

        message: What they are to do.
        expect: Then wait for this text, up to 30 seconds, and fail without it.
        no_report: Leave out the lines that changed.
        """
        return self.call("ask", message=message, expect=expect, no_report=no_report, timeout=timeout, tab=tab)

    def emulate(
        self,
        *,
        device: str | None = None,
        viewport: str | None = None,
        orientation: str | None = None,
        scale: str | None = None,
        touch: str | None = None,
        user_agent: str | None = None,
        locale: str | None = None,
        timezone: str | None = None,
        geolocation: str | None = None,
        color_scheme: str | None = None,
        reduced_motion: str | None = None,
        contrast: str | None = None,
        forced_colors: str | None = None,
        media: str | None = None,
        network: str | None = None,
        cpu: str | None = None,
        reset: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Emulated]:
        """Change what all your tabs emulate, and show it. Each setting lasts until it is given as off.

        device: A phone or tablet with its screen, touch and user agent, such as iphone-15, ipad-mini or
            pixel-7.
        viewport: desktop (1440x900), tablet (834x1112), mobile (390x844), or WIDTHxHEIGHT.
        orientation: portrait or landscape, for the device or viewport.
        scale: Device pixels for each CSS pixel.
        touch: on, for a touch screen.
        user_agent: The whole text.
        locale: Such as nb-NO.
        timezone: Such as Europe/Oslo.
        geolocation: LATITUDE,LONGITUDE. A page also needs the permission.
        color_scheme: light or dark.
        reduced_motion: reduce or no-preference.
        contrast: more, less, custom or no-preference.
        forced_colors: active or none.
        media: screen or print.
        network: offline, slow-3g, fast-3g, slow-4g, fast-4g, or LATENCY_MS,DOWN_KBPS,UP_KBPS.
        cpu: How many times slower, from 1 to 20.
        reset: First take every setting back.
        """
        return self.call(
            "emulate",
            device=device,
            viewport=viewport,
            orientation=orientation,
            scale=scale,
            touch=touch,
            user_agent=user_agent,
            locale=locale,
            timezone=timezone,
            geolocation=geolocation,
            color_scheme=color_scheme,
            reduced_motion=reduced_motion,
            contrast=contrast,
            forced_colors=forced_colors,
            media=media,
            network=network,
            cpu=cpu,
            reset=reset,
            timeout=timeout,
            tab=tab,
        )

    def permissions(
        self,
        decision: Literal["grant", "deny", "reset"] | None = None,
        names: str | Sequence[str] | None = None,
        *,
        origin: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PermissionList]:
        """Decide an origin's permissions, and list them. They hold for the whole profile, which is then yours
        alone.

        decision: reset takes all of them back.
        names: Such as geolocation, notifications, camera, microphone or clipboard-read.
        origin: The default is the current tab's.
        """
        return self.call(
            "permissions",
            decision=decision,
            names=as_list(names),
            origin=origin,
            timeout=timeout,
            tab=tab,
        )

    def clock(
        self,
        time: str | None = None,
        *,
        running: bool = False,
        advance: str | None = None,
        off: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ClockState]:
        """Set the clock of your pages, or move it forward and run the timers that fall due. Alone, show it.

        time: Such as 2030-01-31T09:00Z. The clock stands still there, while timers go on.
        running: Let it run on from that time.
        advance: Such as 30s, 1h 30m or 7d.
        off: Go back to the real time.
        """
        return self.call(
            "clock",
            time=time,
            running=running,
            advance=advance,
            off=off,
            timeout=timeout,
            tab=tab,
        )

    def screenshot(
        self,
        path: StrPath | None = None,
        *,
        annotate: bool = False,
        live: bool = False,
        quality: int | None = None,
        full_page: bool = False,
        element: str | None = None,
        mask: str | Sequence[str] | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Picture]:
        """Save a picture of the viewport. A large one also gets a preview small enough for a model.

        path: A .png, .jpg or .webp file; the default is a new one in firn's screenshots folder.
        annotate: Draw each control's ref on it, and list them.
        live: Do not wait for fonts and images, or stop animations and the caret.
        quality: For a .jpg or .webp, from 0 to 100; the default is 90.
        full_page: Take the whole page.
        element: Take only this ref or locator.
        mask: Paint over this ref, or over every match of this locator.
        overwrite: Replace files that exist.
        """
        return self.call(
            "screenshot",
            path=path,
            annotate=annotate,
            live=live,
            quality=quality,
            full_page=full_page,
            element=element,
            mask=as_list(mask),
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def baseline(
        self,
        action: Literal["save", "compare"],
        path: StrPath,
        *,
        threshold: float | None = None,
        max_diff_ratio: float | None = None,
        current: StrPath | None = None,
        diff: StrPath | None = None,
        full_page: bool = False,
        element: str | None = None,
        mask: str | Sequence[str] | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.BaselineResult]:
        """Save a steady picture of the page, or compare the page with one. A difference exits 15.

        action: What to do.
        path: The baseline, a .png file.
        threshold: How far two colours may be apart and still be the same, from 0 to 1; the default is 0.1.
        max_diff_ratio: The share of pixels that may differ, from 0 to 1; the default is 0.
        current: Where the current picture goes. By default it is kept only if it differs, in firn's artifacts
            folder.
        diff: The same for the picture of the differences.
        full_page: Take the whole page.
        element: Take only this ref or locator.
        mask: Paint over this ref, or over every match of this locator.
        overwrite: Replace files that exist.
        """
        return self.call(
            "baseline",
            action=action,
            path=path,
            threshold=threshold,
            max_diff_ratio=max_diff_ratio,
            current=current,
            diff=diff,
            full_page=full_page,
            element=element,
            mask=as_list(mask),
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def pdf(
        self,
        path: StrPath | None = None,
        *,
        paper: Literal["letter", "legal", "a3", "a4", "a5"] | None = None,
        landscape: bool = False,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.FileSaved]:
        """Print the page to a PDF, backgrounds included.

        path: The default is a new file in firn's artifacts folder.
        paper: The default is the page's own @page size, or else letter.
        landscape: Turn the paper on its side.
        overwrite: Replace the file if it exists.
        """
        return self.call(
            "pdf",
            path=path,
            paper=paper,
            landscape=landscape,
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def video_start(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RecordingStarted]:
        """Begin a video of the tab.

        width: The most pixels across; the default is the viewport's.
        height: The most pixels down; the default is the viewport's.
        """
        return self.call("video-start", width=width, height=height, timeout=timeout, tab=tab)

    def video_stop(
        self,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.VideoSaved]:
        """End the tab's video, and save it as AV1 in an .mp4 file.

        path: The default is a new file in firn's artifacts folder.
        overwrite: Replace the file if it exists.
        """
        return self.call("video-stop", path=path, overwrite=overwrite, timeout=timeout, tab=tab)

    def trace_start(
        self,
        *,
        no_screenshots: bool = False,
        no_snapshots: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Tracing]:
        """Begin a trace of your commands, with the pages, console and network of all your tabs.

        no_screenshots: Leave out the film of the page.
        no_snapshots: Leave out the copies of the page before and after each command.
        """
        return self.call(
            "trace-start",
            no_screenshots=no_screenshots,
            no_snapshots=no_snapshots,
            timeout=timeout,
            tab=tab,
        )

    def trace_chunk(
        self,
        title: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ChunkStarted]:
        """Group the commands that follow under a title in the trace.

        title: The default is "chunk".
        """
        return self.call("trace-chunk", title=title, timeout=timeout, tab=tab)

    def trace_stop(
        self,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TraceSaved]:
        """End the trace, and save it as a .zip for Playwright's trace viewer.

        path: The default is a new file in firn's artifacts folder.
        overwrite: Replace the file if it exists.
        """
        return self.call("trace-stop", path=path, overwrite=overwrite, timeout=timeout, tab=tab)

    def a11y(
        self,
        *,
        in_: str | None = None,
        best_practice: bool = False,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.AuditReport]:
        """Check the page and its frames against WCAG 2.2 AA with axe-core, and list the elements that fail.

        in_: Check only this ref or locator.
        best_practice: Also apply axe's best practices.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "a11y",
            in_=in_,
            best_practice=best_practice,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def styles(
        self,
        target: str,
        *,
        property: str | None = None,
        limit: int | None = None,
        page: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.StyleReport]:
        """List the CSS rules that apply to an element, the strongest first, and mark the declarations that
        lose.

        target: A ref or locator.
        property: Only this property and its parts, with the computed value and the browser's own rules.
        limit: How many to show, up to 1000; the default is 50.
        page: Which page of that many, from 1.
        """
        return self.call(
            "styles",
            target=target,
            property=property,
            limit=limit,
            page=page,
            timeout=timeout,
            tab=tab,
        )

    def lighthouse(
        self,
        folder: StrPath | None = None,
        *,
        mode: Literal["navigation", "snapshot"] | None = None,
        device: Literal["desktop", "mobile"] | None = None,
        category: str | Sequence[str] | None = None,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.LighthouseReport]:
        """Run Lighthouse on the tab, with its login, and list the scores and the audits that fail. It needs
        Node.

        folder: Where report.json and report.html go; the default is a new folder in firn's artifacts folder.
        mode: navigation, the default, loads the page again. snapshot takes it as it is.
        device: The default is desktop.
        category: performance, accessibility, best-practices, seo or agentic-browsing. The default is the
            first four.
        overwrite: Replace the reports if they exist.
        """
        return self.call(
            "lighthouse",
            folder=folder,
            mode=mode,
            device=device,
            category=as_list(category),
            overwrite=overwrite,
            timeout=timeout,
            tab=tab,
        )

    def perf(
        self,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        ignore_cache: bool = False,
        detailed: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TraceReport]:
        """Load the page again under a performance trace, and report its LCP, CLS, long tasks and insights.

        path: A .json or .json.gz file for DevTools; the default is a new one in firn's artifacts folder.
        overwrite: Replace the file if it exists.
        ignore_cache: Load everything from the server.
        detailed: Also record scripts' text and selectors' cost, which three insights need. It slows the page.
        """
        return self.call(
            "perf",
            path=path,
            overwrite=overwrite,
            ignore_cache=ignore_cache,
            detailed=detailed,
            timeout=timeout,
            tab=tab,
        )

    def perf_start(
        self,
        *,
        reload: bool = False,
        ignore_cache: bool = False,
        detailed: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.RecordingStarted]:
        """Begin a performance trace of the tab, to measure what you do next. Clicks and keys give an INP.

        reload: Also load the page again.
        ignore_cache: Load everything from the server.
        detailed: Also record scripts' text and selectors' cost, which three insights need. It slows the page.
        """
        return self.call(
            "perf-start",
            reload=reload,
            ignore_cache=ignore_cache,
            detailed=detailed,
            timeout=timeout,
            tab=tab,
        )

    def perf_stop(
        self,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TraceReport]:
        """End the performance trace, save it as .json or .json.gz, and report on it.

        path: The default is a new file in firn's artifacts folder.
        overwrite: Replace the file if it exists.
        """
        return self.call("perf-stop", path=path, overwrite=overwrite, timeout=timeout, tab=tab)

    def perf_report(
        self,
        path: StrPath | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TraceReport]:
        """Report on a saved performance trace, from firn, DevTools or another tool.

        path: A file of up to 500 MB; the default is your last trace.
        """
        return self.call("perf-report", path=path, timeout=timeout, tab=tab)

    def perf_insight(
        self,
        name: str,
        path: StrPath | None = None,
        *,
        set: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.TraceReport]:
        """Explain one insight of a performance trace: the evidence, the saving, and what to do.

        name: Such as LCPBreakdown, CLSCulprits or RenderBlocking.
        path: The default is your last trace.
        set: The part of the trace, such as NAVIGATION_0; the default is the last.
        """
        return self.call("perf-insight", name=name, path=path, set=set, timeout=timeout, tab=tab)

    def heap_snapshot(
        self,
        path: StrPath | None = None,
        *,
        overwrite: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.FileSaved]:
        """Save the page's JavaScript heap as a .heapsnapshot for DevTools. Nothing in it is redacted.

        path: The default is a new file in firn's artifacts folder.
        overwrite: Replace the file if it exists.
        """
        return self.call("heap-snapshot", path=path, overwrite=overwrite, timeout=timeout, tab=tab)

    def extension_load(
        self,
        path: StrPath,
        *,
        name: str | None = None,
        watch: bool = False,
        warnings: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionState]:
        """Load an unpacked MV3 extension, and wait until its service worker has run. The profile is then
        yours alone.

        path: The folder with its manifest.json.
        name: What to call it; the default is the manifest's name.
        watch: Reload it whenever its files change.
        warnings: Also list the browser's warnings about its manifest.
        """
        return self.call(
            "extension load",
            path=path,
            name=name,
            watch=watch,
            warnings=warnings,
            timeout=timeout,
            tab=tab,
        )

    def extension_list(
        self,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionList]:
        """List your extensions: name, version, id, worker and folder."""
        return self.call("extension list", timeout=timeout, tab=tab)

    def extension_reload(
        self,
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionState]:
        """Load an extension's files anew. Its id, stored data and breakpoints stay.

        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension reload", name=name, timeout=timeout, tab=tab)

    def extension_unload(
        self,
        name: str | None = None,
        *,
        erase: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionUnloaded]:
        """Turn an extension off. Its stored data stays for the next load.

        name: Its name, id or folder's name; needed only if several are loaded.
        erase: Erase its stored data too.
        """
        return self.call("extension unload", name=name, erase=erase, timeout=timeout, tab=tab)

    def extension_open(
        self,
        page: str,
        name: str | None = None,
        *,
        here: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Navigated]:
        """Open a page of an extension in a new tab.

        page: Its path, or popup, options or side-panel.
        name: Its name, id or folder's name; needed only if several are loaded.
        here: In the current tab.
        """
        return self.call("extension open", page=page, name=name, here=here, timeout=timeout, tab=tab)

    def extension_action(
        self,
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ActionClicked]:
        """Click an extension's toolbar button over the current tab. Its popup or side panel becomes the
        current tab.

        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension action", name=name, timeout=timeout, tab=tab)

    def extension_panel(
        self,
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ActionClicked]:
        """Open an extension's real side panel beside the current tab. It becomes the current tab.

        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension panel", name=name, timeout=timeout, tab=tab)

    def extension_command(
        self,
        command: str,
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ActionClicked]:
        """Press the shortcut of one of an extension's commands in the current tab. Without a shortcut it is
        imitated.

        command: Its name in the manifest.
        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension command", command=command, name=name, timeout=timeout, tab=tab)

    def extension_menu(
        self,
        item: str,
        name: str | None = None,
        *,
        link: str | None = None,
        source: str | None = None,
        selection: str | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ActionClicked]:
        """Imitate a click on one of an extension's context-menu items, in the current tab.

        item: The item's id.
        name: Its name, id or folder's name; needed only if several are loaded.
        link: The URL of the link that was clicked on.
        source: The URL of the picture or video that was clicked on.
        selection: The selected text; the default is the page's.
        """
        return self.call(
            "extension menu",
            item=item,
            name=name,
            link=link,
            source=source,
            selection=selection,
            timeout=timeout,
            tab=tab,
        )

    def extension_permissions(
        self,
        answer: Literal["allow", "deny"],
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.PromptsAnswered]:
        """Answer an extension's requests for optional permissions from now on, in place of the browser's
        prompt.

        answer: allow may reload the extension.
        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension permissions", answer=answer, name=name, timeout=timeout, tab=tab)

    def extension_storage(
        self,
        name: str | None = None,
        *,
        area: Literal["local", "sync", "session", "managed"] | None = None,
        key: str | None = None,
        set: Mapping[str, Any] | None = None,
        remove: str | Sequence[str] | None = None,
        clear: bool = False,
        reveal: bool = False,
        all: bool = False,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionItems]:
        """Show an extension's chrome.storage as JSON, after any changes.

        name: Its name, id or folder's name; needed only if several are loaded.
        area: The default is local.
        key: Show only this key.
        set: Store these, given as JSON such as {"count":3}.
        remove: Remove this key.
        clear: First remove every key.
        reveal: Show credentials.
        all: Print all of it, not only the first 100 KB.
        """
        return self.call(
            "extension storage",
            name=name,
            area=area,
            key=key,
            set=set,
            remove=as_list(remove),
            clear=clear,
            reveal=reveal,
            all=all,
            timeout=timeout,
            tab=tab,
        )

    def extension_worker(
        self,
        action: Literal["stop", "start"],
        name: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ExtensionState]:
        """Stop an extension's service worker, as the browser does when it idles, or start it. Its variables
        are lost.

        action: What to do.
        name: Its name, id or folder's name; needed only if several are loaded.
        """
        return self.call("extension worker", action=action, name=name, timeout=timeout, tab=tab)

    def source(
        self,
        target: str,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.ElementSource]:
        """Show the component that wrote an element, with its owners, its props and file:line, and where the
        element's listeners are. Components need a development build of React, Vue or Svelte.
        """
        return self.call("source", target=target, timeout=timeout, tab=tab)

    def pick(
        self,
        prompt: str | None = None,
        *,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.Picked]:
        """Wait while a person points at elements and writes a note on each, in the browser's window or in the
        console's live view. Gives their refs, notes, pictures and sources. Nothing is clicked.

        prompt: What to ask the person.
        """
        return self.call("pick", prompt=prompt, timeout=timeout, tab=tab)

    def debug(
        self,
        *,
        action: DebugAction,
        extension: str | None = None,
        target: str | None = None,
        run: str | None = None,
        source: str | None = None,
        line: int | None = None,
        condition: str | None = None,
        log: str | None = None,
        id: str | None = None,
        expression: str | None = None,
        frame: int | None = None,
        side_effects: bool = False,
        cursor: int | None = None,
        limit: int | None = None,
        timeout: float | None = None,
        tab: str | None = None,
    ) -> Reply[results.DebugResult]:
        """Debug an extension, or without --extension your ordinary pages. Breakpoints follow source maps and
        outlast reloads.

        action: What to do. detach removes every breakpoint and lets all run.
        extension: The extension's name, id or folder's name.
        target: service-worker, a page's path or a part of its URL, or an id. The default is what is paused,
            else the worker, else the current tab.
        run: The folder of a run that is kept open, to debug in.
        source: A breakpoint's file, or the end of its path. It may be one that a source map names.
        line: A breakpoint's line, from 1.
        condition: Stop only if this is true. Needs --side-effects.
        log: Log this instead of stopping, such as 'count is {count}'.
        id: The breakpoint to remove, such as b1, or all.
        expression: What to evaluate.
        frame: The frame for paused and evaluate, from 0.
        side_effects: Allow an expression or a condition to change things.
        cursor: Only the events after this one.
        limit: How many events or scripts to show, up to 1000; the default is 50.
        """
        return self.call(
            "debug",
            action=action,
            extension=extension,
            target=target,
            run=run,
            source=source,
            line=line,
            condition=condition,
            log=log,
            id=id,
            expression=expression,
            frame=frame,
            side_effects=side_effects,
            cursor=cursor,
            limit=limit,
            timeout=timeout,
            tab=tab,
        )
