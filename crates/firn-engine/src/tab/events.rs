//! How each protocol event changes a tab's state.

use std::rc::Rc;

use firn_chromium::cdp::page::FrameTree;
use firn_chromium::events::{Event, FrameInfo, RequestPaused};
use firn_chromium::{EXTENSION_SCHEME, Session, cdp};
use serde_json::json;
use tokio::time::Instant;

use super::{Ending, Phase, Staleness, State, Tab};
use crate::records::Source;
use crate::script;

impl Tab {
    pub(crate) fn source<'a>(&'a self, session: &'a Session) -> Source<'a> {
        let worker = self.part(session).and_then(|part| part.worker());
        Source { session, worker, page: self.page_number(), main_frame: &self.target_id }
    }

    /// Returns the event unless it is only for the debugger.
    fn apply_to_debugger(&self, session: &Session, event: Event) -> Option<Event> {
        match event {
            Event::ScriptParsed(script) => self.part(session)?.attachment.on_script(script),
            Event::BreakpointBound(resolved) => self.on_breakpoint_bound(session, &resolved),
            Event::Paused(stop) => self.on_paused(session, stop),
            Event::Resumed(_) => self.on_resumed(session),
            Event::ContextsCleared(_) | Event::Crashed(_) => {
                self.part(session).inspect(|part| part.attachment.forget_scripts());
                self.on_resumed(session);
                return Some(event);
            }
            event => return Some(event),
        }
        None
    }

    pub(crate) fn apply(&self, session: &Session, event: Event) {
        let Some(mut event) = self.apply_to_debugger(session, event) else { return };
        self.explain_failure(&mut event);
        if let Event::FrameAttached(change) = &event {
            self.browser.writes.note_source(&change.frame_id, self);
        }
        let source = self.source(session);
        let worker = source.worker;
        self.update(|state| state.records.take_in(&event, &source));
        if matches!(event, Event::ConsoleCalled(_) | Event::ExceptionThrown(_)) {
            self.journal_last_message();
        }
        if let Event::BindingCalled(call) = &event
            && call.name != script::BINDING
        {
            self.owner().inspect(|owner| owner.conditions().count_socket(&call.payload));
        }
        if self.browser.is_headful() {
            self.note_person(session, &event);
        }
        if matches!(&event, Event::BindingCalled(call) if call.payload == "input") {
            self.owner().inspect(|owner| owner.expect_download());
        }
        self.note_prompt(&event);
        match event {
            // A service worker that is started again waits for us, as it did the first time.
            Event::Restarted(_) => {
                if self.is_worker() {
                    self.on_worker_woken();
                }
                self.part(session).inspect(|part| part.attachment.start_over(session));
                self.resume(session);
            }
            Event::Crashed(_) if self.is_worker() => {
                self.update(|state| state.asleep = true);
                self.journal("worker-stopped", &self.url(), "");
            }
            Event::WorkerLoaded(_) if self.is_worker() => {
                self.update(|state| state.script_loaded = true);
                self.journal("worker-started", &self.url(), "");
            }
            Event::BindingCalled(ref call)
                if call.name == script::BINDING
                    && let Some(report) = call.payload.strip_prefix("password ") =>
            {
                self.owner().inspect(|owner| owner.passwords.take_in(report));
            }
            Event::AuthRequired(required) => self.on_challenge(session, &required),
            Event::RequestPaused(paused) if paused.response_status_code.is_none() && !paused.has_failed() => {
                self.on_request(session, paused);
            }
            // An action does not wait for what a worker asks for.
            Event::RequestSent(_) | Event::ContextCreated(_) if worker.is_some() => {}
            Event::FrameNavigated(ref navigated) => {
                self.owner().inspect(|owner| owner.note_visit(&navigated.frame.url));
                self.update(|state| state.apply(&self.target_id, session, event));
            }
            Event::Crashed(_) if session.id() == self.session.id() => self.end(Ending::Crashed),
            Event::WindowOpening(_) => self.expect_window(),
            Event::NavigationRequested(change)
                if matches!(change.disposition.as_str(), "newTab" | "newWindow") =>
            {
                self.expect_window();
            }
            Event::DialogOpening(dialog) => self.on_dialog(dialog),
            Event::RequestPaused(paused) => self.on_document_response(session, paused),
            // These two name no frame: they are about the top one of their session.
            Event::Parsed(_) | Event::Loaded(_) if session.id() != self.session.id() => {}
            event => self.update(|state| state.apply(&self.target_id, session, event)),
        }
    }

