//! Takes a flow's steps in an agent's own tab. Each is that agent's command, under its boundaries and in its history.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Instant;

use firn_core::detail::OUTPUT;
use firn_core::duration::Span;
use firn_core::secrets::{SecretGuard, scrub_error, scrub_json};
use firn_core::text::{around, nearest, quote_short};
use firn_core::{Category, Code, Error, Result, redact};
use firn_protocol::commands::{Snapshot, Tabs, VerifyRequest};
use firn_protocol::operations::NoteReplay;
use firn_protocol::wire::{Ask, Call, Dispatch, Reply, Typed};
use firn_protocol::{Command, Notice};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Flow;
use crate::config::Input;
use crate::plan::{Captured, CompiledFlow, LateValues, Step, StepOperation, UNIQUE_SLOT, unique};
use crate::report::{Status, StepResult};
use crate::stepper::{PageState, Stepper};
use crate::{Choices, RunHost};

const LISTED_STEPS: usize = 10;

#[derive(Default)]
pub struct Replayed {
    pub outputs: Map<String, Value>,
    /// The outputs that may lack rows, each with why.
    pub incomplete: BTreeMap<String, String>,
    /// The same for each walk that did not get the rows that it was asked for.
    pub cut_short: Vec<String>,
    pub downloads: Vec<PathBuf>,
    pub steps: usize,
    pub notices: Vec<Notice>,
}

struct Replayer<'a> {
    line: &'a mut dyn Dispatch,
    run_host: &'a dyn RunHost,
    began: Instant,
    /// The caller's timeout, for a step that has none.
    timeout_ms: Option<u64>,
    page: PageState,
    values: LateValues,
    /// The slots of extractions that may lack rows, each with why.
    partial: Vec<(usize, String)>,
    /// The slots of the credentials that it has captured, which nothing may show.
    secrets: BTreeMap<usize, SecretGuard>,
    result: Replayed,
}

impl Stepper for Replayer<'_> {
    fn call<T: DeserializeOwned>(&mut self, call: &Typed<T>, timeout_ms: Option<u64>) -> Result<T> {
        let mut call = call.within(timeout_ms.or(self.timeout_ms), None);
        // The tab's earlier requests are no part of the flow.
        if let Some(claim) = call.call.arguments::<VerifyRequest>() {
            call.call.args =
                Call::of(&VerifyRequest { last: Some(Span(self.began.elapsed())), ..claim }).args;
        }
        let Reply { data, notices, .. } = self.line.request(call)?;
        self.result.notices.extend(
            notices
                .into_iter()
                .filter(|notice| !matches!(notice, Notice::Extracted { .. } | Notice::Flows { .. })),
        );
        Ok(data)
    }

    fn page(&mut self) -> &mut PageState {
        &mut self.page
    }

    fn add_note(&mut self, note: String) {
        self.result.notices.push(note.into());
    }

    fn may_wait(&self) -> Result<bool> {
        if self.run_host.interrupted().load(Ordering::Relaxed) { Err(Error::cancelled()) } else { Ok(true) }
    }

    fn capture(&mut self, into: &Captured, value: Value) {
        if let (true, Value::String(text)) = (into.is_secret, &value) {
            self.secrets.insert(into.slot, SecretGuard::hold(std::slice::from_ref(text)));
        }
        self.values.insert(into.slot, value);
    }

    fn note_partial(&mut self, into: &Captured, _: &Step, verdict: String, is_cut_short: bool) {
        self.result.cut_short.extend(is_cut_short.then(|| format!("{} has {verdict}", into.name)));
        self.partial.push((into.slot, verdict));
    }

    fn take_download(&mut self, path: &Path, _: Option<&str>) -> Result<()> {
        self.result.downloads.push(path.to_owned());
        Ok(())
    }
}

impl Replayer<'_> {
    fn take(&mut self, flow: &CompiledFlow, written: &Step, later: &[Step]) -> Result<()> {
        self.may_wait()?;
        let completed = flow.completed(written, &self.values)?;
        let step = completed.as_ref().unwrap_or(written);
        for work in &step.works {
            match work {
                StepOperation::Upload(upload) => {
                    self.run(upload.clone(), step.timeout_ms).map(|acted| self.note(acted.changes))
                }
                on_page => self.work_on_page(on_page, step),
            }?;
        }
        self.require_sound_page(later)
    }

    /// A captured value comes as the page has it, so a credential is taken out here.
    fn collect(&mut self, flow: &CompiledFlow, names: &[String]) {
        let outputs = names.iter().filter_map(|name| Some((name.clone(), flow.output(name, &self.values)?)));
        let shown = |(name, mut value): (String, Value)| {
            scrub_json(&mut value);
            let value = match value {
                Value::String(_)
                    if redact::is_secret_name(&name)
                        || flow.slot_of(&name).is_some_and(|slot| self.secrets.contains_key(&slot)) =>
                {
                    redact::MARK.into()
                }
                Value::String(text) => redact::text(&text).into(),
                other => other,
            };
            (name, value)
        };
        self.result.outputs = outputs.map(shown).collect();
        let why = |name: &String| {
            self.partial
                .iter()
                .find(|(slot, _)| Some(*slot) == flow.slot_of(name))
                .map(|(_, why)| why.clone())
        };
        self.result.incomplete = names.iter().filter_map(|name| Some((name.clone(), why(name)?))).collect();
    }

    /// Says what was done, what is left, and what the page shows.
    fn stopped_at(&mut self, (name, steps): (&str, &[Step]), index: usize, error: Error) -> Error {
        let left = Vec::from_iter(steps[index + 1..].iter().map(|step| step.label.clone()));
        let mut lines = Vec::from_iter(
            (!self.result.outputs.is_empty())
                .then(|| format!("outputs so far {}", json!(self.result.outputs))),
        );
        let more = around(", and ", left.len().checked_sub(LISTED_STEPS).filter(|more| *more > 0), " more");
        lines.extend(
            (!left.is_empty())
                .then(|| format!("not done: {}{more}", left[..left.len().min(LISTED_STEPS)].join("; "))),
        );
        lines.extend(self.result.notices.iter().map(|notice| format!("note: {notice}")));
        lines.extend(error.detail(OUTPUT));
        let seen = self.line.send(Snapshot::default().operation()).map(|reply| reply.text);
        lines.push(seen.unwrap_or_else(|error| format!("no {}: {}", Snapshot::SPEC.name, error.message)));
        let details = json!({"flow": name, "step": index + 1, "steps": steps.len(), "not_done": left, "outputs": self.result.outputs, "cause": error.details});
        let hint = format!(
            "the steps before it are done, and the tab is still there: finish by hand; if the site has changed, then run firn keep {} --overwrite",
            quote_short(name)
        );
        // No boundary is to be got around by hand.
        let hint = if error.code.category() == Category::Policy { error.hint.to_string() } else { hint };
        let place = format!("{} stopped at {}", quote_short(name), steps[index].title());
        error
            .within(place)
            .with_hint(hint)
            .with_details(details)
            .with(OUTPUT, firn_core::text::inert(&lines.join("\n")))
    }
}

