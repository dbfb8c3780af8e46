//! How each protocol event changes a tab's state.

use std::rc::Rc;

use firn_chromium::cdp::page::FrameTree;
use firn_chromium::events::{Event, FrameInfo};
use firn_chromium::{Session, cdp};
use serde_json::json;
use tokio::time::Instant;

use super::frames::Phase;
use super::script::WORLD;
use super::tab::{EndReason, State, Tab};

impl Tab {
    pub(super) fn apply(self: &Rc<Self>, session: &Session, mut event: Event) {
        if let Event::FrameAttached(change) = &event {
            self.add_request_source(&change.frame_id);
        }
        self.browser.features().for_each(|feature| feature.on_event(self, session, &mut event));
        self.wake();
        let worker = self.part(session).and_then(|part| part.worker());
        match event {
            // A service worker that is started again waits for us, as it did the first time.
            Event::Restarted(_) => {
                if self.is_worker() {
                    self.update(|state| {
                        (state.asleep, state.script_loaded) = (false, false);
                        state.frames.commits += 1;
                    });
                }
                self.resume(session);
            }
            Event::Crashed(_) if self.is_worker() => self.update(|state| state.asleep = true),
            Event::WorkerLoaded(_) if self.is_worker() => self.update(|state| state.script_loaded = true),
            // An action does not wait for a worker's requests.
            Event::RequestSent(_) | Event::ContextCreated(_) if worker.is_some() => {}

            Event::Crashed(_) if session.id() == self.session.id() => self.end(EndReason::Crashed),
            Event::WindowOpening(window) => self.expect_window(&window.url),
            Event::NavigationRequested(change)
                if matches!(change.disposition.as_str(), "newTab" | "newWindow") =>
            {
                self.expect_window(&change.url);
            }

            // These two events name no frame: they are about the top frame of their session.
            Event::Parsed(_) | Event::Loaded(_) if session.id() != self.session.id() => {}
            event => self.update(|state| state.apply(&self.target_id, session, event)),
        }
    }

    pub(super) fn add_request_source(&self, id: &str) {
        self.browser.features().for_each(|feature| feature.on_request_source(self, id));
    }

    /// Catches up with a page that an extension opened: it does not wait for the debugger, so we may miss its load.
    pub(crate) fn catch_up(self: &Rc<Self>) {
        let (tab, tree) = (self.clone(), self.session.call(cdp::page::frames()));
        tokio::task::spawn_local(async move {
            let frame = tree.await.ok()?.frame_tree.frame;
            let is_news = tab.page_number() == 0 && frame.url.contains("://");
            is_news.then(|| {
                tab.update(|state| {
                    state.commit(frame);
                    state.frames.abandon_navigation();
                })
            })
        });
    }

    /// Reads the frame tree for a session that attached late, since no event reports the existing frames.
    pub(crate) fn learn_frames(self: &Rc<Self>, session: &Session) {
        // Page events come first, or a navigation just after the reading would never be heard of.
        session.send(cdp::page::enable());
        let (tab, tree) = (self.clone(), session.call(cdp::page::frames()));
        tokio::task::spawn_local(async move {
            let mut nodes = vec![tree.await.ok()?.frame_tree];
            while let Some(FrameTree { frame, child_frames }) = nodes.pop() {
                nodes.extend(child_frames);
                tab.add_request_source(&frame.id);
                tab.update(|state| state.learn(frame));
            }
            Some(())
        });
    }
}

