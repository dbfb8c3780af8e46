//! A tab's frames and their documents. A frame outlives its session when it changes process, and the old
//! session's end may arrive before or after the new one's start.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::Session;
use firn_chromium::events::{ContextInfo, FrameInfo};
use tokio::time::Instant;

use super::feature::Slots;
use super::refs::RefTable;

/// A requested navigation that has not begun in this time was cancelled, or was no navigation (`mailto:`).
const START_DELAY: Duration = Duration::from_millis(400);

/// One document, reached through our script's context in it.
pub(crate) struct Document {
    pub frame_id: String,
    pub session: Session,
    pub context_id: i64,
    pub unique_id: String,
    pub gone: Cell<bool>,
    pub has_inspector: Cell<bool>,

    pub refs: RefCell<RefTable>,
    pub slots: Slots,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    /// The page asked for a navigation, which should begin by this time.
    Requested(Instant),
    /// Waiting for the server of this URL. The old document is still there.
    Started(String),
    /// The new document arrived at this time, and is being parsed.
    Committed(Instant),
    /// The document was parsed at this time, and its images and frames are loading.
    Parsed(Instant),
}

#[derive(Default)]
struct Frame {
    parent: String,
    document: Option<Rc<Document>>,
    /// The unique id of the frame's main-world execution context.
    page_context: Option<String>,
    phase: Phase,
    crashed: bool,
    /// The page that the frame last committed. `None` for a new frame's initial empty document.
    page: Option<FramePage>,
}

#[derive(Clone)]
pub(crate) struct FramePage {
    pub url: String,
    pub loader_id: String,
    /// Whether the browser's error page is shown instead.
    pub failed: bool,
}

#[derive(Default)]
pub(crate) struct Frames {
    main: String,
    frames: HashMap<String, Frame>,
    /// How many documents the main frame has committed.
    pub commits: u64,
    /// How many times the main frame's URL has changed within a document.
    pub jumps: u64,
    /// How many times any frame has committed a document or changed its URL within one.
    pub moves: u64,
    /// The request that brought the main document.
    pub loader_id: String,
    /// Whether the main frame shows the browser's error page.
    pub failed: bool,
}

impl Frames {
    pub fn new(main: &str) -> Self {
        Self {
            main: main.to_owned(),
            frames: HashMap::from([(main.to_owned(), Frame::default())]),
            ..Self::default()
        }
    }

    pub fn counted_anew(self) -> Self {
        Self { main: self.main, frames: self.frames, ..Self::default() }
    }

    /// Whether the main frame has no child frames.
    pub fn is_alone(&self) -> bool {
        self.frames.len() == 1
    }

    pub fn has(&self, id: &str) -> bool {
        self.frames.contains_key(id)
    }

    pub fn is_main(&self, id: &str) -> bool {
        self.main == id
    }

    pub fn document(&self, id: &str) -> Option<Rc<Document>> {
        self.frames.get(id)?.document.clone()
    }

    pub fn main_document(&self) -> Option<Rc<Document>> {
        self.document(&self.main)
    }

    pub fn documents(&self) -> Vec<Rc<Document>> {
        self.frames.values().filter_map(|frame| frame.document.clone()).collect()
    }

    pub fn document_in(&self, session: &Session, context_id: i64) -> Option<Rc<Document>> {
        self.documents()
            .into_iter()
            .find(|one| one.context_id == context_id && one.session.id() == session.id())
    }

    pub fn parent_of(&self, document: &Document) -> Option<Rc<Document>> {
        self.document(&self.frames.get(&document.frame_id)?.parent)
    }

    pub fn children_of(&self, id: &str) -> Vec<String> {
        self.frames.iter().filter(|(_, frame)| frame.parent == id).map(|(child, _)| child.clone()).collect()
    }

    pub fn has_crashed(&self, id: &str) -> bool {
        self.frames.get(id).is_some_and(|frame| frame.crashed)
    }

