//! The debugger. It never queues behind a tab, since the command ahead may be the one that is paused.

use std::path::PathBuf;
use std::rc::Rc;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{count, inert, inert_line, quote, shorten};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::debugger::{Pause, Stepping, Subject, UNDEFINED, WORKER, Wanted};
use firn_engine::{Destination, Tab};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};
use crate::paging::Paging;
use crate::tabs::lines_or;

const SHOWN_VALUE: usize = 400;
const SHOWN_SOURCES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Action {
    Targets,
    Scripts,
    SetBreakpoint,
    RemoveBreakpoint,
    Breakpoints,
    Pause,
    Resume,
    StepOver,
    StepInto,
    StepOut,
    Paused,
    Evaluate,
    Reload,
    Events,
    Detach,
}

arguments! {
    /// Debug an extension, or without --extension your ordinary pages. Breakpoints follow source maps and outlast reloads.
    Debug {
        /// What to do. detach removes every breakpoint and lets all run.
        action: Action,
        /// The extension's name, id or folder's name.
        extension: Option<String>,
        /// service-worker, a page's path or a part of its URL, or an id. The default is what is paused, else the worker, else the current tab.
        target: Option<String>,
        /// The folder of a run that is kept open, to debug in.
        run: Option<PathBuf>,
        /// A breakpoint's file, or the end of its path. It may be one that a source map names.
        source: Option<String>,
        /// A breakpoint's line, from 1.
        line: Option<u32>,
        /// Stop only if this is true. Needs --side-effects.
        condition: Option<String>,
        /// Log this instead of stopping, such as 'count is {count}'.
        log: Option<String>,
        /// The breakpoint to remove, such as b1, or all.
        id: Option<String>,
        /// What to evaluate.
        expression: Option<String>,
        /// The frame for paused and evaluate, from 0.
        frame: Option<u32>,
        /// Allow an expression or a condition to change things.
        #[serde(default)]
        side_effects: bool,
        /// Only the events after this one.
        cursor: Option<u32>,
        /// How many events or scripts to show, up to 1000; the default is 50.
        limit: Option<u32>,
    }
}

fn as_text(value: &Value) -> String {
    value.to_string().replace(&quote(UNDEFINED), "undefined")
}

fn stop_or(pause: Option<Rc<Pause>>, otherwise: String) -> Said {
    pause.iter().for_each(|pause| pause.told.set(true));
    Said {
        text: pause.as_ref().map_or(otherwise, ToString::to_string),
        data: json!({"paused": pause.as_deref()}),
    }
}

impl Debug {
    /// With no extension named, the one that is paused is meant, or the only thing that is being debugged.
    fn subject(&self, context: &Context) -> Result<Subject> {
        let tabs = context.tabs;
        let is_about_a_pause = matches!(
            self.action,
            Action::Resume
                | Action::StepOver
                | Action::StepInto
                | Action::StepOut
                | Action::Paused
                | Action::Evaluate
        );
        let is_paused = |extension: &Rc<_>| {
            tabs.subject(Some(Rc::clone(extension))).targets().iter().any(|tab| tab.is_paused())
        };
        let is_about_what_is_set = matches!(
            self.action,
            Action::Breakpoints | Action::RemoveBreakpoint | Action::Events | Action::Detach
        );
        let mut debugged = tabs.extensions();
        debugged.retain(|one| tabs.subject(Some(one.clone())).is_on());
        let extension = match &self.extension {
            None if is_about_what_is_set && debugged.len() == 1 && !tabs.subject(None).is_on() => {
                debugged.pop()
            }
            None if self.target.as_deref() != Some(WORKER) => {
                tabs.extensions().into_iter().find(|one| is_about_a_pause && is_paused(one))
            }
            name => Some(tabs.extension(name.as_deref())?),
        };
        Ok(tabs.subject(extension))
    }

    /// A worker that is stopped is started, since it could not answer.
    async fn target(&self, subject: &Subject, context: &Context<'_>) -> Result<Rc<Tab>> {
        let tab = subject
            .target(self.target.as_deref().or(context.caller.tab.as_deref()), context.progress)
            .await?;
        match subject
            .extension
            .as_ref()
            .filter(|_| tab.is_worker() && matches!(self.action, Action::Evaluate | Action::Pause))
        {
            Some(extension) => {
                extension.start_worker(context.progress).await.map(|()| extension.worker().unwrap_or(tab))
            }
            None => Ok(tab),
        }
    }

