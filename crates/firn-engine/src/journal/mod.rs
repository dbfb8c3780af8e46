//! What an agent has done, and a person in its windows, with a durable locator for each element.

mod durable;
mod person;
mod variables;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use firn_core::journal::{Entry, FOCUS, Flow, Found};
use firn_core::spec::{Effect, Spec};
use firn_core::target::Target;
use serde_json::{Value, json};

use crate::{Dialog, DialogAnswer, Tab, TabSet};
pub(crate) use durable::Sightings;

const MOST_ENTRIES: usize = 1000;
const LARGEST_ARGUMENTS: usize = 32_000;

#[derive(Default)]
pub struct Journal {
    entries: RefCell<VecDeque<Entry>>,
    last_number: Cell<u64>,
    dropped: Cell<u64>,
    /// The flow that was last kept.
    kept: RefCell<Vec<Entry>>,
    /// The secrets of earlier flows, which a URL or a text may still hold.
    variables: RefCell<variables::Variables>,
    /// How many commands are acting. What the pages report meanwhile is their doing, and not a person's.
    acting: Cell<u32>,
}

impl Journal {
    pub(crate) fn is_acting(&self) -> bool {
        self.acting.get() > 0
    }

    fn next_number(&self) -> u64 {
        self.last_number.update(|number| number + 1);
        self.last_number.get()
    }

    /// By its number: an action ends after the dialogs that it raised.
    fn add(&self, mut entry: Entry) {
        if entry.args.to_string().len() > LARGEST_ARGUMENTS {
            (entry.command, entry.args) = (format!("{} of more than 32 KB", entry.command), Value::Null);
        }
        let entries = &mut *self.entries.borrow_mut();
        entries.insert(entries.partition_point(|other| other.number < entry.number), entry);
        if entries.len() > MOST_ENTRIES {
            entries.pop_front();
            self.dropped.update(|dropped| dropped + 1);
        }
    }

    /// A ref whose element has gone keeps the locator that it had.
    fn last_found(&self, target: &str) -> Option<Found> {
        self.entries.borrow().iter().rev().find_map(|entry| entry.found.get(target).cloned())
    }

    pub fn read(&self, with_values: bool) -> Flow {
        let is_repeat = self.entries.borrow().is_empty();
        let mut entries =
            if is_repeat { self.kept.borrow().clone() } else { self.entries.borrow().clone().into() };
        let values = self.variables.borrow_mut().take_secrets(&mut entries);
        Flow {
            entries,
            dropped: self.dropped.get(),
            is_repeat,
            values: if with_values { values } else { Default::default() },
        }
    }

    pub fn mark(&self, last_kept: Option<u64>) {
        self.read(false);
        let entries = &mut *self.entries.borrow_mut();
        let flow: Vec<_> = entries
            .drain(..entries.partition_point(|entry| entry.number <= last_kept.unwrap_or(u64::MAX)))
            .collect();
        self.dropped.take();
        if last_kept.is_none() || !flow.is_empty() {
            self.kept.replace(if last_kept.is_some() { flow } else { Vec::new() });
        }
    }
}

/// A command under way. It enters the journal only by [`Noting::end`].
pub struct Noting {
    tabs: Rc<TabSet>,
    /// The tab on which it has a turn.
    tab: Option<Rc<Tab>>,
    acts: bool,
    entry: Option<Entry>,
}

fn is_absence(args: &Value) -> bool {
    args["state"] == "hidden" || args["gone"] == true
}

fn targets_in(args: &Value) -> Vec<Target> {
    let fields = args["fields"].as_array().into_iter().flatten();
    let named = fields.chain([args]).flat_map(|args| {
        ["target", "ref", "source", "destination", "in"].map(|name| args[name].as_str()?.parse().ok())
    });
    named.flatten().collect()
}

/// A prompt's question stands for the name of a field.
fn question(dialog: &Dialog) -> (String, Found) {
    (FOCUS.into(), Found { name: dialog.message.clone(), ..Found::default() })
}

impl TabSet {
    fn entry(&self, command: &str, args: Value, tab: Option<&Tab>) -> Entry {
        Entry {
            number: self.journal.next_number(),
            command: command.to_owned(),
            args,
            tab: tab.map(Tab::id),
            tabs: self.all().iter().filter(|tab| !tab.is_panel()).map(|tab| tab.id()).collect(),
            url: tab.map(|tab| tab.state().url.clone()).into(),
            found: tab.and_then(Tab::dialog).iter().map(question).collect(),
            ..Entry::default()
        }
    }

