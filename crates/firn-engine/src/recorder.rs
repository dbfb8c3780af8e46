//! What happens in a tab without a command: a person's input in its window, and dialogs that a standing answer closes.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use firn_chromium::Session;
use firn_chromium::events::Event;
use firn_core::Progress;
use firn_protocol::changes::Dialog;
use firn_protocol::history::RecordedElement;
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use serde_json::Value;

use crate::locators;
use crate::locators::ProposedLocator;
use crate::page::{FRAME_LIMIT, Feature, PageReport, Phase, Tab, TabSet};

pub enum Observed {
    /// A person's input, as the `command` and `args` that would repeat it on `targets`.
    Input {
        command: String,
        args: Value,
        targets: Vec<ObservedTarget>,
    },
    /// A person has used the address bar or the browser's buttons.
    Navigation {
        url: String,
    },
    Dialog {
        dialog: Dialog,
        accepted: bool,
        text: Option<String>,
        by_person: bool,
    },
}

pub struct ObservedTarget {
    /// The name of the command's argument that this target fills.
    pub argument: String,
    /// Identifies the element: the same element always has the same key.
    pub key: String,
    pub found: RecordedElement,
    /// Yields the element with a locator that has also been checked against other frames.
    pub proven: LocalBoxFuture<'static, RecordedElement>,
}

/// What `page/recorder.js` reports.
#[derive(Deserialize)]
struct UserInput {
    command: String,
    args: Value,
    targets: BTreeMap<String, ProposedLocator>,
}

type Observer = Box<dyn Fn(&Tab, Observed)>;

pub fn observe(tabs: &TabSet, observer: impl Fn(&Tab, Observed) + 'static) {
    _ = tabs.slots.get::<OnceCell<Observer>>().set(Box::new(observer));
}

pub(crate) fn record(tab: &Tab, observed: Observed) {
    if let Some(owner) = tab.owner()
        && let Some(observer) = owner.slots.get::<OnceCell<Observer>>().get()
    {
        observer(tab, observed);
    }
}

fn observed_in(tab: &Rc<Tab>, session: &Session, event: &Event) -> Option<Observed> {
    match (PageReport::of(event), event) {
        (Some(PageReport::UserInput(json)), Event::BindingCalled(call)) => {
            let document = tab.state().frames.document_in(session, call.execution_context_id)?;
            let UserInput { command, args, targets } = firn_chromium::parse_json(json).ok()?;
            let observed = |(argument, proposal): (String, ProposedLocator)| {
                let (tab, document, found) = (tab.clone(), document.clone(), proposal.unproven());
                let key = format!(
                    "{argument} {} {}",
                    document.unique_id,
                    found.locator.as_deref().unwrap_or_default()
                );
                let proven = async move {
                    locators::prove(&tab, &document, &proposal, &Progress::new(None, FRAME_LIMIT)).await
                };
                ObservedTarget { argument, key, found, proven: Box::pin(proven) }
            };
            Some(Observed::Input { command, args, targets: targets.into_iter().map(observed).collect() })
        }
        (_, Event::DialogClosed(closed)) => {
            let text = Some(closed.user_input.clone());
            Some(Observed::Dialog { dialog: tab.dialog()?, accepted: closed.result, text, by_person: true })
        }
        // A navigation that the page has not asked for is the person's.
        (_, Event::NavigationStarted(change))
            if change.frame_id == tab.target_id
                && change.url.starts_with("http")
                && !change.is_same_document()
                && !matches!(tab.state().frames.main_phase(), Phase::Requested(_) | Phase::Started(_)) =>
        {
            Some(Observed::Navigation { url: change.url.clone() })
        }
        _ => None,
    }
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        if tab.browser.is_headful()
            && let Some(observed) = observed_in(tab, session, event)
        {
            record(tab, observed);
        }
    }
}
