//! The entries of a history as one scenario, with the steps that move between its tabs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use firn_core::target::Target;
use firn_core::text::{count, inert_line};
use firn_core::{Code, Error, Result};
use firn_protocol::commands::ExtensionInfo;
use firn_protocol::history::{Flow, HistoryEntry, RecordedElement};
use firn_protocol::step;
use firn_protocol::steps::{Step, Text};
use serde_json::Value;

use super::outputs::{is_glance, name_outputs};
use super::parameters;

#[derive(Default)]
pub struct Scenario {
    pub steps: Vec<Step>,
    pub variables: BTreeSet<String>,
    /// Each parameter's name, and the value that it had.
    pub parameters: Vec<(String, String)>,
    pub outputs: Vec<String>,
    /// Whether the scenario enters a password, and so must begin logged out.
    pub logs_in: bool,
    /// The attribute in which the flow's test ids were found.
    pub test_id_attribute: Option<String>,
    /// The extensions that the flow has used, or that were loaded during it.
    pub extensions: Vec<ExtensionInfo>,
    /// Where a replay differs from what was done, or may break.
    pub notes: Vec<String>,
}

/// What is to be made of a history.
pub struct Wanted<'a> {
    pub name: &'a str,
    /// Names, each with the value that is to become that parameter.
    pub parameters: Vec<(String, String)>,
    /// Whether it is for calling, so that all it has read from elements is an output.
    pub is_tool: bool,
}

/// Tracks which tabs a replay of the steps so far would have open.
#[derive(Default)]
struct Tabs {
    /// Tabs that were open before the flow, and that it has not used.
    foreign: Vec<String>,
    open: Vec<String>,
    current: Option<String>,
    /// Whether the last step may have opened an extension's popup or panel, which a replay then goes on in.
    may_be_in_panel: bool,
}

impl Tabs {
    /// The step that brings a replay to the entry's tab, and whether that step also loads `loads`, the URL that
    /// the entry itself navigates to.
    fn reach(&mut self, entry: &HistoryEntry, loads: Option<&Text>) -> (Option<Step>, bool) {
        self.open.retain(|tab| entry.tabs.contains(tab) || entry.tab.as_ref() == Some(tab));
        let is_load = loads.is_some();
        let Some(tab) = entry.tab.clone() else { return (None, false) };
        // An extension's popup or side panel is not among the tabs, and has no lasting place in their order.
        if let (Text::Plain(url), false, false) =
            (&entry.url, entry.tabs.contains(&tab) || is_load, self.open.is_empty())
        {
            let is_there = self.current.replace(tab.clone()).is_some_and(|current| current == tab)
                || self.may_be_in_panel;
            let page = url.splitn(4, '/').nth(3).map(|page| format!("/{page}"));
            return ((!is_there).then(|| step!(SwitchTab { url: page })), false);
        }
        // Any unknown tab is a popup, except a first tab that the entry's own navigation opened.
        let is_popup = |other: &&String| {
            let is_made = **other == tab && is_load && self.open.is_empty();
            !(is_made || self.open.contains(other) || self.foreign.contains(other))
        };
        let popups: Vec<_> = entry.tabs.iter().filter(is_popup).cloned().collect();
        self.open.extend(popups);
        let was_current = self.current.replace(tab.clone()).is_some_and(|current| current == tab);
        if let Some(at) = self.open.iter().position(|other| *other == tab) {
            return ((!was_current).then(|| step!(SwitchTab { index: at + 1 })), false);
        }
        let url = loads.unwrap_or(&entry.url).clone();
        let opening =
            if self.open.is_empty() { step!(Navigate { url: url }) } else { step!(NewTab { url: url }) };
        self.foreign.retain(|other| *other != tab);
        self.open.push(tab);
        (Some(opening), is_load)
    }
}

pub(crate) fn is_trigger(step: &Step) -> bool {
    matches!(
        step,
        Step::ExtensionAction { .. }
            | Step::ExtensionPanel { .. }
            | Step::ExtensionCommand { .. }
            | Step::ExtensionMenu { .. }
    )
}

fn is_weak(found: &RecordedElement) -> bool {
    found.is_fragile
        || matches!(found.locator.as_deref().map(str::parse), Some(Ok(Target::Locator(locator))) if locator.is_positional())
}

