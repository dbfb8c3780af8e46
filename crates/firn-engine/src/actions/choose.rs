//! Options and checkboxes. Each choice is read back once the page has reacted.

use std::cell::Cell;

use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::OptionListing;
use firn_protocol::geometry::Button;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, unless_departed};
use crate::locators;
use crate::locators::{Element, retry};
use crate::page::{ElementSummary, Tab};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    entry: u32,
    /// The labels now selected; `None` for a list that must be clicked.
    chosen: Option<Vec<String>>,
    /// Whether the page hides the select, and draws another list for it.
    #[serde(default)]
    has_stand_in: bool,
    /// Whether it is a drop-down without any ARIA role that marks it as a list.
    #[serde(default)]
    is_plain: bool,
}

#[derive(Deserialize)]
struct FormerChoice {
    label: String,
    /// The element to click to deselect this option.
    entry: Option<u32>,
}

#[derive(Deserialize)]
struct Checkbox {
    entry: u32,
    /// `None` if mixed.
    checked: Option<bool>,
    radio: bool,
    /// False if the target only wraps or labels the box.
    #[serde(rename = "isTarget")]
    is_target: bool,
}

fn rejected(message: String) -> Error {
    Error::new(Code::ValueRejected, message, "take a snapshot to see why the page refuses")
}

fn listed(labels: &[String]) -> String {
    labels.iter().map(|label| quote_short(label)).collect::<Vec<_>>().join(", ")
}

pub async fn options(tab: &Tab, target: &Target, progress: &Progress) -> Result<Vec<OptionListing>> {
    Ok(locators::ask_about(tab, target, "listOptions", progress).await?.1)
}

