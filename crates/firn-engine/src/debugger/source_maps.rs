//! From places in bundled scripts to places in their sources.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_chromium::events::ScriptParsed;
use firn_chromium::{Session, cdp};
use firn_protocol::debugging::SourceLocation;
use sourcemap::DecodedMap;
use url::Url;

use super::sessions::attachment_of;
use super::{coverage, debuggers, file_in};
use crate::logs;
use crate::logs::{Message, Side};
use crate::page::{Tab, TargetSession};

/// A page that hangs, or a server that does not answer, must not keep a listing from being shown.
const PATIENCE: Duration = Duration::from_secs(3);
const LARGEST_FILE: usize = 50_000_000;

/// By script id or by URL: the script's URL, its map's, and the line and column of the page at which it starts.
type Scripts = HashMap<String, (String, String, (u32, u32))>;

fn key_of(place: &SourceLocation) -> String {
    format!("{} {}", place.script_id, place.url)
}

fn copy_in(scripts: &mut Scripts, script: &ScriptParsed, wanted: &[String]) {
    for key in [
        format!("{} {}", script.script_id, script.url),
        format!(" {}", script.url),
        format!("{} ", script.script_id),
    ] {
        if wanted.contains(&key) && (!script.source_map_url.is_empty() || !scripts.contains_key(&key)) {
            scripts.insert(key, (script.url.clone(), script.source_map_url.clone(), script.start()));
        }
    }
}

/// Lists the wanted scripts that the session still has. Enables its debugger for that moment if it is off.
async fn live_scripts(part: &TargetSession, wanted: Vec<String>) -> Scripts {
    let (scripts, session) = (Rc::new(RefCell::new(Scripts::new())), &part.session);
    if let Some(parsed) = attachment_of(part).parsed().or_else(|| coverage::parsed(part)) {
        parsed.iter().for_each(|script| copy_in(&mut scripts.borrow_mut(), script, &wanted));
        return scripts.take();
    }
    let found = scripts.clone();
    let _subscription = session.on(move |script| copy_in(&mut found.borrow_mut(), &script, &wanted));
    let listed = session.call(cdp::debugger::list_scripts());
    session.send(cdp::debugger::disable());
    _ = listed.await;
    scripts.take()
}

/// Such as `src/cart.ts` for a bundler's own scheme, and otherwise the whole URL.
fn source_name(source: &str, map: Option<&Url>) -> String {
    let bundled = source.strip_prefix("webpack://").and_then(|rest| rest.split_once('/'));
    match (bundled, map.and_then(|map| map.join(source).ok())) {
        (Some((_, path)), _) => path.trim_start_matches("./").to_owned(),
        (None, Some(url)) => url.into(),
        (None, None) => source.to_owned(),
    }
}

pub(crate) struct SourceMap {
    map: sourcemap::SourceMap,
    base: Option<Url>,
    /// The line and column of the page at which the script starts.
    start: (u32, u32),
}

impl SourceMap {
    /// Returns whether the map has the place.
    pub fn translate(&self, place: &mut SourceLocation) -> bool {
        let found = || {
            let line = place.line.checked_sub(1 + self.start.0)?;
            let column = place.column.checked_sub(1 + if line == 0 { self.start.1 } else { 0 })?;
            let token = self.map.lookup_token(line, column).filter(|token| token.get_dst_line() == line)?;
            Some((
                source_name(token.get_source()?, self.base.as_ref()),
                token.get_src_line() + 1,
                token.get_src_col() + 1,
            ))
        };
        found().map(|found| (place.url, place.line, place.column) = found).is_some()
    }

    /// Each source's name, with its text if the map has that.
    pub(super) fn contents(&self) -> impl Iterator<Item = (String, Option<&str>)> {
        self.sources().into_iter().zip(self.map.source_contents())
    }

    /// Each mapping: its line and column in the script, the index of its source, and its line there. All count from 0.
    pub(super) fn mappings(&self) -> impl Iterator<Item = ((u32, u32), usize, u32)> {
        self.map
            .tokens()
            .filter(|token| token.has_source())
            .map(|token| (token.get_dst(), token.get_src_id() as usize, token.get_src_line()))
    }

    pub fn sources(&self) -> Vec<String> {
        self.map.sources().map(|source| source_name(source, self.base.as_ref())).collect()
    }

    /// The protocol's line and column for the first code at or after a line of a source.
    pub fn generated(&self, is_source: impl Fn(&str) -> bool, line: u32) -> Option<(u32, u32)> {
        let fitting: Vec<_> = self.sources().iter().map(|source| is_source(source)).collect();
        let after = self.map.tokens().filter(|token| {
            fitting.get(token.get_src_id() as usize) == Some(&true) && token.get_src_line() + 1 >= line
        });
        let (line, column) = after.min_by_key(|token| (token.get_src(), token.get_dst()))?.get_dst();
        Some((line + self.start.0, column + if line == 0 { self.start.1 } else { 0 }))
    }
}

/// Source-maps the first `depth` frames of each message's stack, where their scripts' maps can be loaded.
pub async fn map_sources(tab: &Tab, messages: &mut [&mut Message], depth: usize) {
    let mut by_session = BTreeMap::<String, (Session, Vec<(bool, &mut SourceLocation)>)>::new();
    for message in messages {
        let is_current = message.page >= tab.page_number();
        let (_, places) = by_session
            .entry(message.session.id().to_owned())
            .or_insert((message.session.clone(), Vec::new()));
        places.extend(
            message
                .stack
                .iter_mut()
                .take(depth)
                .filter(|place| place.column > 0)
                .map(|place| (is_current, place)),
        );
    }
    if tab.dialog().is_none() {
        let mapping = async {
            for (session, places) in by_session.into_values().filter(|(_, places)| !places.is_empty()) {
                map_places(tab, &session, places).await;
            }
        };
        _ = tokio::time::timeout(PATIENCE, mapping).await;
    }
}

