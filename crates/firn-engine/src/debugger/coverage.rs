//! Which source files a check's pages have loaded, and which of them ran more than their top level.
//!
//! The browser's counts end with their document. So they are trusted only for the last document of the first tab, and
//! every other script is taken to have run in full.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_chromium::cdp::debugger::ScriptSource;
use firn_chromium::cdp::profiler::ScriptCoverage;
use firn_chromium::events::ScriptParsed;
use firn_chromium::{Pending, Session, cdp};
use firn_core::address::is_local;
use firn_core::text::{hash_without_imports, source_hash};
use firn_protocol::lease::{Coverage, SourceCoverage};
use tokio::time::timeout;
use url::Url;

use super::source_maps::{SourceMap, load_map};
use super::{short_name, side_effects};
use crate::page::{Tab, TabSet, TargetSession};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MOST_SCRIPTS: usize = 20_000;
/// A bundle whose lines are this long on average is minified. A minifier moves code out of its functions.
const MINIFIED_LINE: usize = 500;
/// The compilers of these make functions that map to nothing, as for a template without expressions.
const COMPONENT_FILES: [&str; 2] = [".vue", ".svelte"];
/// Where the code begins that Vite adds to such a file. Its callbacks run whenever any file is saved.
const HOT_RELOADING: &str = "import.meta.hot.";

struct LoadedScript {
    about: ScriptParsed,
    tab: Weak<Tab>,
    session: String,
    page: u64,
    /// Asked for at once, since it ends with its document.
    source: Pending<ScriptSource>,
}

#[derive(Default)]
struct Recording {
    is_on: Cell<bool>,
    /// The tab whose own session counts what runs.
    counted: RefCell<Option<Rc<Tab>>>,
    scripts: RefCell<Vec<LoadedScript>>,
    packages: RefCell<BTreeSet<String>>,
}

/// The scripts that a session has reported. `None` unless its coverage is recorded.
#[derive(Default)]
struct Parsed(RefCell<Option<Vec<ScriptParsed>>>);

/// Records the coverage of the tabs that the set gets from now on.
pub fn record_coverage(tabs: &TabSet) {
    tabs.slots.get::<Recording>().is_on.set(true);
}

pub(super) fn is_recording(tabs: &TabSet) -> bool {
    tabs.slots.get::<Recording>().is_on.get()
}

pub(super) fn parsed(part: &TargetSession) -> Option<Vec<ScriptParsed>> {
    part.slots.get::<Parsed>().0.borrow().clone()
}

pub(super) fn begin(tab: &Rc<Tab>, part: &TargetSession) {
    let Some(owner) = tab.owner().filter(|owner| is_recording(owner)) else { return };
    let mut parsed = part.slots.get::<Parsed>().0.borrow_mut();
    if parsed.is_some() {
        return;
    }
    *parsed = Some(Vec::new());
    part.session.send(cdp::debugger::enable());
    part.session.send(cdp::debugger::skip_all_pauses());
    let mut counted = owner.slots.get::<Recording>().counted.borrow_mut();
    if counted.is_none() && part.session.id() == tab.session.id() {
        part.session.send(cdp::profiler::enable());
        part.session.send(cdp::profiler::start_coverage());
        *counted = Some(tab.clone());
    }
}

fn path_in_packages(url: &str) -> Option<String> {
    url.split_once("/node_modules/")?.1.split('?').next().map(str::to_owned)
}

/// A script of another site, or of a package, has none of the project's files.
fn may_be_the_project_s(url: &str) -> bool {
    let is_remote = |url: Url| matches!(url.scheme(), "http" | "https") && !is_local(&url);
    !url.is_empty() && !url.contains("/node_modules/") && !url.parse().is_ok_and(is_remote)
}