    /// `turn` is the tab on which the command has its turn, and `chosen` the one that its caller names.
    pub fn begin_noting(
        self: &Rc<Self>,
        spec: Spec,
        args: Value,
        timeout: Option<Duration>,
        (turn, chosen): (Option<&Rc<Tab>>, Option<&str>),
    ) -> Noting {
        let asserts = spec.name.starts_with("verify-") || spec.name.starts_with("wait");
        let is_step = asserts || matches!(spec.effect, Effect::Input | Effect::Navigate);
        let entry = (is_step && !matches!(spec.name, "batch" | "switch-tab")).then(|| {
            let tab = turn.cloned().or_else(|| self.get(args["page_id"].as_str().or(chosen)).ok());
            let entry = self.entry(spec.name, args, tab.as_deref());
            Entry { timeout_ms: timeout.map(|timeout| timeout.as_millis() as u64), ..entry }
        });
        if let Some((tab, entry)) = turn.zip(entry.as_ref()).filter(|_| !spec.name.starts_with("eval")) {
            let asserted = entry.args["text"].as_str().filter(|_| asserts);
            let claim = json!({"asserted": asserted, "isAbsence": is_absence(&entry.args)});
            tab.sightings.replace(Sightings::of(
                targets_in(&entry.args),
                claim,
                spec.effect == Effect::Input,
            ));
        }
        let acts = spec.effect != Effect::Read && spec.name != "batch";
        self.journal.acting.update(|acting| acting + u32::from(acts));
        Noting { tabs: self.clone(), tab: turn.cloned(), acts, entry }
    }
}

impl Noting {
    /// Of a command that failed, only the fields that it did fill are kept.
    pub fn end(mut self, has_succeeded: bool) {
        let (is_done, awaited) = self.tab.as_ref().map_or((false, None), |tab| {
            let sightings = &mut *tab.sightings.borrow_mut();
            (sightings.is_done, sightings.awaited.take())
        });
        if let Some(Entry { command, args, .. }) = &mut self.entry {
            if is_done {
                args["expect"].take();
            }
            if let Some(text) = awaited.filter(|_| command.starts_with("wait") && args["text"].is_null()) {
                (*command, *args) = ("wait".into(), json!({"text": text}));
            }
        }
        if !has_succeeded && !is_done {
            let filled = self.tab.as_ref().map_or(0, |tab| tab.sightings.borrow().filled);
            let Some(Entry { args, .. }) = self.entry.as_mut().filter(|_| filled > 0) else { return };
            args["fields"].as_array_mut().into_iter().for_each(|fields| fields.truncate(filled));
            args["submit"] = false.into();
        }
        let (Some(mut entry), journal) = (self.entry.take(), &self.tabs.journal) else { return };
        entry.found.extend(self.tab.iter().flat_map(|tab| tab.sightings.take().into_found()));
        for target in targets_in(&entry.args).iter().filter(|target| matches!(target, Target::Ref(_))) {
            let target = target.to_string();
            let is_poor =
                entry.found.get(&target).is_none_or(|found| found.locator.is_none() || found.is_fragile);
            // The locator that an action used is known to find the element, where a later one might only fail to.
            if is_poor || entry.args["state"] == "hidden" {
                entry
                    .found
                    .extend(journal.last_found(&target).filter(|_| !self.acts).map(|found| (target, found)));
            }
        }
        if matches!(entry.command.as_str(), "new-tab" | "search" | "forward")
            && let Some(tab) = self.tab.clone().or_else(|| self.tabs.get(None).ok())
        {
            let url = entry.args["url"].as_str().map_or(tab.state().url.clone(), str::to_owned);
            (entry.command, entry.args, entry.tab) = ("open".into(), json!({"url": url}), Some(tab.id()));
        }
        // An agent that waits for a person asserts what comes after that person's steps.
        if !self.acts {
            entry.number = journal.next_number();
        }
        journal.add(entry);
    }
}

impl Drop for Noting {
    fn drop(&mut self) {
        self.tabs.journal.acting.update(|acting| acting - u32::from(self.acts));
        self.tab.iter().for_each(|tab| drop(tab.sightings.take()));
    }
}

impl Tab {
    /// A window reports a person's input itself.
    pub(crate) fn note_takeover(&self) {
        let owner = self.owner().filter(|_| !self.browser.is_headful());
        owner.inspect(|owner| {
            owner.journal.add(owner.entry("a person's input in the console", Value::Null, Some(self)))
        });
    }

    /// For an answer that no command gave.
    pub(crate) fn note_answer(&self, dialog: &Dialog, answer: &DialogAnswer) {
        let text = answer.text.as_ref().filter(|_| answer.accept && dialog.kind == "prompt");
        let args = json!({"action": if answer.accept { "accept" } else { "dismiss" }, "text": text});
        self.owner().inspect(|owner| {
            owner
                .journal
                .add(Entry { found: [question(dialog)].into(), ..owner.entry("dialog", args, Some(self)) })
        });
    }
}