impl Action<'_> {
    pub async fn select(&self, target: &Target, labels: &[String]) -> Result<()> {
        let (list, name, choice) = retry(self.progress, async |_| {
            let element = self.resolve(target).await?;
            self.require_frames_in_reach(&element).await?;
            let (name, choice): (_, Choice) =
                self.prepare(&element, "chooseOptions", &[labels.into()]).await?;
            Ok((Element { entry: choice.entry, ..element }, name, choice))
        })
        .await?;
        if choice.is_plain {
            return self.select_in_plain_list(target, &list, &name, &labels[0]).await;
        }
        let Some(chosen) = choice.chosen else { return self.select_by_clicking(&list, &name, labels).await };
        self.did(format!("selected {} in {}", listed(&chosen), name.label()));
        unless_departed(locators::ask::<()>(self.tab, &list, "commitChoice", &[], self.progress).await)?;
        self.settle().await?;
        if choice.has_stand_in {
            let stand_in = locators::ask(self.tab, &list, "handOverChoice", &[], self.progress).await;
            if let Some(entry) = unless_departed(stand_in)?.flatten() {
                self.select_by_clicking(&Element { entry, ..list.clone() }, &name, &chosen).await?;
            }
        }
        let read = async |list: &Element| {
            locators::ask::<Vec<OptionListing>>(self.tab, list, "listOptions", &[], self.progress).await
        };
        let mut now = unless_departed(read(&list).await)?;
        if now.is_none() && !list.document.gone.get() {
            let rebuilt = async { read(&self.resolve(target).await?).await };
            now = unless_departed(rebuilt.await)?;
        }
        let selected = now.map(|options| {
            options
                .into_iter()
                .filter(|option| option.selected)
                .map(|option| option.label)
                .collect::<Vec<_>>()
        });
        // A custom list drawn in place of the select may order the options differently.
        let differs = |selected: &Vec<_>| {
            selected.len() != chosen.len() || !chosen.iter().all(|label| selected.contains(label))
        };
        if let Some(selected) = selected.filter(differs) {
            return Err(rejected(format!(
                "the page set {} back to {}",
                name.label(),
                if selected.is_empty() { "nothing".into() } else { listed(&selected) }
            )));
        }
        self.reported.borrow_mut().push(Element { entry: name.entry, ..list });
        Ok(())
    }

    /// For a list that is made of other elements: opens it if need be, and clicks each option.
    async fn select_by_clicking(
        &self,
        list: &Element,
        name: &ElementSummary,
        labels: &[String],
    ) -> Result<()> {
        for label in labels {
            if locators::ask(self.tab, list, "hasTag", &[label.as_str().into()], self.progress).await? {
                continue;
            }
            let mut opened = false;
            retry(self.progress, async |attempt| {
                let option: Option<ElementSummary> = locators::ask(
                    self.tab,
                    list,
                    "findCustomOption",
                    &[label.as_str().into()],
                    self.progress,
                )
                .await?;
                if let Some(option) = option {
                    // In a multi-select list, clicking a selected option would deselect it.
                    let option = Element { entry: option.entry, ..list.clone() };
                    if !locators::ask::<bool>(
                        self.tab,
                        list,
                        "isChosen",
                        &[option.entry.into()],
                        self.progress,
                    )
                    .await?
                    {
                        self.click_once(&option, Button::Left, 1, attempt).await?;
                    }
                    return Ok(());
                }
                if !opened {
                    self.click_once(list, Button::Left, 1, attempt).await?;
                    opened = true;
                    self.settle().await?;
                }
                Err(Error::new(
                    Code::OptionNotFound,
                    format!("{} shows no options", name.label()),
                    "fill it to make suggestions appear, then click one",
                ))
            })
            .await?;
            self.settle().await?;
            if unless_departed(
                locators::ask(self.tab, list, "showsChoice", &[label.as_str().into()], self.progress).await,
            )? == Some(false)
            {
                return Err(rejected(format!(
                    "clicked {}, but {} does not show it as chosen",
                    quote_short(label),
                    name.label()
                )));
            }
        }
        let summary = format!("selected {} in {}", listed(labels), name.label());
        let kept = self.take_out_others(list, labels).await?;
        if !kept.is_empty() {
            let message = format!("{summary}, but it also keeps {}", listed(&kept));
            let next = "name every option that is to stay, or take those out as a person would";
            return Err(Error::new(Code::ValueRejected, message, next));
        }
        self.reword(summary);
        Ok(())
    }

    /// For a drop-down without roles: clicks it, clicks the text that appears, and checks what it then shows.
    async fn select_in_plain_list(
        &self,
        target: &Target,
        list: &Element,
        name: &ElementSummary,
        label: &str,
    ) -> Result<()> {
        let (tab, progress, document) = (self.tab, self.progress, &list.document);
        let open = async || {
            retry(progress, async |attempt| {
                let list = self.resolve(target).await?;
                tab.inspector::<()>(document, "beginPlainChoice", json!([list.entry, label]), progress)
                    .await?;
                self.click_once(&list, Button::Left, 1, attempt).await
            })
            .await?;
            self.settle().await
        };
        open().await?;
        let has_reopened = Cell::new(false);
        let clicking = retry(progress, async |attempt| {
            let found: Value = tab.inspector(document, "findPlainOption", json!([label]), progress).await?;
            if let Some(entry) = found.as_u64() {
                return self
                    .click_once(&Element { entry: entry as u32, ..list.clone() }, Button::Left, 1, attempt)
                    .await;
            }
            // The list may have been open already, in which case the first click closed it.
            if !has_reopened.replace(true) {
                open().await?;
            }
            Err(Error::new(Code::OptionNotFound, "it was clicked, but shows no options", "take a snapshot"))
        });
        clicking.await.map_err(|error| error.within(name.label()))?;
        self.settle().await?;
        self.await_timers().await?;
        if unless_departed(tab.inspector(document, "showsPlainChoice", json!([label]), progress).await)?
            == Some(false)
        {
            return Err(rejected(format!(
                "clicked {}, but {} does not show it as chosen",
                quote_short(label),
                name.label()
            )));
        }
        self.reword(format!("selected {} in {}", quote_short(label), name.label()));
        Ok(())
    }

    /// Deselects every option but `labels`, as a native select would. Returns the labels that stay selected.
    async fn take_out_others(&self, list: &Element, labels: &[String]) -> Result<Vec<String>> {
        let mut tried = Vec::new();
        loop {
            // Asked anew each time, since a page may give a tag's element to the next one.
            let others = locators::ask(self.tab, list, "otherChoices", &[labels.into()], self.progress).await;
            let others: Vec<FormerChoice> = unless_departed(others)?.unwrap_or_default();
            let mut untried = others.iter().filter(|other| !tried.contains(&other.label));
            let Some((entry, label)) = untried.find_map(|other| Some((other.entry?, other.label.clone())))
            else {
                return Ok(others.into_iter().map(|other| other.label).collect());
            };
            tried.push(label);
            let remover = Element { entry, ..list.clone() };
            retry(self.progress, async |attempt| self.click_once(&remover, Button::Left, 1, attempt).await)
                .await?;
            self.settle().await?;
        }
    }

    pub async fn set_checked(&self, target: &Target, wanted: bool) -> Result<()> {
        let state = if wanted { "checked" } else { "unchecked" };
        // From mixed, the first click may lead to either state.
        for _ in 0..2 {
            let (checkbox, name, before) = retry(self.progress, async |attempt| {
                let element = self.resolve(target).await?;
                let (name, found): (_, Checkbox) = self.prepare(&element, "checkbox", &[]).await?;
                if found.radio && !wanted && found.checked == Some(true) {
                    return Err(Error::new(
                        Code::WrongElement,
                        format!("{} cannot be unchecked", name.label()),
                        "check another in its group",
                    ));
                }
                let checkbox = Element { entry: found.entry, ..element.clone() };
                if found.checked != Some(wanted) {
                    // Prefer the ref's own entry, so that the ref is checked for staleness again on the real event.
                    self.click_once(
                        if found.is_target { &element } else { &checkbox },
                        Button::Left,
                        1,
                        attempt,
                    )
                    .await?;
                }
                Ok((checkbox, name, found.checked))
            })
            .await?;
            let label = name.label();
            if before == Some(wanted) {
                self.did(format!("{label} is already {state}"));
                return Ok(());
            }
            let now: Option<Checkbox> =
                self.ask_afterwards(target, &checkbox, "checkedNow", wanted.into()).await?;
            let Some(now) = now else {
                self.remark(format!("clicked {label}"), "then left the page");
                return Ok(());
            };
            if now.checked == Some(wanted) {
                self.reword(format!("{state} {label}"));
                self.reported.borrow_mut().push(Element { entry: name.entry, ..checkbox });
                return Ok(());
            }
            if before.is_some() {
                break;
            }
        }
        Err(rejected(format!("{}, but the page did not let it become {state}", self.summary())))
    }
}