impl Scenario {
    /// The flow's relative paths start at `here`, and the scenario's at `folder`.
    pub fn of(flow: &Flow, mut wanted: Wanted, here: &Path, folder: &Path) -> Result<Self> {
        // A flow that was run, and then finished by hand, is kept again from where it began, with the same parameters.
        let replay = flow.replay.as_ref().filter(|replay| replay.name == wanted.name);
        let entries = &flow.entries[flow
            .entries
            .partition_point(|entry| replay.is_some_and(|replay| entry.number <= replay.after))..];
        if wanted.parameters.is_empty() {
            wanted.parameters.extend(replay.iter().flat_map(|replay| replay.parameters.clone()));
        }
        let is_tool = wanted.is_tool || !wanted.parameters.is_empty();
        let (mut scenario, mut tabs) = (Self::default(), None::<Tabs>);
        let mut left_out = BTreeMap::<_, BTreeSet<_>>::new();
        for (index, entry) in entries.iter().enumerate() {
            let is_own = |tab: &String| tabs.as_ref().is_some_and(|tabs| !tabs.foreign.contains(tab));
            let loads = match entry.steps.as_deref() {
                Ok([]) => continue,
                _ if is_glance(entry, &entries[index + 1..], is_tool) => continue,
                Ok([step]) if entry.is_glance && scenario.steps.last() == Some(step) => continue,
                Ok(
                    steps @ [Step::ExtensionPermissions { .. } | Step::Read { .. } | Step::Passkey { .. }],
                ) => {
                    scenario.steps.extend_from_slice(steps);
                    continue;
                }
                // A clock that was set in an empty tab is for the page that comes next.
                Ok(steps @ [Step::Clock { .. }])
                    if tabs.is_none()
                        && matches!(&entry.url, Text::Plain(url) if url.is_empty() || url == "about:blank") =>
                {
                    scenario.steps.extend_from_slice(steps);
                    continue;
                }
                Ok([Step::CloseTab { .. }]) if !entry.tab.as_ref().is_some_and(is_own) => continue,
                Ok([Step::Navigate { url, .. }, ..]) => Some(url),
                Ok(_) => None,
                Err(cause) => {
                    left_out.entry(cause.to_string()).or_default().insert(entry.command.as_str());
                    continue;
                }
            };
            let tabs = tabs.get_or_insert_with(|| Tabs { foreign: entry.tabs.clone(), ..Tabs::default() });
            let (approach, has_loaded) = tabs.reach(entry, loads);
            for mut step in
                approach.into_iter().chain(entry.steps.iter().flatten().skip(has_loaded.into()).cloned())
            {
                if let Step::Upload { files, .. } = &mut step {
                    let paths = files.all().iter().map(|path| here.join(path));
                    *files = Vec::from_iter(paths.map(|path| {
                        path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned()
                    }))
                    .into();
                }
                scenario.add(step, entry);
            }
            tabs.may_be_in_panel = scenario.steps.last().is_some_and(is_trigger);
            let mut by_test_id = entry
                .elements
                .iter()
                .filter(|found| found.locator.as_ref().is_some_and(|one| one.contains("testid=")));
            scenario.test_id_attribute =
                by_test_id.find_map(|found| found.test_id_attribute.clone()).or(scenario.test_id_attribute);
            scenario.logs_in |= entry.logs_in;
        }
        let is_in_extension = |entry: &HistoryEntry| {
            entry.command.starts_with("extension ")
                || matches!(&entry.url, Text::Plain(url) if url.starts_with("chrome-extension:"))
        };
        scenario
            .extensions
            .extend(flow.extensions.iter().filter(|_| flow.entries.iter().any(is_in_extension)).cloned());
        let causes = left_out.iter().map(|(cause, commands)| {
            format!("left out {}: {cause}", Vec::from_iter(commands.iter().copied()).join(", "))
        });
        scenario.notes.extend(causes);
        scenario.notes.extend((flow.dropped > 0).then(|| {
            format!("the history had dropped the first {}", count(flow.dropped as usize, "command"))
        }));
        if scenario.steps.is_empty() {
            let notes: String = scenario.notes.iter().map(|note| format!("; {note}")).collect();
            return Err(Error::new(
                Code::NothingToKeep,
                format!("this agent has taken no step to keep{notes}"),
                "open a page and act on it first, with the same --agent and --profile",
            ));
        }
        scenario.notes.extend(
            flow.is_repeat
                .then(|| "nothing was done since the last keep, so these are its steps again".into()),
        );
        scenario
            .notes
            .extend(replay.map(|_| "steps from before the last run of this flow are left out".into()));
        scenario.name_values(wanted.parameters)?;
        if scenario.outputs.is_empty()
            && !scenario.steps.iter().any(|step| matches!(step, Step::Assert { .. }))
        {
            scenario.notes.push("it asserts nothing: end a flow with verify-text or the like".into());
        }
        Ok(scenario)
    }

    fn name_values(&mut self, given: Vec<(String, String)>) -> Result<()> {
        self.outputs =
            name_outputs(&mut self.steps, &Vec::from_iter(given.iter().map(|(name, _)| name.as_str())));
        self.notes.extend(parameters::apply(&mut self.steps, &given)?);
        for (name, value) in given {
            let is_new = self.parameters.iter().all(|(other, _)| *other != name);
            self.parameters.extend(is_new.then_some((name, value)));
        }
        Ok(())
    }

    /// The steps for a reader, with `${{ name }}` for each parameter.
    pub fn shown_steps(&self) -> Vec<Value> {
        let mut steps = self.written_steps();
        steps.iter_mut().for_each(super::addresses::as_template);
        steps
    }

    fn add(&mut self, step: Step, entry: &HistoryEntry) {
        let is_used = |found: &&RecordedElement| {
            found.written().is_some_and(|one| step.locators().contains(&Some(&one)))
        };
        for found in entry.elements.iter().filter(|found| is_weak(found)).filter(is_used) {
            let (number, locator) =
                (self.steps.len() + 1, inert_line(found.locator.as_deref().unwrap_or_default()));
            self.notes.push(format!(
                "step {number} has a weak locator, which a small change to the page may break: {locator}"
            ));
        }
        self.variables.extend(step.variable().map(str::to_owned));
        self.steps.push(step);
    }

    pub(super) fn written_steps(&self) -> Vec<Value> {
        self.steps.iter().map(super::written_step).collect()
    }
}
