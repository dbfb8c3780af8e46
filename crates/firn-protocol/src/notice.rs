//! What has happened beside a command's own result. The next reply to the agent carries it.

use std::path::PathBuf;

use firn_core::Hint;
use firn_core::remote::Backend;
use firn_core::text::{around, count, quote_short};

use crate::changes::{Dialog, DownloadReport, PageLoad};
use crate::commands::Passkey;
use crate::debugging::Pause;
use crate::services::BuildError;

const NAMED_FLOWS: usize = 5;

firn_core::sentences! {
    Notice {
        /// Plain text, as from a command that runs without the daemon.
        Note { text: String } => "{text}";
        NewTab { tab: String, url: String } => "new tab {tab} {url}";
        /// `now_on` is the id and URL of the tab that has become the current one in its place.
        TabClosed { tab: String, was_borrowed: bool, now_on: Option<(String, String)> } => "{tab} {}{}",
            if *was_borrowed { "was closed or is no longer shared" } else { "closed itself" },
            around("; now on ", now_on.as_ref().map(|(tab, url)| format!("{tab} {url}")), "");
        TabCrashed { tab: String } => "{tab} had crashed and was closed";
        TabsLost { cause: String } => "{cause}";
        HandedBack { tab: String } => "a person has used {tab} and handed it back: take a new snapshot";
        /// The agent has been moved to another browser.
        StateReset { news: String } => "state_reset: {news}";
        InBrowser { backend: Backend } => "you are in {}", backend.title();
        DialogAnswered { accepted: bool, dialog: Dialog } => "{} {dialog}", if *accepted { "accepted" } else { "dismissed" };
        /// One of the browser's own prompts, which no command can answer.
        Prompt { what: String, next: Hint } => "{what}: {next}";
        Download { report: DownloadReport } => "{report}";
        Paused { pause: Pause } => "{pause}";
        /// The routes, headers and emulation under which the page has loaded.
        InEffect { summary: String } => "{summary}";
        Blocked { url: String, rule: String, others: usize } => "{url} was {rule}{}",
            around(", like ", (*others > 0).then(|| count(*others, "other request")), "");
        CodeReused { seconds_left: u64 } =>
            "this code was entered before, so a site that has accepted it once may refuse it; the next comes in {seconds_left}s";
        PasskeyMade { passkey: Passkey } => "registered the passkey {passkey}";
        PasskeyUsed { passkey: Passkey } => "the page was given the passkey {passkey}";
        PasskeysUnavailable { cause: String } => "the tab has no passkeys: {cause}";
        PasskeyUnsaved { cause: String } => "the passkey could not be saved, and ends with this tab: {cause}";
        DatabaseLeftOut { origin: String, name: String, cause: String } =>
            "the IndexedDB database {} of {origin} is left out: {cause}", quote_short(name);
        SessionStorageUnread { tab: String } => "the session storage of {tab} is left out, since a dialog or the debugger holds it";
        SessionStorageWaits { origin: String } => "the first of your tabs that opens {origin} gets its session storage";
        FormResent => "the page answers a form, which was sent again";
        NotRecorded { request: String } => "the HAR file has no answer for {request}, so that failed";
        RouteFailed { route: u32, cause: String } => "route {route} failed a request: {cause}";
        CredentialsRefused { server: String } => "{server} refused the user and password";
        TouchRemains => "tabs that had a touch screen may still match (hover: none); a new tab does not";
        BodyUnread { request: String } => "none of the body of {request} has come, as when the page does not read it";
        /// An assertion has passed without seeing how this request ends.
        StillOpen { request: String } => "{request} was still open, and may yet fail";
        StillLoading { what: String } => "{what} was still loading";
        StillGrowing => "the page was still growing when scrolling stopped";
        /// The page shows a development server's error overlay.
        BuildFailed { error: BuildError } => "{error}";
        ErrorPage { page: PageLoad } => "this is an error page: {page}";
        PartlyRead { gap: String } => "this is not all of it: {gap}";
        /// All of a PDF has come, but not all of it has text that can be read.
        PdfUnread { gap: String } => "this is not all of it: {gap}";
        /// How an extraction has ended, where the reply itself is only its rows.
        Extracted { verdict: String } => "{verdict}";
        /// The kept flows and the page's own tools, for a site that the agent has come to.
        Flows { flows: Vec<String>, page_tools: usize } => "{}", flows_line(flows, *page_tools);
        PictureCut { how: String } => "{how}";
        VideoSaved { path: PathBuf } => "saved its video as {}", path.display();
        TraceFull { megabytes: usize } =>
            "the trace reached {megabytes} MB, and lacks pictures, snapshots and bodies from there on";
        TraceOverrun { lost: u64 } => "the trace lacks {lost} messages or requests, which came too fast";
        ProfileOverrun => "the browser's trace buffer filled, so part of the trace is lost";
        OriginsUnlisted => "this browser does not list its origins, so only those that your tabs have shown were looked at; \
            name others with --origin";
        OriginBlocked { origin: String } => "the storage of {origin} is left out, as a host rule blocks it";
        DebugTargetOpened { page: String, tab: String } => "opened {page} in {tab}, which is now the current tab";
        ExtensionReloaded { name: String } => "reloaded {}, since its files changed", quote_short(name);
        ExtensionNotReloaded { name: String, cause: String } => "{} changed, and did not reload: {cause}", quote_short(name);
    }
}

impl<T: Into<String>> From<T> for Notice {
    fn from(text: T) -> Self {
        Self::Note { text: text.into() }
    }
}

fn flows_line(flows: &[String], page_tools: usize) -> String {
    let mut parts = Vec::from_iter(flows.iter().take(NAMED_FLOWS).cloned());
    parts.extend((flows.len() > NAMED_FLOWS).then(|| format!("{} more", flows.len() - NAMED_FLOWS)));
    parts.extend((page_tools > 0).then(|| format!("{} of the page's own", count(page_tools, "tool"))));
    format!("this site has flows, for firn flow run and flow list: {}", parts.join(", "))
}
