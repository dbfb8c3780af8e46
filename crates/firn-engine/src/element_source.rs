//! From an element to the code behind it: its component by what a framework has left on it, and its listeners.

use std::path::Path;

use firn_chromium::cdp::debugger::Location;
use firn_chromium::cdp::runtime::RemoteObject;
use firn_chromium::{Session, cdp};
use firn_core::address::is_local;
use firn_core::caller::Caller;
use firn_core::target::Target;
use firn_core::text::{decode_lossy, shorten};
use firn_core::{Progress, Result, redact};
use firn_os::{files, path_policy};
use firn_protocol::commands::{Component, ElementSource, FilePlace, ListenerSource};
use firn_protocol::debugging::SourceLocation;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::debugger::{Origin, origins_of};
use crate::locators;
use crate::locators::Element;
use crate::page::{ElementSummary, Tab};

const DESCRIBE: &str = include_str!(concat!(env!("OUT_DIR"), "/components.js"));
/// The element, and what its events reach, from the inside out.
const EVENT_PATH: &str = "function () { const path = []; \
    for (let node = this; node && path.length < 40; node = node.assignedSlot ?? node.parentNode ?? node.host) path.push(node); return path }";
const GROUP: &str = "firn-source";
const MOST_ITEMS: usize = 10;
/// The page decides what its script answers.
const LONGEST_ANSWER: usize = 50_000;
const LONGEST_NAME: usize = 300;
const LARGEST_SOURCE: u64 = 5_000_000;

/// What `page/components/` finds.
#[derive(Default, Deserialize)]
struct Found {
    framework: Option<String>,
    place: Option<Place>,
    components: Vec<FoundComponent>,
    handlers: Vec<Handler>,
    unknown: Vec<String>,
}

#[derive(Deserialize)]
struct FoundComponent {
    name: String,
    place: Option<Place>,
    props: Option<Value>,
}

#[derive(Deserialize)]
struct Handler {
    event: String,
    place: Place,
    ancestor: Option<String>,
}

/// A place in a source file, in a script by its URL, or counted from the start of a function. See `page/components/`.
#[derive(Clone, Default, Deserialize)]
struct Place {
    file: Option<String>,
    url: Option<String>,
    function: Option<usize>,
    line: Option<u32>,
    column: Option<u32>,
    /// The tag that must begin at that place in the file.
    opens: Option<String>,
    #[serde(skip)]
    script_id: Option<String>,
    /// It counts in the page as it was served, whose lines a template or a dev server may have moved.
    #[serde(skip)]
    is_in_html: bool,
}

impl Place {
    fn in_script(&self) -> Option<SourceLocation> {
        let (url, script_id) =
            (self.url.clone().unwrap_or_default(), self.script_id.clone().unwrap_or_default());
        (!url.is_empty() || !script_id.is_empty()).then_some(())?;
        Some(SourceLocation {
            url,
            script_id,
            line: self.line?,
            column: self.column?,
            function: String::new(),
        })
    }

    /// Makes a place that counts from a function's start one in that function's script.
    fn count_from(&mut self, start: Option<Location>) {
        let (lines, column) = (self.line.take().unwrap_or_default(), self.column.take().unwrap_or_default());
        let Some(start) = start else { return };
        self.line = Some(start.line_number.saturating_add(lines).saturating_add(1));
        self.column = Some(column.saturating_add(1 + if lines == 0 { start.column_number } else { 0 }));
        self.script_id = Some(start.script_id);
    }
}

fn is_script_file(url: &str) -> bool {
    url.split(['?', '#']).next().is_some_and(|path| path.ends_with(".js") || path.ends_with(".mjs"))
}

/// A file as its project names it. A development server's URLs are paths from the project's folder.
fn file_name(source: &str, folder: &Path) -> String {
    let path = match source.parse::<Url>() {
        Ok(url) if url.scheme() == "file" || is_local(&url) => {
            let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
            let is_whole = url.scheme() == "file" || Path::new(&*path).starts_with(files::real(folder));
            path.strip_prefix("/@fs")
                .unwrap_or(if is_whole || path == "/" { &path } else { &path[1..] })
                .to_owned()
        }
        _ => source.to_owned(),
    };
    let shown = files::shown_from(folder, path.as_ref());
    // A linked package may lie anywhere.
    let shown = shown.rfind("node_modules/").map_or(&*shown, |start| &shown[start..]);
    shorten(&redact::text(shown), LONGEST_NAME).into_owned()
}