impl Flow {
    /// The values of its parameters. The others go to `choices`, if they are variables of its config.
    fn arguments(
        &self,
        given: &[(String, String)],
        choices: &mut Choices,
    ) -> Result<BTreeMap<String, Value>> {
        let (mut values, usage) =
            (BTreeMap::new(), || format!("call it as {}, with --set NAME=VALUE for each", self.call_form()));
        for (name, text) in given {
            match self
                .parameters
                .iter()
                .find(|parameter| parameter.name == *name)
                .map(|parameter| &parameter.default)
            {
                Some(Some(Input::Secret(_))) => {
                    return Err(Error::invalid(
                        format!("{} is a secret", quote_short(name)),
                        "store it with firn secret set",
                    ));
                }
                Some(Some(Input::List(_) | Input::Number(_) | Input::Flag(_))) => {
                    _ = values.insert(name.clone(), text.parse().unwrap_or_else(|_| json!(text)))
                }
                Some(_) => _ = values.insert(name.clone(), json!(text)),
                None if self.files.variables.contains_key(name) => {
                    _ = choices.set.insert(name.clone(), text.clone())
                }
                None => {
                    let near = nearest(name, self.parameters.iter().map(|parameter| parameter.name.as_str()));
                    let hint = near.map_or_else(usage, |near| format!("did you mean {}?", quote_short(near)));
                    return Err(Error::invalid(
                        format!("{} takes no {}", quote_short(&self.name), quote_short(name)),
                        hint,
                    ));
                }
            }
        }
        match self
            .parameters
            .iter()
            .find(|parameter| parameter.default.is_none() && !values.contains_key(&parameter.name))
        {
            Some(lacking) => Err(Error::invalid(
                format!("{} needs {}", quote_short(&self.name), quote_short(&lacking.name)),
                usage(),
            )),
            None => Ok(values),
        }
    }
}

/// Nothing is sent unless the whole flow compiles with these values. `timeout_ms` is for each step that has none,
/// and `on_step` gets each step's result.
pub fn replay(
    flow: &Flow,
    (given, timeout_ms): (&[(String, String)], Option<u64>),
    mut choices: Choices,
    run_host: &dyn RunHost,
    line: &mut dyn Dispatch,
    on_step: &dyn Fn(StepResult),
) -> Result<Replayed> {
    if let Some(obstacle) = flow.obstacle {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} is no flow for a tab, since it {obstacle}", quote_short(&flow.name)),
            "use firn run",
        ));
    }
    choices.is_in_agent_tab = true;
    let values = flow.arguments(given, &mut choices)?;
    let parameters = Vec::from_iter(given.iter().filter(|(name, _)| values.contains_key(name)).cloned());
    let compiled = CompiledFlow::new((&flow.files, &flow.project), (&flow.name, values), &choices, run_host)?;
    let _known = SecretGuard::hold(&compiled.secrets());

    let others = line.ask(Tabs {})?.tabs.into_iter().filter(|tab| !tab.active).map(|tab| tab.page_id);
    let page = PageState { foreign: others.collect(), ..PageState::default() };
    line.ask(NoteReplay { name: flow.name.clone(), parameters })?;
    let (values, result) = (
        [(UNIQUE_SLOT, unique().into())].into(),
        Replayed { steps: compiled.steps.len(), ..Replayed::default() },
    );
    let mut replayer = Replayer {
        line,
        run_host,
        began: Instant::now(),
        timeout_ms,
        page,
        values,
        partial: Vec::new(),
        secrets: BTreeMap::new(),
        result,
    };
    let failure = compiled.steps.iter().enumerate().find_map(|(index, step)| {
        let started = Instant::now();
        let outcome = replayer.take(&compiled, step, &compiled.steps[index + 1..]);
        let (status, duration_ms) = (Status::of(&outcome), started.elapsed().as_millis() as u64);
        let label = redact::text(&step.label).into_owned();
        on_step(StepResult { place: step.place.clone(), label, status, duration_ms });
        Some((index, outcome.err()?))
    });
    replayer.collect(&compiled, &flow.outputs);
    match failure {
        Some((index, error)) => {
            Err(scrub_error(replayer.stopped_at((&flow.name, &compiled.steps), index, error)))
        }
        None => Ok(replayer.result),
    }
}