    pub fn attach(&mut self, id: &str, parent: &str) {
        let frame = self.frames.entry(id.to_owned()).or_default();
        if !parent.is_empty() {
            parent.clone_into(&mut frame.parent);
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.remove_children(id);
        if let Some(document) = self.frames.remove(id).and_then(|frame| frame.document) {
            document.gone.set(true);
        }
    }

    fn remove_children(&mut self, id: &str) {
        self.children_of(id).iter().for_each(|child| self.remove(child));
    }

    pub fn commit(&mut self, id: &str, parent: &str) {
        self.moves += 1;
        self.attach(id, parent);
        self.remove_children(id);
        self.set_phase(id, Phase::Committed(Instant::now()));
    }

    pub fn set_page(&mut self, frame: &FrameInfo) {
        let failed = !frame.unreachable_url.is_empty();
        let url = if failed { &frame.unreachable_url } else { &frame.url }.clone();
        if let Some(known) = self.frames.get_mut(&frame.id).filter(|_| !url.is_empty()) {
            known.page = Some(FramePage { url, loader_id: frame.loader_id.clone(), failed });
        }
    }

    pub fn pages(&self) -> impl Iterator<Item = &FramePage> {
        self.frames.values().filter_map(|frame| frame.page.as_ref())
    }

    pub fn page(&self, id: &str) -> Option<&FramePage> {
        self.frames.get(id)?.page.as_ref()
    }

    pub fn set_page_context(&mut self, context: ContextInfo) {
        self.frames.entry(context.aux_data.frame_id).or_default().page_context = Some(context.unique_id);
    }

    pub fn page_context(&self, id: &str) -> Option<String> {
        self.frames.get(id)?.page_context.clone()
    }

    pub fn add_document(&mut self, session: &Session, context: ContextInfo) {
        let frame = self.frames.entry(context.aux_data.frame_id.clone()).or_default();
        let document = Document {
            frame_id: context.aux_data.frame_id,
            session: session.clone(),
            context_id: context.id,
            unique_id: context.unique_id,
            gone: Cell::new(false),
            has_inspector: Cell::new(false),

            refs: RefCell::default(),
            slots: Slots::default(),
        };
        frame.crashed = false;
        if let Some(former) = frame.document.replace(Rc::new(document)) {
            former.gone.set(true);
        }
    }

    pub fn end_documents(&mut self, ends: impl Fn(&Document) -> bool) {
        for frame in self.frames.values_mut() {
            if let Some(document) = frame.document.take_if(|document| ends(document)) {
                document.gone.set(true);
            }
        }
    }

    pub fn end_session(&mut self, session: &str) {
        self.end_documents(|document| document.session.id() == session);
    }

    pub fn crash_session(&mut self, session: &str) {
        for frame in self.frames.values_mut() {
            frame.crashed |= frame.document.as_ref().is_some_and(|document| document.session.id() == session);
        }
        self.end_session(session);
    }

    pub fn end_all(&mut self) {
        self.end_documents(|_| true);
    }

    pub fn phase(&self, id: &str) -> &Phase {
        self.frames.get(id).map_or(&Phase::Idle, |frame| &frame.phase)
    }

    pub fn main_phase(&self) -> &Phase {
        self.phase(&self.main)
    }

    pub fn set_phase(&mut self, id: &str, phase: Phase) {
        if let Some(frame) = self.frames.get_mut(id) {
            frame.phase = phase;
        }
    }

    pub fn request_navigation(&mut self, id: &str) {
        if !matches!(self.phase(id), Phase::Started(_)) {
            self.set_phase(id, Phase::Requested(Instant::now() + START_DELAY));
        }
    }

    /// A popup is empty at first, and mostly about to load something.
    pub fn expect_first_navigation(&mut self) {
        self.request_navigation(&self.main.clone());
    }

    pub fn abandon_navigation(&mut self) {
        self.set_phase(&self.main.clone(), Phase::Idle);
    }

    /// Whether the main frame is on its way to another document.
    pub fn is_navigating(&self) -> bool {
        match self.main_phase() {
            Phase::Requested(due) => Instant::now() < *due,
            phase => matches!(phase, Phase::Started(_)),
        }
    }

    /// The URL whose server the main frame waits for.
    pub fn awaited_url(&self) -> Option<String> {
        if let Phase::Started(url) = self.main_phase() { Some(url.clone()) } else { None }
    }

    /// Whether a frame other than the main one is between documents or still parsing one that came after `since`.
    pub fn child_is_loading(&self, since: Instant) -> bool {
        let loading = |frame: &Frame| match frame.phase {
            Phase::Requested(due) => Instant::now() < due,
            Phase::Committed(at) => at >= since,
            _ => false,
        };
        self.frames.iter().any(|(id, frame)| *id != self.main && loading(frame))
    }
}

/// One frame that hangs must not hold up the rest of the page.
pub(crate) const FRAME_LIMIT: Duration = Duration::from_secs(3);

#[cfg(test)]
mod tests {
    use firn_chromium::Connection;
    use firn_chromium::events::ContextOrigin;

    use super::*;

    #[test]
    fn a_frame_keeps_its_new_document_whichever_session_speaks_first() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        tokio::task::LocalSet::new().block_on(&runtime, async {
            let connection = Connection::new(tokio::io::sink());
            let context = |id: &str| ContextInfo {
                unique_id: id.into(),
                aux_data: ContextOrigin { frame_id: "child".into(), is_default: false },
                ..ContextInfo::default()
            };
            for old_ends_first in [true, false] {
                let mut frames = Frames::new("main");
                frames.attach("child", "main");
                frames.add_document(&connection.session("old"), context("first"));
                let first = frames.document("child").unwrap();
                if old_ends_first {
                    frames.end_session("old");
                }
                frames.add_document(&connection.session("new"), context("second"));
                frames.end_session("old");
                assert!(first.gone.get());
                assert_eq!(frames.document("child").unwrap().unique_id, "second");
                assert_eq!(frames.children_of("main"), ["child"]);
            }
        });
    }
}
