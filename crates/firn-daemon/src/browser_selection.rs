//! Selects the browser for a call that names no profile: an attached one, the everyday Chrome, or firn's own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use firn_core::caller::{BrowserSelection, BrowserSource, Caller};
use firn_core::remote::Backend;
use firn_core::{Code, Error, Hint, Result};
use firn_engine::conditions;
use firn_protocol::Notice;
use firn_protocol::spec::Needs;
use firn_protocol::wire::Reply;
use serde_json::json;

use crate::agent::Agent;
use crate::daemon::{Daemon, is_under};

/// The browser last selected for each agent, by agent name.
#[derive(Default)]
pub(crate) struct Selections(RefCell<HashMap<String, LastBrowser>>);

#[derive(Clone)]
struct LastBrowser {
    slot: String,
    /// `None` if an earlier daemon made the selection.
    source: Option<BrowserSource>,
    /// Counts the calls in flight: each holds a clone.
    calls: Rc<()>,
}

impl Selections {
    pub fn recall(&self, agent: &str, slot: &str) {
        self.0.borrow_mut().insert(
            agent.to_owned(),
            LastBrowser { slot: slot.to_owned(), source: None, calls: Rc::default() },
        );
    }

    /// Forgets the agent `held` and its sub-agents. Returns the profile keys of their browsers.
    pub fn forget(&self, held: &str) -> Vec<String> {
        self.0.borrow_mut().extract_if(|agent, _| is_under(agent, held)).map(|(_, last)| last.slot).collect()
    }

    fn of(&self, agent: &str) -> Option<LastBrowser> {
        self.0.borrow().get(agent).cloned()
    }

    /// Forgets an evicted agent's browser, unless the agent attached to it and so must stay there.
    pub fn forget_default(&self, agent: &str, slot: &str) {
        if self
            .of(agent)
            .is_some_and(|last| last.slot == slot && !matches!(last.source, Some(BrowserSource::Attached(_))))
        {
            self.0.borrow_mut().remove(agent);
        }
    }
}

/// The browser selection for one call. While it lives, the agent is not moved to another browser.
#[derive(Default)]
pub(crate) struct Selection {
    _call: Rc<()>,
    news: Option<Notice>,
    state_reset: bool,
    /// Whether the reset has ended routes or the like, on which the command may rely.
    lost_conditions: bool,
    /// Whether the browser is an attached one that an earlier call's flag chose.
    stays_attached: bool,
    backend: Option<Backend>,
}

impl Selection {
    /// After a move to another browser, refuses a command that relies on the lost page or on lost routes.
    pub fn admit(&self, needs: Option<Needs>) -> Result<()> {
        let hint = match needs {
            Some(Needs::Tab | Needs::AnyTab | Needs::Browser) if self.lost_conditions => {
                "set those again if you need them, and run firn open URL"
            }
            Some(Needs::Tab) if self.state_reset => "run firn open URL, and take a new snapshot",
            _ => return Ok(()),
        };
        Err(Error::new(Code::NoActiveTab, "nothing was done", hint))
    }

    pub fn tell(self, outcome: Result<Reply>) -> Result<Reply> {
        let Self { news, state_reset, backend, stays_attached, .. } = self;
        match outcome {
            Ok(mut reply) => {
                reply.notices.splice(..0, news);
                Ok(Reply { state_reset, backend, ..reply })
            }
            Err(mut error) => {
                if stays_attached && error.code == Code::EndpointUnreachable {
                    error.hint = format!("{}; or leave it with --browser-url off", error.hint).into();
                }
                if state_reset {
                    error.details.get_or_insert_with(|| json!({}).into())["state_reset"] = true.into();
                }
                Err(news.into_iter().fold(error, |error, news| Error {
                    message: format!("{news}; {}", error.message),
                    ..error
                }))
            }
        }
    }
}

impl Daemon {
    /// Finds the caller's agent without selecting a browser, for a request that must not move it.
    pub fn agent_where_it_is(&self, mut caller: Caller) -> Rc<Agent> {
        if caller.selection != BrowserSelection::Fixed && caller.source == BrowserSource::Main {
            caller.source =
                self.selections.of(&caller.agent).and_then(|last| last.source).unwrap_or_default();
        }
        self.agent(&caller)
    }