    /// A page that the browser opens for an extension is not held for us, and may have arrived unheard.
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

    /// For a session that began after its page did: no event tells of the frames that are there already.
    pub(crate) fn learn_frames(self: &Rc<Self>, session: &Session) {
        let (tab, tree) = (self.clone(), session.call(cdp::page::frames()));
        tokio::task::spawn_local(async move {
            let mut nodes = vec![tree.await.ok()?.frame_tree];
            while let Some(FrameTree { frame, child_frames }) = nodes.pop() {
                nodes.extend(child_frames);
                tab.browser.writes.note_source(&frame.id, &tab);
                tab.update(|state| state.learn(frame));
            }
            Some(())
        });
    }

    /// Cancels a navigation that cannot reach its server, before the error page replaces the tab's page.
    fn on_document_response(&self, session: &Session, paused: RequestPaused) {
        let of_gate = self.browser.gate_failure(&paused.request.url).filter(|_| paused.has_failed());
        let Some(failure) =
            of_gate.or(paused.connection_failure()).filter(|_| paused.frame_id == self.target_id)
        else {
            return session.send(cdp::fetch::pass(&paused.request_id));
        };
        self.update(|state| state.unreachable = Some(failure));
        session.send(cdp::fetch::abort(&paused.request_id));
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
            Event::ContextCreated(created) if created.context.name == script::WORLD => {
                frames.add_document(session, created.context)
            }
            Event::ContextCreated(created) if created.context.aux_data.is_default => {
                frames.set_page_context(created.context)
            }
            Event::ContextCreated(created)
                if created.context.aux_data.frame_id == main
                    && created.context.origin.starts_with(EXTENSION_SCHEME) =>
            {
                self.worlds.insert(created.context.origin, created.context.unique_id);
            }
            Event::ContextDestroyed(context) => {
                frames.end_documents(|document| document.unique_id == context.execution_context_unique_id)
            }
            Event::ContextsCleared(_) => frames.end_session(session.id()),
            Event::BindingCalled(call) if call.name != script::BINDING => {}
            Event::BindingCalled(call) if call.payload == "hit" => self.hits += 1,
            Event::BindingCalled(call) if call.payload == "input" => self.inputs += 1,
            Event::DocumentOpened(opened) => {
                frames.document(&opened.frame.id).inspect(|document| document.tell("listen", &json!([])));
            }
            Event::BindingCalled(call) if matches!(call.payload.as_str(), "edit" | "change") => {
                let staleness = if call.payload == "edit" { Staleness::Edited } else { Staleness::Changed };
                frames
                    .document_in(session, call.execution_context_id)
                    .inspect(|document| document.staleness.update(|former| former.max(staleness)));
            }
            Event::ConsoleCalled(call) => self.console.record_call(&call),
            Event::ExceptionThrown(thrown) => self.console.record_exception(&thrown.exception_details),
            Event::DialogClosed(_) => self.dialog = None,
            Event::FileChooser(chooser) => self.chooser = Some(chooser),
            Event::DragIntercepted(drag) => self.drag = Some(drag.data),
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
        // A frame whose page needs no request, as with a sandboxed `srcdoc`, is not held for us in its new process.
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
        self.chooser = None;
        self.prompts.leave_page();
        self.worlds.clear();
    }
}
