//! The debugger. It never queues behind a tab, since the command ahead may be the one that is paused.

use std::rc::Rc;

use firn_engine::debugger::{PausedTarget, Stepping, WORKER};
use firn_engine::extensions::DebugSession;
use firn_engine::navigation::Destination;
use firn_engine::{debugger, extensions, navigation};
use firn_protocol::debugging::{BreakpointRequest, Pause};
use firn_protocol::paging::Paging;

use super::*;

fn stop_or(pause: Option<Rc<PausedTarget>>, otherwise: String) -> DebugResult {
    PauseState { paused: pause.map(|pause| pause.report()), otherwise }.into()
}

/// The debug session that is meant. Without `--extension`: a paused extension, or the only one being debugged.
fn scope(debug: &Debug, context: &Context) -> Result<DebugSession> {
    let tabs = context.tabs;
    let is_about_a_pause = matches!(
        debug.action,
        DebugAction::Resume
            | DebugAction::StepOver
            | DebugAction::StepInto
            | DebugAction::StepOut
            | DebugAction::Paused
            | DebugAction::Evaluate
    );
    let is_paused = |extension: &Rc<_>| {
        DebugSession::of(tabs, Some(Rc::clone(extension))).targets().iter().any(|tab| tab.is_paused())
    };
    let is_about_what_is_set = matches!(
        debug.action,
        DebugAction::Breakpoints | DebugAction::RemoveBreakpoint | DebugAction::Events | DebugAction::Detach
    );
    let mut debugged = extensions::extensions(tabs);
    debugged.retain(|one| DebugSession::of(tabs, Some(one.clone())).is_on());
    let extension = match &debug.extension {
        None if is_about_what_is_set && debugged.len() == 1 && !DebugSession::of(tabs, None).is_on() => {
            debugged.pop()
        }
        None if debug.target.as_deref() != Some(WORKER) => {
            extensions::extensions(tabs).into_iter().find(|one| is_about_a_pause && is_paused(one))
        }
        name => Some(extensions::extension(tabs, name.as_deref())?),
    };
    Ok(DebugSession::of(tabs, extension))
}

/// The tab or worker to debug. A stopped service worker is started for `evaluate` and `pause`.
async fn target(debug: &Debug, scope: &DebugSession, context: &Context<'_>) -> Result<Rc<Tab>> {
    let tab =
        scope.target(debug.target.as_deref().or(context.caller.tab.as_deref()), context.progress).await?;
    match scope
        .extension
        .as_ref()
        .filter(|_| tab.is_worker() && matches!(debug.action, DebugAction::Evaluate | DebugAction::Pause))
    {
        Some(extension) => {
            extension.start_worker(context.progress).await.map(|()| extension.worker().unwrap_or(tab))
        }
        None => Ok(tab),
    }
}

async fn on_target(debug: &Debug, scope: &DebugSession, context: &Context<'_>) -> Result<DebugResult> {
    let (tab, frame) = (target(debug, scope, context).await?, debug.frame.unwrap_or_default() as usize);
    let stepping = match debug.action {
        DebugAction::StepOver => Stepping::Over,
        DebugAction::StepInto => Stepping::Into,
        DebugAction::StepOut => Stepping::Out,
        DebugAction::Resume => Stepping::Resume,
        DebugAction::Paused => return describe_pause(&tab, frame).await,
        DebugAction::Pause => {
            scope.switch(true).await;
            return Ok(stop_or(
                debugger::interrupt(&tab).await,
                format!("{} is idle, and will pause at its next statement", tab.id()),
            ));
        }
        DebugAction::Reload => {
            let changes = navigation::navigate(&tab, Destination::Reload, context.progress).await?;
            return Ok(TargetReloaded { changes, target: tab.id() }.into());
        }
        _ => {
            let expression = debug.expression.as_deref().unwrap_or_default();
            let result =
                scope.evaluate(&tab, expression, frame, debug.side_effects, context.progress).await?;
            return Ok(DebugValue { result, target: tab.id() }.into());
        }
    };
    Ok(stop_or(debugger::step(&tab, stepping).await?, format!("{} is running", tab.id())))
}

async fn remove_breakpoint(debug: &Debug, scope: &DebugSession) -> Result<DebugResult> {
    let (id, source) = (debug.id.as_deref(), debug.source.as_deref().map(|source| scope.source_name(source)));
    let removing = scope.remove_breakpoints(|one| {
        id.is_none_or(|id| id == "all" || id == one.id)
            && source.as_ref().is_none_or(|source| *source == one.wanted.source)
            && debug.line.is_none_or(|line| line == one.wanted.line)
    });
    match removing.await {
        0 if id != Some("all") => Err(Error::new(
            Code::RecordNotFound,
            "there is no such breakpoint",
            "list them with --action breakpoints",
        )),
        removed => Ok(BreakpointsRemoved { removed }.into()),
    }
}