    pub async fn select_browser(&self, caller: &mut Caller) -> Result<Selection> {
        if caller.selection == BrowserSelection::Fixed {
            if caller.source == BrowserSource::Everyday {
                self.require_everyday_chrome().await?;
            }
            return Ok(Selection::default());
        }
        let is_chosen =
            caller.source != BrowserSource::Main || caller.selection == BrowserSelection::Detaching;
        if caller.source == BrowserSource::Main {
            let has_chrome = self.has_everyday_chrome().await;
            caller.source = self.pick(caller, has_chrome)?;
        }
        let (slot, backend, former) =
            (caller.profile_key(), caller.source.backend(), self.selections.of(&caller.agent));
        let calls = former.as_ref().map(|former| former.calls.clone()).unwrap_or_default();
        let last =
            LastBrowser { slot: slot.clone(), source: Some(caller.source.clone()), calls: calls.clone() };
        self.selections.0.borrow_mut().insert(caller.agent.clone(), last);
        let mut selection = Selection {
            _call: calls,
            backend: Some(backend).filter(|it| *it != Backend::Managed),
            stays_attached: backend == Backend::Attached && !is_chosen,
            ..Selection::default()
        };
        match former {
            Some(former) if former.slot == slot => {}
            Some(former) if !is_chosen => {
                let tabs = self
                    .known_slot(&former.slot)
                    .and_then(|slot| Some(slot.agent(&caller.agent)?.tabs.clone()));
                selection.lost_conditions =
                    tabs.is_some_and(|tabs| conditions::conditions(&tabs).summary().is_some());
                let ended = if selection.lost_conditions {
                    "; your routes, headers and emulation have ended"
                } else {
                    ""
                };
                selection.news =
                    Some(Notice::StateReset { news: self.leave(caller, &former.slot).await + ended });
                selection.state_reset = true;
            }
            _ => selection.news = (backend == Backend::Everyday).then_some(Notice::InBrowser { backend }),
        }
        Ok(selection)
    }

    fn pick(&self, caller: &Caller, has_chrome: bool) -> Result<BrowserSource> {
        let former = self.selections.of(&caller.agent);
        // Two references are no calls: the one in `selections`, and `former`.
        let is_busy = former.as_ref().is_some_and(|former| Rc::strong_count(&former.calls) > 2);
        let agent_in =
            |source: &BrowserSource| self.known_slot(&source.key(&caller.profile))?.agent(&caller.agent);
        let is_bounded = !caller.destinations.is_empty()
            || !caller.browser_options.is_empty()
            || caller.read_only
            || caller.proxy.as_deref().is_some_and(|proxy| proxy != "off");
        Ok(match former.and_then(|former| former.source) {
            Some(source @ BrowserSource::Attached(_)) if caller.selection != BrowserSelection::Detaching => {
                source
            }
            Some(BrowserSource::Attached(_)) if !has_chrome => BrowserSource::Main,
            Some(source @ (BrowserSource::Main | BrowserSource::Everyday)) if is_busy => source,
            _ if !has_chrome || caller.fresh_context => BrowserSource::Main,
            // An agent with tabs in the everyday Chrome stays there, even if Chrome must refuse this call.
            Some(BrowserSource::Everyday)
                if agent_in(&BrowserSource::Everyday).is_some_and(|agent| agent.is_in_use()) =>
            {
                BrowserSource::Everyday
            }
            _ if is_bounded
                || crate::saved_policy::read(&self.home, &caller.profile)? != Default::default() =>
            {
                BrowserSource::Main
            }
            Some(BrowserSource::Main)
                if agent_in(&BrowserSource::Main).is_some_and(|agent| !agent.may_move()) =>
            {
                BrowserSource::Main
            }
            _ => BrowserSource::Everyday,
        })
    }

    /// Closes the agent's tabs in the browser that it leaves. Returns the text of the notice.
    async fn leave(&self, caller: &Caller, slot: &str) -> String {
        let former = self.known_slot(slot).and_then(|slot| Some(slot.agent(&caller.agent)?.tabs.clone()));
        let fate = match former.as_ref().map(|tabs| (tabs.get(None), tabs.loss())) {
            Some((Ok(tab), _)) => format!("; your tabs were closed, the last at {}", tab.url()),
            Some((_, Some(loss))) if loss.code == Code::BrowserLost => format!("; {}", loss.message),
            _ => String::new(),
        };
        self.clear_out(slot, |agent| agent == caller.agent).await;
        let news = format!(
            "you are now in {}, with its logins and without your refs{fate}",
            caller.source.backend().title()
        );
        let agent = self.agent(caller);
        agent.tabs.close_all().await;
        agent.set_reported_loss(Error::new(Code::NoActiveTab, news.clone(), Hint::OpenUrl));
        news
    }
}
