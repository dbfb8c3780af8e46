//! What a person does in an agent's window, as `page/person.js` and the browser report it.

use std::collections::BTreeMap;
use std::rc::Rc;

use firn_chromium::Session;
use firn_chromium::events::Event;
use firn_core::Progress;
use firn_core::journal::Entry;
use serde::Deserialize;
use serde_json::{Value, json};

use super::durable::Sighting;
use crate::element::FRAME_LIMIT;
use crate::tab::{Document, Phase};
use crate::{DialogAnswer, Tab, TabSet, script};

#[derive(Deserialize)]
struct Deed {
    command: String,
    args: Value,
    /// By the argument that each is.
    targets: BTreeMap<String, Sighting>,
}

impl Tab {
    /// To be called before the event changes the state.
    pub(crate) fn note_person(&self, session: &Session, event: &Event) {
        let Some(owner) = self.owner().filter(|owner| owner.journal.acting.get() == 0) else { return };
        match event {
            Event::BindingCalled(call) if call.name == script::BINDING => {
                let document = self.state().frames.document_in(session, call.execution_context_id);
                if let Some((deed, document)) = firn_chromium::parse_json(&call.payload).ok().zip(document) {
                    self.note_deed(&owner, deed, document);
                }
            }
            Event::DialogClosed(closed) => {
                let answer = DialogAnswer { accept: closed.result, text: Some(closed.user_input.clone()) };
                self.dialog().inspect(|dialog| self.note_answer(dialog, &answer));
            }
            // One that the page has not asked for comes from the address bar or the browser's buttons.
            Event::NavigationStarted(change)
                if change.frame_id == self.target_id
                    && change.url.starts_with("http")
                    && !change.is_same_document()
                    && !matches!(
                        self.state().frames.main_phase(),
                        Phase::Requested(_) | Phase::Started(_)
                    ) =>
            {
                owner.journal.add(owner.entry("open", json!({"url": change.url}), Some(self)));
            }
            _ => {}
        }
    }

    fn note_deed(&self, owner: &Rc<TabSet>, Deed { command, args, targets }: Deed, document: Rc<Document>) {
        let mut entry = owner.entry(&command, args, Some(self));
        let key = |name: &str, sighting: &Sighting| {
            format!("{name} {} {}", document.unique_id, sighting.unproven().locator.unwrap_or_default())
        };
        for (name, sighting) in &targets {
            entry.args[name] = key(name, sighting).into();
            entry.found.insert(key(name, sighting), sighting.unproven());
        }
        // Each key of a text reports it anew, and a double click first reports two clicks.
        let (superseded, most) =
            if command == "double-click" { ("click", 2) } else { ("fill", usize::from(command == "fill")) };
        for _ in 0..most {
            let is_superseded =
                |last: &mut Entry| last.command == superseded && last.args["target"] == entry.args["target"];
            owner.journal.entries.borrow_mut().pop_back_if(is_superseded);
        }
        let targets: Vec<_> =
            targets.into_iter().map(|(name, sighting)| (key(&name, &sighting), sighting)).collect();
        let (number, owner, Some(tab)) = (entry.number, owner.clone(), self.itself.upgrade()) else { return };
        owner.journal.add(entry);
        tokio::task::spawn_local(async move {
            for (key, sighting) in targets {
                let found = tab.prove(&document, &sighting, &Progress::new(None, FRAME_LIMIT)).await;
                if let Some(entry) =
                    owner.journal.entries.borrow_mut().iter_mut().rfind(|entry| entry.number == number)
                {
                    entry.found.insert(key, found);
                }
            }
        });
    }
}
