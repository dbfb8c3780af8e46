//! Brings each session in line with the debuggers that are on, by sending only what differs.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::debugger::{BreakpointResolved, Location, Placed};
use firn_chromium::events::ScriptParsed;
use firn_chromium::{Failure, Pending, Reason, Refusal, Session, cdp};
use firn_protocol::debugging::BreakpointRequest;
use tokio::sync::oneshot;
use tokio::task::spawn_local;

use super::breakpoints::Breakpoint;
use super::debuggers;
use super::pauses::on_resumed;
use super::scripts::{Script, is_same_source};
use crate::page::{HookFuture, Tab, TargetSession};

/// A page that hangs takes its breakpoints when it runs again.
const PATIENCE: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, PartialEq)]
enum Placing {
    /// At the line of each script whose URL has the source's name.
    ByUrl,
    ByMap,
}

/// The debugger's state in one session.
#[derive(Default)]
pub(crate) struct Attachment {
    is_on: Cell<bool>,
    /// Whether a step or a pause was asked for, so that the next stop counts wherever it is.
    pub(super) expects_stop: Cell<bool>,
    scripts: RefCell<HashMap<String, Rc<Script>>>,
    given: RefCell<Vec<Rc<Breakpoint>>>,
    /// The breakpoints set in the session, by the protocol's id. One breakpoint may have several ids.
    placed: RefCell<HashMap<String, (Rc<Breakpoint>, Placing)>>,
    /// Completes when the latest `turn` has been released.
    last_turn: RefCell<Option<oneshot::Receiver<()>>>,
}

pub(super) fn attachment_of(part: &TargetSession) -> &Attachment {
    part.slots.get()
}

impl Attachment {
    /// Ends when the session has its breakpoints. `None` while the debugger is off.
    pub(super) fn until_armed(&self) -> HookFuture<'static> {
        let turn = self.is_on.get().then(|| self.turn())?;
        Some(Box::pin(async { _ = tokio::time::timeout(PATIENCE, turn).await }))
    }
    /// Queues work on the session's replies in call order, so that a pause is handled after its breakpoints are known.
    pub(super) fn turn(&self) -> impl Future<Output = oneshot::Sender<()>> + use<> {
        let (held, ended) = oneshot::channel();
        let former = self.last_turn.replace(Some(ended));
        async move {
            if let Some(former) = former {
                _ = former.await;
            }
            held
        }
    }

    pub(super) fn scripts(&self) -> Vec<Rc<Script>> {
        self.scripts.borrow().values().cloned().collect()
    }

    pub(super) fn script(&self, id: &str) -> Option<Rc<Script>> {
        self.scripts.borrow().get(id).cloned()
    }

    /// The breakpoint with this id, unless it was set by a line that the script's map gives another meaning.
    pub(super) async fn breakpoint_at(
        &self,
        tab: &Tab,
        id: &str,
        location: &Location,
    ) -> Option<Rc<Breakpoint>> {
        let (breakpoint, placing) = self.placed.borrow().get(id).cloned()?;
        match self.script(&location.script_id).filter(|_| placing == Placing::ByUrl) {
            Some(script) if script.is_built_from(tab, &breakpoint.wanted.source).await => None,
            _ => Some(breakpoint),
        }
    }

    /// The parsed scripts. `None` while the debugger is off.
    pub fn parsed(&self) -> Option<Vec<ScriptParsed>> {
        self.is_on.get().then(|| self.scripts().iter().map(|script| script.about.clone()).collect())
    }

    pub fn on_script(&self, script: ScriptParsed) {
        if self.is_on.get() && !script.url.is_empty() {
            self.scripts.borrow_mut().insert(script.script_id.clone(), Script::new(script));
        }
    }

    /// Called when the scripts' documents have gone.
    pub fn forget_scripts(&self) {
        self.scripts.take();
    }

    /// Disables the debugger and forgets its state, as when a restarted worker has lost its breakpoints.
    pub fn start_over(&self, session: &Session) {
        if self.is_on.replace(false) {
            session.send(cdp::debugger::disable());
        }
        self.expects_stop.set(false);
        (_, _, _) = (self.scripts.take(), self.given.take(), self.placed.take());
    }
}

pub(crate) fn arm_debuggers(tab: &Tab) {
    let mut debuggers = debuggers(tab);
    debuggers.retain(|debugger| debugger.is_on.get());
    let wanted: Vec<_> = debuggers
        .iter()
        .flat_map(|debugger| debugger.breakpoints.borrow().clone())
        .filter(|one| one.is_for(tab))
        .collect();
    for part in tab.parts.borrow().iter() {
        match debuggers.is_empty() {
            false => arm(tab, part, &wanted),
            true => {
                attachment_of(part).start_over(&part.session);
                on_resumed(tab, &part.session);
            }
        }
    }
}

