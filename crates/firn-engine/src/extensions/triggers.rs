//! What a person does to an extension from the browser's own interface: its button, panel, shortcuts and menu items.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::duration::now_ms;
use firn_core::text::{inert_line, quote_short, shorten};
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::commands::{ActionClicked, ExtensionMenu, WorkerState};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Extension;
use crate::actions::{REACTION, Reporting};
use crate::input::Chord;
use crate::page::{Tab, TabSet, lone_function};
use crate::{actions, input, logs, navigation};

const ANSWER_LIMIT: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Trigger<'a> {
    Action,
    Panel,
    Command(&'a str),
    Menu(&'a ExtensionMenu),
}

struct Triggered {
    summary: String,
    /// Whether a popup or a panel is sure to open.
    opens_something: bool,
    imitation: Option<String>,
}

fn failed(cause: impl Into<String>, hint: impl Into<Hint>) -> Error {
    Error::new(Code::ExtensionFailed, cause, hint)
}

/// A shortcut as the browser lists it on Linux and Windows, such as `Ctrl+Shift+Y`.
fn chord_of(shortcut: &str) -> Option<Chord> {
    let key = |name: &str| match name.strip_suffix(" Arrow") {
        Some(direction) => format!("Arrow{direction}"),
        None => name.replace("Ctrl", "Control").replace("Comma", ",").replace("Period", ".").replace(' ', ""),
    };
    shortcut.contains('+').then(|| Vec::from_iter(shortcut.split('+').map(key)).join("+").parse().ok())?
}

impl Extension {
    /// Calls a function of `page/extension-triggers.js` in one of the extension's own contexts.
    pub(super) async fn ask<T: for<'de> Deserialize<'de>>(
        &self,
        context: &Tab,
        name: &str,
        args: Value,
        progress: &Progress,
    ) -> Result<T> {
        let code = format!(
            "({})().{name}(...{args})",
            lone_function(include_str!("../../page/extension-triggers.js"))
        );
        let asking = tokio::time::timeout_at(
            progress.deadline(),
            context.session.call(cdp::runtime::evaluate_with_gesture(&code)),
        );
        let reply = asking
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or_else(|| failed("it does not answer", Hint::SeeConsole))?;
        let value = reply.into_result().map_err(|thrown| {
            let summary = thrown.summary();
            failed(
                summary.rsplit_once("Error: ").map_or(&*summary, |(_, cause)| cause),
                "check the name against the extension's code and manifest",
            )
        })?;
        serde_json::from_value(value.value.unwrap_or_default()).map_err(Error::internal)
    }

    /// Asks in a hidden tab at the extension's origin.
    pub(super) async fn ask_own_page<T: for<'de> Deserialize<'de>>(
        &self,
        function: &str,
        arguments: Value,
        progress: &Progress,
    ) -> Result<T> {
        let url = format!("{}manifest.json", self.origin());
        let hidden = navigation::hidden_at(&url, &self.owner()?, &self.browser, progress).await?;
        self.ask(&hidden.tab, function, arguments, progress).await
    }

    async fn running_worker(&self, progress: &Progress) -> Result<Rc<Tab>> {
        self.start_worker(progress).await?;
        // Most extensions make their menu items as they are installed.
        self.await_first_deeds().await;
        self.worker().ok_or_else(|| failed("its worker does not run", Hint::SeeConsole))
    }

    async fn click_action(&self, tab: &Tab) -> Result<Triggered> {
        if !self.manifest.borrow().has_action {
            return Err(failed("its manifest has no action", r#"add "action": {} to it"#));
        }
        let declared = self.manifest.borrow().popup.is_some();
        // The worker can override or remove the manifest's popup.
        let opens_something = match self.worker().filter(|_| self.worker_state() == WorkerState::Running) {
            Some(worker) => self
                .ask(&worker, "actionOpensSomething", json!([]), &Progress::new(None, ANSWER_LIMIT))
                .await
                .unwrap_or(declared),
            None => declared,
        };
        self.browser.call(cdp::extensions::trigger_action(&self.id, &browser_tab(tab).await?)).await?;
        Ok(Triggered {
            summary: format!("clicked the action of {}", quote_short(&self.name)),
            opens_something,
            imitation: None,
        })
    }

    /// The browser takes the call from a page of the extension, but not from its worker.
    async fn open_panel(&self, window: i64, progress: &Progress) -> Result<Triggered> {
        self.ask_own_page::<()>("openPanel", json!([window]), progress).await?;
        Ok(Triggered {
            summary: format!("opened the side panel of {}", quote_short(&self.name)),
            opens_something: true,
            imitation: None,
        })
    }

    async fn press_command(
        &self,
        command: &str,
        (tab, window): (&Rc<Tab>, i64),
        progress: &Progress,
    ) -> Result<Triggered> {
        let worker = self.running_worker(progress).await?;
        let shortcut: String = self.ask(&worker, "expectCommand", json!([command]), progress).await?;
        let shortcut = input::spelled_out(&shortcut);
        let name = quote_short(command);
        let Some(chord) = chord_of(&shortcut) else {
            self.ask::<()>(&worker, "dispatchCommand", json!([command, window]), progress).await?;
            let why = if shortcut.is_empty() {
                "the command has no shortcut, as when the browser or another extension, even an unloaded one, has its keys"
            } else {
                "its shortcut cannot be pressed here"
            };
            let imitation = Some(format!("{why}, so its listeners were called directly, without activeTab"));
            return Ok(Triggered {
                summary: format!("sent the command {name}"),
                opens_something: false,
                imitation,
            });
        };
        input::send_shortcut(tab, &chord, progress).await?;
        if !self.ask::<bool>(&worker, "hasHeardCommand", json!([]), progress).await? {
            let message =
                format!("{shortcut} was pressed, but the command {name} did not reach the extension");
            return Err(Error::new(
                Code::ActionUnconfirmed,
                message,
                "try it on a web page, with no dialog open",
            ));
        }
        Ok(Triggered {
            summary: format!("pressed {shortcut} for the command {name}"),
            opens_something: false,
            imitation: None,
        })
    }

    async fn choose_menu_item(
        &self,
        menu: &ExtensionMenu,
        (tab, window): (&Tab, i64),
        progress: &Progress,
    ) -> Result<Triggered> {
        let worker = self.running_worker(progress).await?;
        let selected: String =
            tab.inspector(&*tab.main_document(progress).await?, "selectedText", json!([]), progress).await?;
        let (url, selection) = (
            tab.state().url.clone(),
            menu.selection.clone().or(Some(selected).filter(|text| !text.is_empty())),
        );
        // A click on the toolbar button grants activeTab too, and may stand in if it does nothing else.
        let may_grant: bool =
            self.ask(&worker, "prepareMenuItem", json!([menu.item, window]), progress).await?;
        let grant = async {
            self.browser.call(cdp::extensions::trigger_action(&self.id, &browser_tab(tab).await?)).await
        };
        let has_grant = may_grant && grant.await.is_ok();
        let info = json!({"pageUrl": url, "frameUrl": url, "linkUrl": menu.link, "srcUrl": menu.source, "selectionText": selection});
        self.ask::<()>(&worker, "dispatchMenuItem", json!([info, window]), progress).await?;
        let lack = if has_grant || !self.manifest.borrow().permissions.iter().any(|name| name == "activeTab")
        {
            ""
        } else {
            ", and without activeTab"
        };
        Ok(Triggered {
            summary: format!("chose the menu item {}", quote_short(&menu.item)),
            opens_something: false,
            imitation: Some(format!(
                "its listeners were called directly, whether or not the menu would show and enable the item there, with no user gesture or checked state{lack}"
            )),
        })
    }

    fn worker_error_since(&self, time_ms: f64) -> Option<String> {
        let worker = self.worker()?;
        let records = logs::logs_of(&worker);
        let error =
            records.messages.iter().find(|message| message.time_ms >= time_ms && message.is_error())?;
        Some(inert_line(&shorten(&redact::log(&error.text), 300)).to_string())
    }

    /// Does it over `tab`. A popup or panel that opens becomes the current tab.
    pub async fn trigger(
        &self,
        what: Trigger<'_>,
        tabs: &Rc<TabSet>,
        tab: &Rc<Tab>,
        reporting: &Reporting,
        progress: &Progress,
    ) -> Result<ActionClicked> {
        self.require_files()?;
        if tab.is_panel() {
            return Err(Error::new(
                Code::WrongElement,
                format!("{} is itself a popup or panel", tab.id()),
                "go to a web page first, with switch-tab or close-tab",
            ));
        }
        let (window, others, imitation) = (
            self.browser.call(cdp::browser::window_of(&tab.target_id)).await?.window_id,
            RefCell::new(tabs.all()),
            Cell::new(None),
        );
        let began = now_ms();
        let opened =
            || tabs.all().into_iter().find(|one| !others.borrow().iter().any(|other| Rc::ptr_eq(other, one)));
        let acted = actions::act(tab, reporting, progress, async |action| {
            tab.session.send(cdp::page::bring_to_front());
            self.browser.last_input.replace(Rc::downgrade(tab));
            let Triggered { summary, opens_something, imitation: difference } = match what {
                Trigger::Action | Trigger::Command("_execute_action") => self.click_action(tab).await?,
                Trigger::Panel => self.open_panel(window, progress).await?,
                Trigger::Command(command) => self.press_command(command, (tab, window), progress).await?,
                Trigger::Menu(menu) => self.choose_menu_item(menu, (tab, window), progress).await?,
            };
            imitation.set(difference);
            action.did(summary.clone());
            let deadline = if opens_something { progress.deadline() } else { Instant::now() + REACTION };
            while tab.wait_for(deadline, |_| opened().is_some()).await? {
                let Some(popup) = opened() else { continue };
                _ = popup.wait_for(progress.deadline(), |state| state.frames.commits > 0).await;
                _ = popup.await_load(progress).await;
                if !is_offscreen(&popup).await {
                    return Ok(());
                }
                others.borrow_mut().push(popup);
            }
            match what {
                _ if !opens_something => Ok(()),
                Trigger::Panel => {
                    Err(failed("no new side panel opened", "if it is open already, switch to it"))
                }
                _ => Err(failed("its action was clicked, but no popup opened", Hint::SeeConsole)),
            }
        });
        let mut acted = acted.await?;
        acted
            .notes
            .extend(self.worker_error_since(began).map(|text| format!("its worker had an error: {text}")));
        let popup = opened().filter(|new| new.is_panel()).inspect(|panel| tabs.activate(panel));
        Ok(ActionClicked { acted, popup: popup.map(|panel| panel.id()), imitation: imitation.take() })
    }
}

/// Tells an offscreen document from a popup, since both are attached the same way.
async fn is_offscreen(tab: &Tab) -> bool {
    let about = tab.browser.call(cdp::target::info(&tab.target_id)).await;
    about.is_ok_and(|about| about.target_info.r#type == "background_page")
}

/// The id of the page's `tab` target. The protocol does not link the two, so they are matched by URL and window.
async fn browser_tab(tab: &Tab) -> Result<String> {
    let window = async |id: &str| tab.browser.call(cdp::browser::window_of(id)).await.ok();
    let own = tab.browser.call(cdp::target::info(&tab.target_id)).await?;
    let own_window = window(&tab.target_id).await;
    let all = tab.browser.call(cdp::target::list(&["tab"])).await?;
    let mut found = Vec::new();
    for one in all.target_infos.into_iter().filter(|one| one.url == own.target_info.url) {
        found.extend((window(&one.target_id).await == own_window).then_some(one.target_id));
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        _ => Err(Error::new(
            Code::AmbiguousRef,
            format!("{} cannot be told from the other tabs of its window", tab.id()),
            Hint::OpenInNewTab,
        )),
    }
}