async fn map_places(tab: &Tab, session: &Session, places: Vec<(bool, &mut SourceLocation)>) {
    let mut scripts = match tab.part(session).filter(|_| !tab.state().asleep) {
        Some(part) => live_scripts(&part, places.iter().map(|(_, place)| key_of(place)).collect()).await,
        None => Scripts::new(),
    };
    let mut by_script = BTreeMap::<String, Vec<&mut SourceLocation>>::new();
    // A script that is gone with its page may since have been rebuilt, and then its map would mislead.
    for (_, place) in
        places.into_iter().filter(|(is_current, place)| *is_current || scripts.contains_key(&key_of(place)))
    {
        by_script.entry(key_of(place)).or_default().push(place);
    }
    for (key, places) in by_script {
        let script = match scripts.remove(&key) {
            Some(script) => Some(script),
            None => collected_script(tab, &places[0].url).await,
        };
        let Some((url, map_url, start)) = script else { continue };
        if let Some(map) = load_map(tab, &url, &map_url, start).await {
            places.into_iter().for_each(|place| _ = map.translate(place));
        }
    }
}

/// Where a place in a script is written.
pub(crate) enum Origin {
    Mapped(SourceLocation),
    /// The script has no source map, so this is the script's own place.
    InScript(SourceLocation),
    Unknown,
}

/// Each place names its script by id or by URL. Unlike `map_sources`, this leaves no place of compiled code standing.
pub(crate) async fn origins_of(tab: &Tab, session: &Session, places: Vec<SourceLocation>) -> Vec<Origin> {
    let scripts = match tab.part(session).filter(|_| !places.is_empty()) {
        Some(part) => live_scripts(&part, places.iter().map(key_of).collect()).await,
        None => Scripts::new(),
    };
    let (mut maps, mut origins) = (HashMap::new(), Vec::new());
    for mut place in places {
        let key = key_of(&place);
        let script = match scripts.get(&key) {
            Some(script) => Some(script.clone()),
            None => collected_script(tab, &place.url).await,
        };
        origins.push(match script.filter(|(url, ..)| !url.is_empty()) {
            None => Origin::Unknown,
            Some((url, map_url, _)) if map_url.is_empty() => {
                Origin::InScript(SourceLocation { url, ..place })
            }
            Some((url, map_url, start)) => {
                if !maps.contains_key(&key) {
                    let loading = tokio::time::timeout(PATIENCE, load_map(tab, &url, &map_url, start));
                    maps.insert(key.clone(), loading.await.ok().flatten());
                }
                let is_mapped = maps[&key].as_ref().is_some_and(|map| map.translate(&mut place));
                if is_mapped { Origin::Mapped(place) } else { Origin::Unknown }
            }
        });
    }
    origins
}

pub(crate) async fn load_map(tab: &Tab, url: &str, map_url: &str, start: (u32, u32)) -> Option<SourceMap> {
    let script_url = Url::parse(url).ok();
    let (bytes, base) = match map_url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        _ if map_url.is_empty() => return None,
        Some((_, data)) => (BASE64_STANDARD.decode(data).ok()?, script_url),
        None => {
            let map_url = Url::options().base_url(script_url.as_ref()).parse(map_url).ok()?;
            (load(tab, &map_url).await?, Some(map_url))
        }
    };
    let map = match sourcemap::decode_slice(&bytes).ok()? {
        DecodedMap::Regular(map) => map,
        DecodedMap::Index(index) => index.flatten().ok()?,
        DecodedMap::Hermes(_) => return None,
    };
    Some(SourceMap { map, base, start })
}

/// Finds the source map URL in the network log, for a script that was garbage-collected or whose worker ended.
async fn collected_script(tab: &Tab, url: &str) -> Option<(String, String, (u32, u32))> {
    let request = logs::logs_of(tab)
        .requests
        .iter()
        .rfind(|request| request.url == url && request.kind != "document")
        .cloned()?;
    let source = logs::content(tab, &request, Side::Response).await?.ok()?;
    let found = sourcemap::locate_sourcemap_reference_slice(&source).ok().flatten();
    let map_url =
        request.header(Side::Response, "sourcemap").or(found.as_ref().map(|found| found.get_url()))?;
    Some((url.to_owned(), map_url.to_owned(), (0, 0)))
}

/// Loads a URL as DevTools does: with the page's cookies, and unseen by the page.
async fn load(tab: &Tab, url: &Url) -> Option<Vec<u8>> {
    let debuggers = debuggers(tab);
    if let Some(folder) =
        debuggers.iter().filter(|one| one.covers(url.as_str())).find_map(|one| one.folder.as_ref())
    {
        return firn_os::files::read_bounded(&file_in(folder, url), LARGEST_FILE as u64).ok();
    }
    let reply = tab.session.call(cdp::network::load(&tab.target_id, url.as_str())).await.ok()?;
    let mut bytes = Vec::new();
    let keep = |piece: &[u8]| {
        bytes.extend_from_slice(piece);
        if bytes.len() > LARGEST_FILE { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    };
    tab.session.read_stream(&reply.resource.stream?, keep).await.ok()?;
    Some(bytes)
}