fn arm(tab: &Tab, part: &Rc<TargetSession>, wanted: &[Rc<Breakpoint>]) {
    let (session, attachment) = (&part.session, attachment_of(part));
    let listing = (!attachment.is_on.replace(true)).then(|| {
        let listing = session.call(cdp::debugger::enable());
        // firn's own scripts are anonymous, so stepping skips them.
        session.send(cdp::debugger::skip_anonymous_scripts());
        session.send(cdp::debugger::pause_before_mapped_scripts());
        listing
    });
    let is_in =
        |list: &[Rc<Breakpoint>], one: &Rc<Breakpoint>| list.iter().any(|other| Rc::ptr_eq(one, other));
    let former = attachment.given.replace(wanted.to_vec());
    for (id, _) in attachment.placed.borrow_mut().extract_if(|_, (one, _)| !is_in(wanted, one)) {
        session.send(cdp::debugger::remove_breakpoint(&id));
    }
    let added: Vec<_> = wanted.iter().filter(|one| !is_in(&former, one)).cloned().collect();
    let (Some(tab), part) =
        (tab.itself.upgrade().filter(|_| listing.is_some() || !added.is_empty()), part.clone())
    else {
        return;
    };
    let turn = attachment.turn();
    spawn_local(async move {
        let _turn = turn.await;
        // The browser lets a breakpoint overtake the call that turns the debugger on, and then refuses it.
        if let Some(listing) = listing {
            _ = listing.await;
        }
        for breakpoint in added {
            let BreakpointRequest { line, condition, .. } = &breakpoint.wanted;
            let reply = part.session.call(cdp::debugger::break_at_url(
                &breakpoint.url_pattern,
                line - 1,
                condition.as_deref(),
            ));
            if let Some(Placed { breakpoint_id, locations, .. }) =
                note_placing(&part, &breakpoint, Placing::ByUrl, reply).await
                && let Some(location) = locations.first()
            {
                bind(&tab, &part, &breakpoint_id, location).await;
            }
            for script in attachment_of(&part).scripts() {
                place_by_map(&tab, &part, &script, &breakpoint).await;
            }
        }
    });
}

pub(crate) async fn await_arming(tab: &Tab) {
    let parts = tab.parts.borrow().clone();
    for part in parts
        .iter()
        .filter(|part| attachment_of(part).is_on.get() && !tab.state().asleep && tab.state().ending.is_none())
    {
        _ = tokio::time::timeout(PATIENCE, attachment_of(part).turn()).await;
    }
}

/// Sets the breakpoints in a script that has a source map and is about to run.
pub(crate) async fn place_all_by_map(tab: &Tab, part: &TargetSession, script: &Script) {
    let given = attachment_of(part).given.borrow().clone();
    for breakpoint in &given {
        place_by_map(tab, part, script, breakpoint).await;
    }
}

async fn place_by_map(
    tab: &Tab,
    part: &TargetSession,
    script: &Script,
    breakpoint: &Rc<Breakpoint>,
) -> Option<()> {
    let BreakpointRequest { source, line, condition, .. } = &breakpoint.wanted;
    let is_owned_alike = debuggers(tab).iter().any(|debugger| {
        debugger.owns(tab, &script.about.url)
            && debugger.breakpoints.borrow().iter().any(|one| Rc::ptr_eq(one, breakpoint))
    });
    if script.about.source_map_url.is_empty() || !is_owned_alike {
        return None;
    }
    let (line, column) = script.map(tab).await?.generated(|name| is_same_source(name, source), *line)?;
    let placing = part.session.call(cdp::debugger::break_in_script(
        &script.about.script_id,
        line,
        column,
        condition.as_deref(),
    ));
    let reply = note_placing(part, breakpoint, Placing::ByMap, placing).await?;
    breakpoint.bound_line.set(Some(script.place(tab, &reply.actual_location).await.line));
    Some(())
}

pub(crate) fn on_breakpoint_bound(tab: &Rc<Tab>, session: &Session, resolved: &BreakpointResolved) {
    let (Some(part), tab, resolved) = (tab.part(session), tab.clone(), resolved.clone()) else { return };
    let turn = attachment_of(&part).turn();
    spawn_local(async move {
        let _turn = turn.await;
        bind(&tab, &part, &resolved.breakpoint_id, &resolved.location).await;
    });
}

async fn bind(tab: &Tab, part: &TargetSession, id: &str, location: &Location) {
    let breakpoint = attachment_of(part).breakpoint_at(tab, id, location).await;
    breakpoint.inspect(|breakpoint| breakpoint.bound_line.set(Some(location.line_number + 1)));
}

async fn note_placing(
    part: &TargetSession,
    breakpoint: &Rc<Breakpoint>,
    placing: Placing,
    reply: Pending<Placed>,
) -> Option<Placed> {
    let reply = reply.await;
    if let Err(Failure::Refused(Refusal { reason: Reason::InvalidValue, message })) = &reply {
        breakpoint.refusal.replace(Some(message.clone()));
    }
    let (reply, attachment) = (reply.ok()?, attachment_of(part));
    // The breakpoint may have been removed while the browser was setting it.
    if !attachment.given.borrow().iter().any(|one| Rc::ptr_eq(one, breakpoint)) {
        part.session.send(cdp::debugger::remove_breakpoint(&reply.breakpoint_id));
        return None;
    }
    attachment.placed.borrow_mut().insert(reply.breakpoint_id.clone(), (breakpoint.clone(), placing));
    Some(reply)
}