    async fn on_target(&self, subject: &Subject, context: &Context<'_>) -> Result<Said> {
        let (tab, frame) = (self.target(subject, context).await?, self.frame.unwrap_or_default() as usize);
        let stepping = match self.action {
            Action::StepOver => Stepping::Over,
            Action::StepInto => Stepping::Into,
            Action::StepOut => Stepping::Out,
            Action::Resume => Stepping::Resume,
            Action::Paused => return describe_pause(&tab, frame).await,
            Action::Pause => {
                subject.switch(true).await;
                return Ok(stop_or(
                    tab.interrupt().await,
                    format!("{} is idle, and will pause at its next statement", tab.id()),
                ));
            }
            Action::Reload => {
                let changes = tab.navigate(Destination::Reload, context.progress).await?;
                return Ok(Said {
                    text: format!("reloaded {}{changes}", tab.id()),
                    data: json!({"changes": changes}),
                });
            }
            _ => {
                let expression = self.expression.as_deref().unwrap_or_default();
                let result =
                    subject.evaluate(&tab, expression, frame, self.side_effects, context.progress).await?;
                return Ok(Said {
                    text: inert(&as_text(&result)).into_owned(),
                    data: json!({"result": result, "target": tab.id()}),
                });
            }
        };
        Ok(stop_or(tab.step(stepping).await?, format!("{} is running", tab.id())))
    }

    async fn remove_breakpoint(&self, subject: &Subject) -> Result<Said> {
        let (id, source) =
            (self.id.as_deref(), self.source.as_deref().map(|source| subject.source_name(source)));
        let removing = subject.remove_breakpoints(|one| {
            id.is_none_or(|id| id == "all" || id == one.id)
                && source.as_ref().is_none_or(|source| *source == one.wanted.source)
                && self.line.is_none_or(|line| line == one.wanted.line)
        });
        match removing.await {
            0 if id != Some("all") => Err(Error::new(
                Code::RecordNotFound,
                "there is no such breakpoint",
                "list them with --action breakpoints",
            )),
            removed => Ok(Said {
                text: format!("removed {}", count(removed, "breakpoint")),
                data: json!({"removed": removed}),
            }),
        }
    }

    async fn scripts(&self, subject: &Subject) -> Result<Said> {
        subject.switch(true).await;
        let mut scripts = subject.scripts().await;
        let targets = subject.targets();
        let is_meant = |id: &str| {
            self.target
                .as_deref()
                .is_none_or(|wanted| targets.iter().any(|tab| tab.id() == id && tab.answers_to(wanted)))
        };
        let holds = |name: &String| self.source.as_ref().is_none_or(|part| name.contains(part));
        scripts.retain(|script| {
            is_meant(&script.target) && (holds(&script.url) || script.sources.iter().any(holds))
        });
        let mut page = Paging::new(self.limit, None)?.first_to_last(scripts.len());
        page.next = "--limit, or --source with a part of a name".into();
        scripts.truncate(page.shown.end);
        let line = |script: &firn_engine::debugger::ScriptListing| {
            let mut sources: Vec<_> = script
                .sources
                .iter()
                .filter(|name| holds(name) && !name.contains("node_modules/"))
                .cloned()
                .collect();
            let more = sources.drain(SHOWN_SOURCES.min(sources.len())..).count();
            sources.extend((more > 0).then(|| format!("… {more} more")));
            let from =
                if sources.is_empty() { String::new() } else { format!(" from {}", sources.join(", ")) };
            inert_line(&format!(
                "{} {} ({}){from}",
                script.target,
                shorten(&script.url, 200),
                count(script.lines as usize, "line")
            ))
        };
        Ok(page.said(scripts.iter().map(line).collect(), "scripts", json!({"scripts": scripts})))
    }

    fn events(&self, subject: &Subject) -> Result<Said> {
        let (journal, cursor) = (&subject.debugger.journal, u64::from(self.cursor.unwrap_or_default()));
        if cursor > journal.last() {
            return Err(Error::invalid(
                format!("no cursor beyond {} has been given", journal.last()),
                "leave it out to read from the start",
            ));
        }
        let (mut events, dropped) = journal.after(cursor);
        let mut page = Paging::new(self.limit, None)?.first_to_last(events.len());
        events.truncate(page.shown.end);
        let next = events.last().map_or(cursor, |last| last.cursor);
        (page.dropped, page.next) = (dropped, format!("--cursor {next}"));
        let line = |event: &firn_engine::debugger::Entry| {
            format!(
                "{} {} {}{}",
                event.cursor,
                event.target,
                event.kind,
                if event.text.is_empty() { String::new() } else { format!(" {}", quote(&event.text)) }
            )
        };
        Ok(page.said(
            events.iter().map(line).collect(),
            "events",
            json!({"events": events, "next_cursor": next}),
        ))
    }
}

