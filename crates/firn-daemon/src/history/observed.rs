//! History entries that come from no command: a person's input, and dialogs that `dialog-setup` answered.

use std::rc::Rc;

use firn_core::target::Locator;
use firn_engine::page::Tab;
use firn_engine::recorder::{Observed, ObservedTarget};
use firn_protocol::Command;
use firn_protocol::changes::DialogKind;
use firn_protocol::commands::{AnswerDialog, Click, DialogAction, DoubleClick, Fill, Open};
use firn_protocol::history::FOCUSED_BY_PERSON;
use firn_protocol::wire::Call;
use serde_json::Value;

use super::{History, Record, question};

/// A placeholder target for the element in a record's arguments. It is also the key in `Record::found`.
fn stand_in(target: &ObservedTarget) -> String {
    let hash = firn_core::hash_of(&target.key);
    Locator::TestId { value: format!("element-{hash:x}") }.to_string()
}

impl History {
    pub fn add_observed(self: &Rc<Self>, tab: &Tab, observed: Observed) {
        let Some(tabs) = tab.owner() else { return };
        let record = |call: Call| self.new_record(&tabs, &call.command, call.args, Some(tab));
        match observed {
            Observed::Dialog { dialog, accepted, text, by_person } if !(by_person && self.is_acting()) => {
                let action = if accepted { DialogAction::Accept } else { DialogAction::Dismiss };
                let answer = AnswerDialog {
                    action,
                    text: text.filter(|_| accepted && dialog.kind == DialogKind::Prompt),
                };
                self.add(Record { found: [question(&dialog)].into(), ..record(Call::of(&answer)) });
            }
            Observed::Navigation { url }
                if !self.is_acting()
                    && let Ok(url) = url.parse() =>
            {
                self.add(record(Call::of(&Open::at(url))));
            }
            Observed::Input { command, args, targets } if !self.is_acting() => {
                self.add_input(record(Call::new(&command, args)), targets);
            }
            _ => {}
        }
    }

    fn add_input(self: &Rc<Self>, mut record: Record, targets: Vec<ObservedTarget>) {
        for target in targets {
            let key = if target.argument == FOCUSED_BY_PERSON {
                target.argument.clone()
            } else {
                let key = stand_in(&target);
                record.args[&target.argument] = key.clone().into();
                key
            };
            record.found.insert(key.clone(), target.found);
            let (history, number) = (self.clone(), record.number);
            tokio::task::spawn_local(async move {
                let found = target.proven.await;
                let records = &mut *history.records.borrow_mut();
                records
                    .iter_mut()
                    .rfind(|record| record.number == number)
                    .map(|record| record.found.insert(key, found))
            });
        }
        // Each keystroke reports the fill anew, and a double click first reports two clicks.
        let superseded: &[_] = match &record.command {
            name if name == DoubleClick::SPEC.name => &[Click::SPEC.name; 2],
            name if name == Fill::SPEC.name => &[Fill::SPEC.name],
            _ => &[],
        };
        for name in superseded {
            self.records
                .borrow_mut()
                .pop_back_if(|last| last.command == *name && last.args["target"] == record.args["target"]);
        }
        self.add(record);
    }

    /// Records that a person took over a headless tab. Such a tab reports no input, so the steps are unknown.
    pub fn add_takeover(&self, tab: &Tab) {
        if let Some(tabs) = tab.owner().filter(|_| !tab.browser().is_headful()) {
            self.add(self.new_record(&tabs, "a person's input in the console", Value::Null, Some(tab)));
        }
    }
}