impl State {
    fn apply(&mut self, main: &str, session: &Session, event: Event) {
        let frames = &mut self.frames;
        match event {
            Event::Crashed(_) => frames.crash_session(session.id()),
            Event::FrameAttached(change) => frames.attach(&change.frame_id, &change.parent_frame_id),
            Event::FrameDetached(change) if change.reason != "swap" => {
                frames.remove(&change.frame_id);
                self.network.forget_frames(|frame| !self.frames.has(frame));
            }
            Event::NavigationRequested(change) if change.disposition == "currentTab" => {
                frames.request_navigation(&change.frame_id)
            }
            Event::NavigationStarted(change) if !change.is_same_document() => {
                frames.set_phase(&change.frame_id, Phase::Started(change.url));
            }
            Event::LoadingStarted(change)
                if matches!(frames.phase(&change.frame_id), Phase::Requested(_)) =>
            {
                frames.set_phase(&change.frame_id, Phase::Started("the next page".into()));
            }
            // The end of the former load says nothing about a navigation that is on its way.
            Event::LoadingStopped(change) => match frames.phase(&change.frame_id) {
                Phase::Requested(_) => {}
                Phase::Started(_) if self.network.awaits_document(&change.frame_id) => {}
                _ => frames.set_phase(&change.frame_id, Phase::Idle),
            },
            Event::FrameNavigated(navigated) => self.commit(navigated.frame),
            Event::NavigatedWithinDocument(change) => {
                if matches!(frames.phase(&change.frame_id), Phase::Requested(_))
                    && change.navigation_type != "historyApi"
                {
                    frames.set_phase(&change.frame_id, Phase::Idle);
                }
                frames.moves += 1;
                if change.frame_id == main {
                    frames.jumps += 1;
                    self.url = change.url;
                }
            }
            Event::Parsed(_) if matches!(frames.main_phase(), Phase::Committed(_)) => {
                frames.set_phase(main, Phase::Parsed(Instant::now()))
            }
            Event::Loaded(_) if matches!(frames.main_phase(), Phase::Committed(_) | Phase::Parsed(_)) => {
                frames.set_phase(main, Phase::Idle)
            }
            Event::ContextCreated(created) if created.context.name == WORLD => {
                frames.add_document(session, created.context)
            }
            Event::ContextCreated(created) if created.context.aux_data.is_default => {
                frames.set_page_context(created.context)
            }

            Event::ContextDestroyed(context) => {
                frames.end_documents(|document| document.unique_id == context.execution_context_unique_id)
            }
            Event::ContextsCleared(_) => frames.end_session(session.id()),

            Event::DocumentOpened(opened) => {
                frames.document(&opened.frame.id).inspect(|document| document.tell("listen", &json!([])));
            }

            Event::DialogClosed(_) => self.dialog = None,

            Event::RequestSent(sent) => self.network.start(sent),
            Event::ResponseReceived(update) => self.network.respond(&update),
            Event::DataReceived(update) => self.network.receive(&update),
            Event::RequestFinished(update) => self.network.finish(&update),
            Event::RequestFailed(update) => {
                let awaited = self.network.awaits_document(main);
                self.network.finish(&update);
                // A cancelled navigation brings no page, not even an error page.
                if update.canceled
                    && awaited
                    && !self.network.awaits_document(main)
                    && frames.awaited_url().is_some()
                {
                    frames.abandon_navigation();
                }
            }
            _ => {}
        }
    }

    fn commit(&mut self, frame: FrameInfo) {
        self.frames.commit(&frame.id, &frame.parent_id);
        self.frames.set_page(&frame);
        self.network.forget_frames(|other| !self.frames.has(other));
        self.network.leave_document(&frame.id, &frame.loader_id);
        if self.frames.is_main(&frame.id) {
            self.show(frame);
        }
    }

    fn learn(&mut self, frame: FrameInfo) {
        self.frames.attach(&frame.id, &frame.parent_id);
        // A frame that needs no request, such as a sandboxed `srcdoc`, loads in its new process before we attach.
        let came_unheard = matches!(self.frames.phase(&frame.id), Phase::Started(_))
            && !matches!(frame.url.as_str(), "" | "about:blank")
            && self.frames.page(&frame.id).is_none_or(|page| page.loader_id != frame.loader_id);
        if came_unheard && !self.frames.is_main(&frame.id) {
            self.frames.set_phase(&frame.id, Phase::Committed(Instant::now()));
        }
        self.frames.set_page(&frame);
        if self.frames.is_main(&frame.id) && self.frames.commits == 0 && frame.url.contains("://") {
            self.show(frame);
            self.frames.abandon_navigation();
        }
    }

    fn show(&mut self, main: FrameInfo) {
        self.frames.commits += 1;
        self.frames.loader_id = main.loader_id;
        self.frames.failed = !main.unreachable_url.is_empty();
        self.url = if self.frames.failed { main.unreachable_url } else { main.url + &main.url_fragment };
    }
}