async fn scripts(debug: &Debug, scope: &DebugSession) -> Result<DebugResult> {
    scope.switch(true).await;
    let mut scripts = scope.scripts().await;
    let targets = scope.targets();
    let is_meant = |id: &str| {
        debug.target.as_deref().is_none_or(|wanted| {
            targets.iter().any(|tab| tab.id() == id && debugger::answers_to(tab, wanted))
        })
    };
    let holds = |name: &String| debug.source.as_ref().is_none_or(|part| name.contains(part));
    scripts.retain(|script| {
        is_meant(&script.target) && (holds(&script.url) || script.sources.iter().any(holds))
    });
    let mut page = Paging::new(debug.limit, None)?.first_to_last(scripts.len());
    page.next = "--limit, or --source with a part of a name".into();
    scripts.truncate(page.shown.end);
    Ok(Scripts { scripts, pagination: page, source: debug.source.clone().unwrap_or_default() }.into())
}

fn events(debug: &Debug, scope: &DebugSession) -> Result<DebugResult> {
    let (event_log, cursor) = (&scope.debugger.event_log, u64::from(debug.cursor.unwrap_or_default()));
    if cursor > event_log.last() {
        return Err(Error::invalid(
            format!("no cursor beyond {} has been given", event_log.last()),
            "leave it out to read from the start",
        ));
    }
    let (mut events, dropped) = event_log.after(cursor);
    let mut page = Paging::new(debug.limit, None)?.first_to_last(events.len());
    events.truncate(page.shown.end);
    let next = events.last().map_or(cursor, |last| last.cursor);
    (page.dropped, page.next) = (dropped, format!("--cursor {next}"));
    Ok(DebugEvents { events, next_cursor: next, pagination: page }.into())
}

fn targets(scope: &DebugSession) -> DebugResult {
    let describe = |tab: &Rc<Tab>| {
        let state = match scope.extension.as_ref().filter(|_| tab.is_worker()) {
            Some(extension) => extension.worker_state(),
            None if tab.is_paused() => WorkerState::Paused,
            None => WorkerState::Running,
        };
        DebugTarget { id: tab.id(), kind: scope.kind_of(tab).into(), url: tab.url(), state }
    };
    DebugTargets { targets: scope.targets().iter().map(describe).collect() }.into()
}

async fn describe_pause(tab: &Tab, frame: usize) -> Result<DebugResult> {
    let Some(pause) = debugger::pause(tab) else {
        return Ok(stop_or(None, format!("{} is not paused", tab.id())));
    };
    let pause = Pause { scopes: Some(debugger::scopes(tab, frame).await?), ..pause.report() };
    Ok(PauseState { paused: Some(pause), otherwise: String::new() }.into())
}

impl Handler for Debug {
    async fn run(self, context: &Context<'_>) -> Result<DebugResult> {
        let scope = scope(&self, context)?;
        match (self.action, &scope.extension) {
            (DebugAction::Targets, _) => Ok(targets(&scope)),
            (DebugAction::Scripts, _) => scripts(&self, &scope).await,
            (DebugAction::Events, _) => events(&self, &scope),
            (DebugAction::RemoveBreakpoint, _) => remove_breakpoint(&self, &scope).await,
            (DebugAction::SetBreakpoint, _) => {
                let Self { source, line, condition, log, target, .. } = self;
                let wanted = BreakpointRequest {
                    source: source.unwrap_or_default(),
                    line: line.unwrap_or(1),
                    condition,
                    log,
                    target,
                };
                let breakpoint = scope.set_breakpoint(wanted).await?;
                Ok(BreakpointSet { breakpoint: breakpoint.listing() }.into())
            }
            (DebugAction::Breakpoints, _) => {
                Ok(Breakpoints { breakpoints: scope.breakpoints().iter().map(|one| one.listing()).collect() }
                    .into())
            }
            (DebugAction::Detach, _) => {
                scope.switch(false).await;
                Ok(Detached { detached: true }.into())
            }
            (DebugAction::Reload, Some(extension))
                if self.target.as_deref().is_none_or(|target| target == WORKER) =>
            {
                extension
                    .reload(context.progress)
                    .await
                    .map(|()| crate::extensions::state_of("reloaded ", extension).into())
            }
            _ => on_target(&self, &scope, context).await,
        }
    }
}