pub(super) fn on_script(tab: &Rc<Tab>, session: &Session, script: &ScriptParsed) {
    let Some((owner, part)) = tab.owner().filter(|owner| is_recording(owner)).zip(tab.part(session)) else {
        return;
    };
    let recording = owner.slots.get::<Recording>();
    recording.packages.borrow_mut().extend(path_in_packages(&script.url));
    let mut scripts = recording.scripts.borrow_mut();
    if may_be_the_project_s(&script.url) && scripts.len() < MOST_SCRIPTS {
        part.slots.get::<Parsed>().0.borrow_mut().iter_mut().for_each(|parsed| parsed.push(script.clone()));
        scripts.push(LoadedScript {
            about: script.clone(),
            tab: Rc::downgrade(tab),
            session: session.id().to_owned(),
            page: tab.page_number(),
            source: session.call(cdp::debugger::source_of(&script.script_id)),
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ran {
    Not,
    AtTopLevel,
    InFunction,
}

/// What became of each UTF-16 unit of a script. `None` if the counts do not go back to the script's start.
fn what_ran(counts: &ScriptCoverage, length: usize) -> Option<Vec<Ran>> {
    let whole = counts.functions.first()?.ranges.first()?;
    (whole.start_offset == 0 && whole.end_offset >= length && whole.count > 0).then_some(())?;
    let mut ranges = Vec::from_iter(counts.functions.iter().enumerate().flat_map(|(index, function)| {
        let if_run = if index == 0 { Ran::AtTopLevel } else { Ran::InFunction };
        function.ranges.iter().map(move |range| (range, if range.count > 0 { if_run } else { Ran::Not }))
    }));
    ranges.sort_by_key(|(range, _)| (range.start_offset, std::cmp::Reverse(range.end_offset)));
    let mut units = vec![Ran::Not; length];
    for (range, ran) in ranges {
        units.get_mut(range.start_offset..range.end_offset.min(length))?.fill(ran);
    }
    Some(units)
}

/// The offset of each line's start, with the text's length last.
fn line_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    for line in text.split_inclusive('\n') {
        starts.push(starts[starts.len() - 1] + line.encode_utf16().count());
    }
    starts
}

fn sources_of(
    url: &str,
    text: &str,
    map: Option<&SourceMap>,
    counts: Option<&ScriptCoverage>,
) -> Vec<SourceCoverage> {
    let starts = line_starts(text);
    let is_minified = map.is_some() && text.len() / starts.len() > MINIFIED_LINE;
    let units = counts.filter(|_| !is_minified).and_then(|counts| what_ran(counts, starts[starts.len() - 1]));
    let has_called = units.as_ref().is_none_or(|units| units.contains(&Ran::InFunction));
    let own_code = text.split(HOT_RELOADING).next().unwrap_or_default().encode_utf16().count();
    let has_called_own = units.as_ref().is_none_or(|units| units[..own_code].contains(&Ran::InFunction));
    let source = |name: String, text: Option<&str>, is_executed| SourceCoverage {
        name,
        hash: text.map(source_hash).unwrap_or_default(),
        hash_without_imports: text.map(hash_without_imports).unwrap_or_default(),
        is_executed,
        lines: BTreeMap::new(),
    };
    let Some(map) = map else {
        let has_run = |span: &[usize]| {
            units.as_ref().is_none_or(|units| units[span[0]..span[1]].iter().any(|ran| *ran != Ran::Not))
        };
        let lines = (1..).zip(starts.windows(2).map(has_run)).collect();
        return vec![SourceCoverage { lines, ..source(url.to_owned(), Some(text), has_called) }];
    };
    let mut sources = Vec::from_iter(map.contents().map(|(name, text)| {
        let is_component = COMPONENT_FILES.iter().any(|ending| name.contains(ending));
        source(name, text, units.is_none() || (is_component && has_called_own))
    }));
    for ((line, column), index, source_line) in map.mappings() {
        let at = |units: &Vec<Ran>| units.get(starts.get(line as usize)? + column as usize).copied();
        if let (Some(source), Some(ran)) =
            (sources.get_mut(index), units.as_ref().map_or(Some(Ran::InFunction), at))
        {
            source.is_executed |= ran == Ran::InFunction;
            *source.lines.entry(source_line + 1).or_default() |= ran != Ran::Not;
        }
    }
    sources
}

async fn collect(recording: &Recording, coverage: &mut Coverage) {
    let counted = recording.counted.take().filter(|tab| tab.require_usable().is_ok() && !tab.is_held());
    let taken = match &counted {
        Some(tab) => tab.session.call(cdp::profiler::take_coverage()).await.unwrap_or_default().result,
        None => Vec::new(),
    };
    let (counts, scripts) =
        (HashMap::<_, _>::from_iter(taken.iter().map(|one| (&one.script_id, one))), recording.scripts.take());
    coverage.gap = (scripts.len() == MOST_SCRIPTS).then(|| "its pages loaded too many scripts".into());
    if let Some(tab) = &counted {
        coverage.styles = side_effects::styles(tab).await.unwrap_or_default();
    }
    // A worker that is made from a function's text runs that function without a count.
    let counted = counted.filter(|_| !scripts.iter().any(|script| script.about.url.starts_with("blob:")));
    let mut taken_whole = HashSet::new();
    for LoadedScript { about, tab, session, page, source } in scripts {
        let is_counted =
            counted.as_ref().is_some_and(|tab| tab.session.id() == session && tab.page_number() == page);
        let text = source.await.ok().map(|source| source.script_source);
        // One that went with its page before its text had come is still known by its map.
        let key = (about.url.clone(), source_hash(text.as_deref().unwrap_or(&about.source_map_url)));
        if taken_whole.contains(&key) {
            continue;
        }
        taken_whole.extend((!is_counted).then_some(key));
        let map = match tab.upgrade() {
            Some(tab) => load_map(&tab, &about.url, &about.source_map_url, (0, 0)).await,
            None => None,
        };
        if map.is_none() && (text.is_none() || !about.source_map_url.is_empty()) {
            coverage.gap = Some(format!("{} or its source map could not be read", short_name(&about.url)));
        }
        let counts = counts.get(&about.script_id).copied().filter(|_| is_counted && text.is_some());
        coverage.sources.extend(sources_of(&about.url, &text.unwrap_or_default(), map.as_ref(), counts));
    }
    coverage.packages = recording.packages.take();
    coverage.packages.extend(coverage.sources.iter().filter_map(|source| path_in_packages(&source.name)));
    coverage.sources.retain(|source| !source.hash.is_empty() && may_be_the_project_s(&source.name));
}

pub async fn take_coverage(tabs: &TabSet) -> Coverage {
    let writes = tabs.ever().iter().flat_map(|tab| side_effects::writes(tab)).collect();
    let mut coverage = Coverage { writes, ..Coverage::default() };
    if timeout(TIME_LIMIT, collect(tabs.slots.get(), &mut coverage)).await.is_err() {
        coverage.gap = Some("its page did not answer".into());
    }
    coverage
}