fn opens_at(caller: &Caller, file: &str, (line, column): (u32, Option<u32>), tag: &str) -> bool {
    let bytes =
        path_policy::file(caller, file.as_ref()).and_then(|path| files::read_bounded(&path, LARGEST_SOURCE));
    bytes.is_ok_and(|bytes| {
        decode_lossy(&bytes).lines().nth(line.saturating_sub(1) as usize).is_some_and(|text| {
            let mut starts = text
                .match_indices(&format!("<{tag}"))
                .map(|(at, _)| text[..at].encode_utf16().count() + 1)
                .collect::<Vec<_>>()
                .into_iter();
            starts.any(|start| column.is_none_or(|column| column as usize == start))
        })
    })
}

struct Inquiry<'a> {
    tab: &'a Tab,
    session: &'a Session,
    caller: &'a Caller,
    progress: &'a Progress,
}

impl Inquiry<'_> {
    /// The items of the array that the function makes of the object. None if it throws.
    async fn derive(&self, object: &str, function: &str) -> Result<Vec<RemoteObject>> {
        let made =
            self.tab.call(self.session, cdp::runtime::derive(object, function, GROUP), self.progress).await?;
        match made.into_result() {
            Ok(array) => Ok(self
                .tab
                .call(self.session, cdp::runtime::own_properties(&array), self.progress)
                .await?
                .items()),
            Err(_) => Ok(Vec::new()),
        }
    }

    /// A bound function has the place of the one that it calls.
    async fn start_of(&self, mut function: RemoteObject) -> Result<Option<Location>> {
        loop {
            let properties =
                self.tab.call(self.session, cdp::runtime::own_properties(&function), self.progress).await?;
            match properties.bound_function() {
                Some(target) => function = target.clone(),
                None => return Ok(properties.function_location()),
            }
        }
    }

    async fn components(&self, object: &str) -> Result<Found> {
        let items = self.derive(object, DESCRIBE).await?;
        let json = items.first().and_then(RemoteObject::as_str).filter(|json| json.len() < LONGEST_ANSWER);
        let Some(mut found) = json.and_then(|json| firn_chromium::parse_json::<Found>(json).ok()) else {
            return Ok(Found {
                unknown: vec!["the page did not let its components be read".into()],
                ..Found::default()
            });
        };
        found.components.truncate(MOST_ITEMS);
        found.handlers.truncate(MOST_ITEMS);
        for place in found.places() {
            let Some(index) = place.function else { continue };
            place.count_from(match items[1..].get(index) {
                Some(function) => self.start_of(function.clone()).await?,
                None => None,
            });
        }
        Ok(found)
    }

    /// The element's own listeners. If it has none and `looks_outward`, those of the nearest ancestor that has any.
    async fn listeners(&self, object: &str, looks_outward: bool) -> Result<Vec<Handler>> {
        let path = self.derive(object, EVENT_PATH).await?;
        for (depth, node) in path.iter().enumerate().take(if looks_outward { usize::MAX } else { 1 }) {
            let asking = cdp::dom::own_listeners(node.object_id.as_deref().unwrap_or_default());
            let listeners = self.tab.call(self.session, asking, self.progress).await?.listeners;
            let tag = node.summary().trim_start_matches('#').split(['#', '.']).next().map(str::to_owned);
            let handler = |listener: &cdp::dom::Listener| Handler {
                event: listener.r#type.clone(),
                place: Place {
                    script_id: Some(listener.script_id.clone()),
                    line: u32::try_from(listener.line_number).ok().map(|line| line + 1),
                    column: u32::try_from(listener.column_number).ok().map(|column| column + 1),
                    ..Place::default()
                },
                ancestor: tag.clone().filter(|_| depth > 0),
            };
            if !listeners.is_empty() {
                return Ok(listeners.iter().take(MOST_ITEMS).map(handler).collect());
            }
        }
        Ok(Vec::new())
    }

    /// Turns each place into one in a source file, with no more of it than is sure.
    async fn map_places(&self, found: &mut Found) {
        let in_scripts = Vec::from_iter(found.places().filter_map(|place| place.in_script()));
        let mut origins = origins_of(self.tab, self.session, in_scripts).await.into_iter();
        for place in found.places() {
            let in_file = |SourceLocation { url, line, column, .. }| Place {
                file: Some(url),
                line: Some(line),
                column: Some(column),
                ..Place::default()
            };
            *place = match place.in_script().and_then(|_| origins.next()) {
                Some(Origin::Mapped(origin)) => in_file(origin),
                Some(Origin::InScript(origin)) if place.file.is_none() => {
                    Place { is_in_html: !is_script_file(&origin.url), ..in_file(origin) }
                }
                Some(_) => Place { file: place.file.take(), ..Place::default() },
                None => std::mem::take(place),
            };
            place.file = place.file.take().map(|file| match place.is_in_html {
                true => shorten(&redact::text(&file), LONGEST_NAME).into_owned(),
                false => file_name(&file, &self.caller.folder),
            });
            if let Place { file: Some(file), line: Some(line), column, opens: Some(tag), .. } = place
                && !opens_at(self.caller, file, (*line, *column), tag)
            {
                (place.line, place.column) = (None, None);
            }
        }
    }
}

