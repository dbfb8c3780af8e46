//! From places in bundled scripts to places in their sources.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_cdp::Session;
use serde_json::json;
use sourcemap::DecodedMap;
use url::Url;

use super::{Message, Place};
use crate::Tab;
use crate::streams::read_stream;

/// A page that hangs, or a server that does not answer, must not keep a listing from being shown.
const PATIENCE: Duration = Duration::from_secs(3);
const LARGEST_FILE: usize = 50_000_000;

/// By script id or by URL: the script's URL, its map's, and the line and column of the page at which it starts.
type Scripts = HashMap<String, (String, String, (u32, u32))>;

fn key_of(place: &Place) -> String {
    format!("{} {}", place.script_id, place.url)
}

/// Lists the wanted scripts that the session still has. The debugger is on only for that moment.
async fn live_scripts(session: &Session, wanted: Vec<String>) -> Scripts {
    let scripts = Rc::new(RefCell::new(Scripts::new()));
    let found = scripts.clone();
    let _tap = session.on("Debugger.scriptParsed", move |script| {
        let text = |name: &str| script[name].as_str().unwrap_or_default().to_owned();
        let number = |name: &str| script[name].as_u64().unwrap_or_default() as u32;
        let start = if script["hasSourceURL"] == true {
            (0, 0)
        } else {
            (number("startLine"), number("startColumn"))
        };
        for key in [format!("{} {}", text("scriptId"), text("url")), format!(" {}", text("url"))] {
            if wanted.contains(&key)
                && (!text("sourceMapURL").is_empty() || !found.borrow().contains_key(&key))
            {
                found.borrow_mut().insert(key, (text("url"), text("sourceMapURL"), start));
            }
        }
    });
    let listed = session.call("Debugger.enable", json!({"maxScriptsCacheSize": 0}));
    session.send("Debugger.disable", json!({}));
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

fn translate(place: &mut Place, map: &DecodedMap, base: Option<&Url>, start: (u32, u32)) -> Option<()> {
    let line = place.line.checked_sub(1 + start.0)?;
    let column = place.column.checked_sub(1 + if line == 0 { start.1 } else { 0 })?;
    let token = map
        .lookup_token(line, column)
        .filter(|token| token.get_dst_line() == line || matches!(map, DecodedMap::Index(_)))?;
    place.url = source_name(token.get_source()?, base);
    (place.line, place.column) = (token.get_src_line() + 1, token.get_src_col() + 1);
    Some(())
}

impl Tab {
    /// Maps the first `depth` places of each message's stack, where their scripts name a map that can be had.
    pub async fn map_sources(&self, messages: &mut [&mut Message], depth: usize) {
        let mut by_session = BTreeMap::<String, (Session, Vec<(bool, &mut Place)>)>::new();
        for message in messages {
            let is_current = message.page >= self.page_number();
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
        if self.dialog().is_none() {
            let mapping = async {
                for (session, places) in by_session.into_values().filter(|(_, places)| !places.is_empty()) {
                    self.map_places(&session, places).await;
                }
            };
            _ = tokio::time::timeout(PATIENCE, mapping).await;
        }
    }

    async fn map_places(&self, session: &Session, places: Vec<(bool, &mut Place)>) {
        let mut scripts =
            live_scripts(session, places.iter().map(|(_, place)| key_of(place)).collect()).await;
        let mut by_script = BTreeMap::<String, Vec<&mut Place>>::new();
        // A script that is gone with its page may since have been rebuilt, and then its map would mislead.
        for (_, place) in places
            .into_iter()
            .filter(|(is_current, place)| *is_current || scripts.contains_key(&key_of(place)))
        {
            by_script.entry(key_of(place)).or_default().push(place);
        }
        for (key, places) in by_script {
            let script = match scripts.remove(&key) {
                Some(script) => Some(script),
                None => self.collected_script(&places[0].url).await,
            };
            let Some((url, map_url, start)) = script.filter(|(_, map_url, _)| !map_url.is_empty()) else {
                continue;
            };
            let script_url = Url::parse(&url).ok();
            let (bytes, base) =
                match map_url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
                    Some((_, data)) => (BASE64_STANDARD.decode(data).ok(), script_url),
                    None => {
                        let Ok(map_url) = Url::options().base_url(script_url.as_ref()).parse(&map_url) else {
                            continue;
                        };
                        (self.load(map_url.as_str()).await, Some(map_url))
                    }
                };
            if let Some(map) = bytes.and_then(|bytes| sourcemap::decode_slice(&bytes).ok()) {
                places.into_iter().for_each(|place| _ = translate(place, &map, base.as_ref(), start));
            }
        }
    }

    /// For a script that has run and been forgotten, or whose worker has ended.
    async fn collected_script(&self, url: &str) -> Option<(String, String, (u32, u32))> {
        let request = self
            .records()
            .requests
            .iter()
            .rfind(|request| request.url == url && request.kind != "document")
            .cloned()?;
        let source = self.content(&request, super::Side::Response).await?.ok()?;
        let found = sourcemap::locate_sourcemap_reference_slice(&source).ok().flatten();
        let map_url = request
            .header(super::Side::Response, "sourcemap")
            .or(found.as_ref().map(|found| found.get_url()))?;
        Some((url.to_owned(), map_url.to_owned(), (0, 0)))
    }

    /// As DevTools does: with the page's cookies, and unseen by it.
    async fn load(&self, url: &str) -> Option<Vec<u8>> {
        let params = json!({"frameId": self.target_id, "url": url, "options": {"disableCache": false, "includeCredentials": true}});
        let reply = self.session.call("Network.loadNetworkResource", params).await.ok()?;
        let mut bytes = Vec::new();
        let keep = |piece: &[u8]| {
            bytes.extend_from_slice(piece);
            if bytes.len() > LARGEST_FILE { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
        };
        read_stream(&self.session, reply["resource"].get("stream")?, keep).await.ok()?;
        Some(bytes)
    }
}
