//! The one way in to the catalog: gives each command what its spec asks for, and its turn on the tab.

use std::cell::RefCell;
use std::rc::Rc;

use firn_commands::{Context, Host, Output, Prepared};
use firn_core::spec::Needs;
use firn_core::wire::{Caller, Reply, Request};
use firn_core::{Progress, Result};
use firn_engine::TabSet;
use futures_util::future::LocalBoxFuture;

use crate::daemon::{Daemon, Lease};

struct Dispatcher<'a> {
    daemon: &'a Daemon,
    caller: &'a Caller,
    tabs: Rc<TabSet>,
    leased: bool,
    used_tab: RefCell<Option<String>>,
}

impl Host for Dispatcher<'_> {
    fn dispatch(&self, command: Prepared) -> LocalBoxFuture<'_, Result<Box<dyn Output>>> {
        Box::pin(async move {
            let Self { daemon, caller, tabs, leased, .. } = self;
            let (needs, chosen_tab) = (command.spec.needs, caller.tab.as_deref());
            let browser = match needs {
                Needs::Browser | Needs::AnyTab => Some(daemon.browser_for(caller, tabs, *leased).await?),
                Needs::SoleBrowser => Some(daemon.sole_browser_for(caller, tabs, *leased).await?),
                Needs::Nothing | Needs::Tab => None,
            };
            let tab = match (needs, &browser) {
                (Needs::AnyTab, Some(browser)) if chosen_tab.is_none() => {
                    Some(tabs.current_or_new(browser).await?)
                }
                (Needs::AnyTab | Needs::Tab, _) => Some(tabs.get(chosen_tab)?),
                _ => None,
            };
            if needs == Needs::Tab {
                daemon.require_suitable(caller, tabs, *leased)?;
            }
            // The clock starts here: a browser's start is not the page's delay.
            let progress = Progress::new(command.timeout, command.spec.timeout);
            let _turn = match &tab {
                Some(tab) => Some(tab.turn(&progress).await?),
                None => None,
            };
            progress.renew();
            self.used_tab.replace(tab.as_ref().map(|tab| tab.id()));
            let context = Context {
                host: self,
                home: &daemon.home,
                caller,
                tabs,
                progress: &progress,
                browser,
                tab: tab.clone(),
            };
            let step = tabs.begin_step(command.spec, &command.shown_args, tab.as_ref()).await;
            let outcome = command.run(&context).await.map_err(|error| progress.explain(error));
            if let Some(step) = step {
                step.end(outcome.as_ref().map(ToString::to_string)).await;
            }
            outcome
        })
    }
}

pub(crate) async fn run(daemon: &Daemon, request: Request, lease: Option<&Lease>) -> Result<Reply> {
    let caller = &request.caller;
    let command = firn_commands::prepare(request.call, caller)?;
    let tabs = lease.map_or_else(|| daemon.tabs_of(caller), |lease| lease.tabs.clone());
    let dispatcher =
        Dispatcher { daemon, caller, tabs, leased: lease.is_some(), used_tab: RefCell::default() };
    let outcome = dispatcher.dispatch(command).await;
    daemon.record_tabs(false);
    let output = outcome?;
    let tab = dispatcher.used_tab.take().or_else(|| dispatcher.tabs.get(None).ok().map(|tab| tab.id()));
    let reply = Reply { tab, notices: dispatcher.tabs.take_notices(), ..Reply::default() };
    Ok(if request.json {
        Reply { data: output.data(), ..reply }
    } else {
        Reply { text: output.to_string(), ..reply }
    })
}