impl Found {
    fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let of_components = self.components.iter_mut().filter_map(|component| component.place.as_mut());
        self.place
            .iter_mut()
            .chain(of_components)
            .chain(self.handlers.iter_mut().map(|handler| &mut handler.place))
    }

    fn into_source(self, element: String) -> ElementSource {
        let Self { framework, place, mut components, handlers, mut unknown } = self;
        let shown = |place: Option<Place>| {
            place.and_then(|Place { file, line, column, .. }| Some(FilePlace { file: file?, line, column }))
        };
        let (was_found, place) = (place.is_some(), shown(place));
        if unknown.is_empty() && framework.is_none() {
            unknown.push("its component, as no development build of React, Vue or Svelte has made it".into());
        } else if unknown.is_empty() && was_found && place.as_ref().is_none_or(|place| place.line.is_none()) {
            unknown.push("its line, which neither a source map nor the file in this folder confirms".into());
        }
        if handlers.iter().any(|handler| handler.place.is_in_html) {
            unknown.push(
                "the file of an inline listener, whose place counts in the HTML as it was served".into(),
            );
        }
        let asked = handlers.len();
        let listener = |Handler { event, place, ancestor }| {
            Some(ListenerSource { event, place: shown(Some(place))?, ancestor })
        };
        let mut listeners = Vec::from_iter(handlers.into_iter().filter_map(listener));
        if listeners.is_empty() && asked > 0 {
            unknown.push(
                "the place of its listeners, whose scripts have no address or no readable source map".into(),
            );
        }
        // A library's listener only passes the event on to the app's.
        let is_own = |listener: &ListenerSource| !listener.place.file.contains("node_modules/");
        if framework.is_some() || listeners.iter().any(is_own) {
            listeners.retain(is_own);
        }
        listeners.dedup();
        let props = components.first_mut().and_then(|own| own.props.take()).map(|props| redact::data(&props));
        let mut components =
            components.into_iter().map(|one| Component { name: one.name, used_at: shown(one.place) });
        ElementSource {
            element,
            framework,
            place,
            component: components.next(),
            owners: components.collect(),
            props,
            listeners,
            unknown,
        }
    }
}

pub(crate) async fn source_of_element(
    tab: &Tab,
    element: &Element,
    label: String,
    caller: &Caller,
    progress: &Progress,
) -> Result<ElementSource> {
    let inquiry = Inquiry { tab, session: &element.document.session, caller, progress };
    let asking = async {
        let object = locators::page_object_of(tab, element, GROUP, progress).await?;
        let mut found = inquiry.components(&object).await?;
        let looks_outward = found.framework.is_none() && found.handlers.is_empty();
        found.handlers.extend(inquiry.listeners(&object, looks_outward).await?);
        inquiry.map_places(&mut found).await;
        Ok(found.into_source(label))
    };
    let outcome = asking.await;
    inquiry.session.send(cdp::runtime::release(GROUP));
    outcome
}

pub async fn source_of(
    tab: &Tab,
    target: &Target,
    caller: &Caller,
    progress: &Progress,
) -> Result<ElementSource> {
    #[derive(Deserialize)]
    struct Inspected {
        target: ElementSummary,
    }
    let (element, Inspected { target }) = locators::ask_about(tab, target, "inspect", progress).await?;
    source_of_element(tab, &element, tab.with_ref(&element.document, &target), caller, progress).await
}