fn targets(subject: &Subject) -> Said {
    let describe = |tab: &Rc<Tab>| {
        let state = match subject.extension.as_ref().filter(|_| tab.is_worker()) {
            Some(extension) => extension.worker_state().to_string(),
            None => if tab.is_paused() { "paused" } else { "running" }.into(),
        };
        let kind = subject.kind_of(tab);
        (
            format!("{} {kind} {} {state}", tab.id(), inert_line(&tab.url())),
            json!({"id": tab.id(), "type": kind, "url": tab.url(), "state": state}),
        )
    };
    let (lines, data): (Vec<_>, Vec<_>) = subject.targets().iter().map(describe).unzip();
    Said { text: lines_or(lines.into_iter(), "no targets"), data: json!({"targets": data}) }
}

async fn describe_pause(tab: &Tab, frame: usize) -> Result<Said> {
    let mut said = stop_or(tab.pause(), format!("{} is not paused", tab.id()));
    let Some(pause) = tab.pause() else { return Ok(said) };
    let scopes = tab.scopes(frame).await?;
    for (number, place) in pause.stack.iter().enumerate().filter(|_| pause.stack.len() > 1) {
        said.text += &format!(
            "\n#{number} {} {place}",
            if place.function.is_empty() { "(anonymous)".into() } else { inert_line(&place.function) }
        );
    }
    said.text
        .extend((pause.more_frames > 0).then(|| format!("\n… {}", count(pause.more_frames, "more frame"))));
    for scope in &scopes {
        said.text += &format!("\n{}", scope.kind);
        for (name, value) in scope.variables.as_object().into_iter().flatten() {
            said.text +=
                &format!("\n {}", inert_line(&format!("{name} = {}", shorten(&as_text(value), SHOWN_VALUE))));
        }
    }
    said.data["paused"]["scopes"] = json!(scopes);
    Ok(said)
}

impl Command for Debug {
    const SPEC: Spec = Spec::new::<Self>("debug", Needs::Nothing, Effect::Input).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        let is_setting = self.action == Action::SetBreakpoint;
        let (cause, hint) = match self.action {
            _ if self.run.is_some() => ("--run is not for a batch", "give it to firn debug itself"),
            Action::SetBreakpoint
                if self.source.as_ref().is_none_or(|source| source.trim().is_empty())
                    || self.line.is_none_or(|line| line == 0) =>
            {
                ("a breakpoint needs a file and a line", "add --source FILE --line N; lines count from 1")
            }
            Action::RemoveBreakpoint if self.id.is_none() && self.source.is_none() => {
                ("no breakpoint is named", "add --id, or --source and --line")
            }
            Action::Evaluate if self.expression.as_ref().is_none_or(|code| code.trim().is_empty()) => {
                ("there is nothing to evaluate", "add --expression")
            }
            _ if !is_setting && (self.condition.is_some() || self.log.is_some()) => {
                ("--condition and --log belong to a breakpoint", "give them with setBreakpoint")
            }
            _ if self.condition.is_some() && !self.side_effects => {
                return Err(Error::new(
                    Code::SideEffectRefused,
                    "a condition is code that the browser runs unchecked",
                    "add --side-effects, or use --log",
                ));
            }
            _ => return Paging::new(self.limit, None).map(drop),
        };
        Err(Error::invalid(cause, hint))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let subject = self.subject(context)?;
        match (self.action, &subject.extension) {
            (Action::Targets, _) => Ok(targets(&subject)),
            (Action::Scripts, _) => self.scripts(&subject).await,
            (Action::Events, _) => self.events(&subject),
            (Action::RemoveBreakpoint, _) => self.remove_breakpoint(&subject).await,
            (Action::SetBreakpoint, _) => {
                let Self { source, line, condition, log, target, .. } = self;
                let wanted = Wanted {
                    source: source.unwrap_or_default(),
                    line: line.unwrap_or(1),
                    condition,
                    log,
                    target,
                };
                let breakpoint = subject.set_breakpoint(wanted).await?;
                Ok(Said { text: breakpoint.to_string(), data: json!({"breakpoint": *breakpoint}) })
            }
            (Action::Breakpoints, _) => {
                let all = subject.breakpoints();
                let data: Vec<_> = all.iter().map(|one| json!(**one)).collect();
                Ok(Said {
                    text: lines_or(all.iter().map(ToString::to_string), "no breakpoints"),
                    data: json!({"breakpoints": data}),
                })
            }
            (Action::Detach, _) => {
                subject.switch(false).await;
                Ok(Said { text: "the debugger is off".into(), data: json!({"detached": true}) })
            }
            (Action::Reload, Some(extension))
                if self.target.as_deref().is_none_or(|target| target == WORKER) =>
            {
                extension
                    .reload(context.progress)
                    .await
                    .map(|()| crate::extensions::told("reloaded ", extension))
            }
            _ => self.on_target(&subject, context).await,
        }
    }
}
