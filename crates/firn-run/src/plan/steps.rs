//! A scenario's steps, as calls to the command catalog.

use std::time::Duration;

use firn_core::target::{Locator, Target};
use firn_core::text::quote_short;
use firn_core::{Error, Result, redact};
use serde_json::{Value, json};

use super::{Compiler, Role, Step, Work, require_inside};
use crate::config::{self, Place};

impl Compiler<'_> {
    /// `place` is where it is named.
    pub(super) fn scenario(&self, place: &Place, name: &str) -> Result<Vec<Step>> {
        let scenarios = &self.config.scenarios;
        let scenario =
            scenarios.get(name).ok_or_else(|| self.unknown(place, "scenario", name, scenarios.keys()))?;
        let place = Place::of("scenarios").at(name).at("steps");
        if scenario.steps.is_empty() {
            return Err(self.error(
                &place,
                "the scenario has no steps",
                "add some, beginning with a navigate",
            ));
        }
        let compile = |(index, step): (usize, &config::Step)| {
            let file = self.project.config.file_name().unwrap_or_default().display();
            let placed = |(property, locator): (&str, Option<&config::Locator>)| {
                let place = format!(
                    "\"{property}\" in step {} of the scenario {} in {file}",
                    index + 1,
                    quote_short(name)
                );
                Some((chain(locator?)?.to_string(), place))
            };
            let locators =
                ["locator", "to"].into_iter().zip(step.needed_locators()).filter_map(placed).collect();
            Ok(Step { locators, ..self.step(&place.at(index), step)? })
        };
        scenario.steps.iter().enumerate().map(compile).collect()
    }

    /// One that begins in an empty tab.
    pub(super) fn page_scenario(&self, place: &Place, name: &str) -> Result<Vec<Step>> {
        let steps = self.scenario(place, name)?;
        if !matches!(self.config.scenarios[name].steps[0], config::Step::Navigate { .. }) {
            return Err(self.error(
                &Place::of("scenarios").at(name).at("steps"),
                "the scenario does not begin on a page",
                "make its first step a navigate",
            ));
        }
        Ok(steps)
    }

    pub(super) fn navigation(&self, place: &Place, command: &str, url: &str) -> Result<Step> {
        let call = self.call(place, command, json!({"url": self.url(place, url)?.as_str()}))?;
        let label =
            format!("{} {}", if command == "open" { "navigate" } else { "newTab" }, redact::text(url));
        Ok(Step {
            label,
            place: None,
            timeout_ms: None,
            role: Role::Navigates,
            works: vec![Work::Call(call)],
            locators: Vec::new(),
        })
    }

    fn step(&self, place: &Place, step: &config::Step) -> Result<Step> {
        use config::Step::*;
        let timeout_ms = *step.common().timeout_ms;
        self.timeout(place, timeout_ms, Duration::ZERO)?;
        let target = |locator| self.locator(&place.at("locator"), locator);
        let call = |command: &str, args: Value| self.call(place, command, args).map(Work::Call);
        let plain = |label: &str, role, works| {
            Ok(Step { label: label.to_owned(), place: None, timeout_ms, role, works, locators: Vec::new() })
        };
        let on = |action: &str, command: &str, locator, mut args: Value| {
            args["target"] = target(locator)?.into();
            plain(&format!("{action} {}", target(locator)?), Role::Acts, vec![call(command, args)?])
        };
        let first_on = |command: &str, locator: &Option<config::Locator>| {
            locator
                .iter()
                .map(|locator| call(command, json!({"target": self.locator(&place.at("locator"), locator)?})))
                .collect::<Result<Vec<_>>>()
        };
        let at = |action: &str, command: &str, locator, config::Position { x, y }, mut args: Value| {
            (args["in"], args["x"], args["y"]) = (target(locator)?.into(), x.into(), y.into());
            plain(
                &format!("{action} {} at {x},{y}", target(locator)?),
                Role::Acts,
                vec![call(command, args)?],
            )
        };
        match step {
            Click { locator, button, position: Some(position), .. } => at(
                "click",
                "mouse-click",
                locator,
                *position,
                json!({"button": button.unwrap_or(config::Button::Left)}),
            ),
            DoubleClick { locator, position: Some(position), .. } => {
                at("doubleClick", "mouse-click", locator, *position, json!({"count": 2}))
            }
            Hover { locator, position: Some(position), .. } => {
                at("hover", "mouse-move", locator, *position, json!({}))
            }
            Drag { to: Some(_), position: Some(_), .. } => Err(self.error(
                &place.at("position"),
                "a drag onto another element takes no position",
                "give dx and dy in place of to",
            )),
            Drag { locator, dx, dy, position: Some(config::Position { x, y }), .. } => {
                let (x2, y2) = (x + dx.unwrap_or_default(), y + dy.unwrap_or_default());
                let args = json!({"in": target(locator)?, "x1": x, "y1": y, "x2": x2, "y2": y2});
                plain(
                    &format!("drag {} at {x},{y}", target(locator)?),
                    Role::Acts,
                    vec![call("mouse-drag", args)?],
                )
            }
            Navigate { url, .. } | NewTab { url, .. } => {
                let (place, command) =
                    (place.at("url"), if matches!(step, NewTab { .. }) { "new-tab" } else { "open" });
                let url = match url {
                    config::Text::Secret(_) if !self.is_live() => "about:blank".into(),
                    url => self.text(&place, url)?,
                };
                Ok(Step { timeout_ms, ..self.navigation(&place, command, &url)? })
            }
            Reload { .. } => plain("reload", Role::Navigates, vec![call("reload", json!({}))?]),
            Back { .. } => plain("back", Role::Navigates, vec![call("back", json!({}))?]),
            CloseTab { .. } => plain("closeTab", Role::Navigates, vec![call("close-tab", json!({}))?]),
            SwitchTab { index: Some(0), .. } => {
                Err(self.error(&place.at("index"), "tabs count from 1", "give 1 for the first"))
            }
            SwitchTab { index, url, title, .. } => plain(
                "switchTab",
                Role::Navigates,
                vec![Work::SwitchTab { index: *index, url: url.clone(), title: title.clone() }],
            ),
            Click { locator, button, .. } => {
                on("click", "click", locator, json!({"button": button.unwrap_or(config::Button::Left)}))
            }
            DoubleClick { locator, .. } => on("doubleClick", "double-click", locator, json!({})),
            Tap { locator, .. } => on("tap", "tap", locator, json!({})),
            Hover { locator, .. } => on("hover", "hover", locator, json!({})),
            Check { locator, .. } => on("check", "check", locator, json!({})),
            Uncheck { locator, .. } => on("uncheck", "uncheck", locator, json!({})),
            Focus { locator, .. } => on("focus", "focus", locator, json!({})),
            Scroll { locator: Some(locator), dx: None, dy: None, .. } => {
                on("scroll", "scroll-to", locator, json!({}))
            }
            Scroll { locator, dx, dy, .. } => {
                let args = json!({"in": locator.as_ref().map(target).transpose()?, "dx": dx, "dy": dy});
                plain("scroll", Role::Acts, vec![call("scroll", args)?])
            }
            Type { value, .. } => plain(
                "type",
                Role::Acts,
                vec![call("type", json!({"text": self.entered_text(&place.at("value"), value)?}))?],
            ),
            Fill { locator, value, .. } if let Some(name) = self.stored_secret(value) => {
                on("fill", "fill", locator, json!({"secret": name}))
            }
            Fill { locator, value, .. } => {
                on("fill", "fill", locator, json!({"text": self.entered_text(&place.at("value"), value)?}))
            }
            Select { locator, value, .. } => on("select", "select", locator, json!({"values": value.all()})),
            Press { key, locator, .. } => {
                let mut works = first_on("focus", locator)?;
                works.push(call("press", json!({"key": key}))?);
                plain(&format!("press {key}"), Role::Acts, works)
            }
            Drag { locator, to, dx, dy, .. } => {
                let (source, destination) =
                    (target(locator)?, to.as_ref().map(|to| self.locator(&place.at("to"), to)).transpose()?);
                plain(
                    &format!(
                        "drag {source}{}",
                        destination.as_ref().map_or(String::new(), |to| format!(" to {to}"))
                    ),
                    Role::Acts,
                    vec![call(
                        "drag",
                        json!({"source": source, "destination": destination, "dx": dx, "dy": dy}),
                    )?],
                )
            }
            Upload { locator, files, .. } => {
                let files: Vec<_> = files.all().iter().map(|file| self.path(file.as_ref())).collect();
                let checking = files
                    .iter()
                    .try_for_each(|file| require_inside(&self.project.root, file, self.is_live()));
                checking.map_err(|error: Error| self.relay(&place.at("files"), &error))?;
                let call = self.call(place, "upload", json!({"target": target(locator)?, "paths": files}))?;
                plain(
                    &format!("upload to {}", target(locator)?),
                    Role::Acts,
                    vec![Work::Upload { call, files }],
                )
            }
            WaitDownload { locator, name, text, sha256, .. } => {
                let mut works = first_on("click", locator)?;
                works.push(Work::Download { name: name.clone(), text: text.clone(), sha256: sha256.clone() });
                plain("waitDownload", Role::Acts, works)
            }
            Dialog { accept: Some(false), value: Some(_), .. } => {
                Err(self.error(&place.at("value"), "a dismissed prompt takes no value", "remove one of them"))
            }
            Dialog { accept, message, value, .. } => {
                let answer = if *accept == Some(false) { "dismiss" } else { "accept" };
                let text =
                    value.as_ref().map(|value| self.entered_text(&place.at("value"), value)).transpose()?;
                let works = vec![
                    call("verify-dialog", json!({"text": message}))?,
                    call("dialog", json!({"action": answer, "text": text}))?,
                ];
                plain(&format!("{answer} the dialog"), Role::Acts, works)
            }
            Assert { locator, text, title, count, state, .. } => {
                // Any page has a body, and lacks what is said to be absent.
                let is_particular = |locator: &config::Locator| {
                    !matches!(locator.css.as_deref(), Some("body" | "html" | ":root" | "*"))
                };
                let is_absent = *count == Some(0) || json!(state) == "hidden";
                let names_content = text.is_some()
                    || title.is_some()
                    || (locator.as_ref().is_some_and(is_particular) && !is_absent);
                let (label, works) = self.assertions(place, step)?;
                plain(&label, if names_content { Role::Asserts } else { Role::Audits }, works)
            }
        }
    }

    /// As the command line spells it.
    pub(super) fn locator(&self, place: &Place, written: &config::Locator) -> Result<String> {
        let locator = chain(written).filter(|locator| locator.to_string().parse::<Target>().is_ok());
        let faulty = || {
            self.error(
                place,
                "the locator is empty or mixes kinds",
                "give one of css, role (with name), label, placeholder, text and testId",
            )
        };
        let locator = locator.ok_or_else(faulty)?;
        locator.require_known_roles().map_err(|error| self.relay(place, &error))?;
        Ok(locator.to_string())
    }
}

pub(crate) fn chain(written: &config::Locator) -> Option<Locator> {
    let config::Locator { css, role, name, label, placeholder, text, test_id, has, near, nth, within, frame } =
        written.clone();
    let is_named_alone = name.is_some() && role.is_none();
    let kinds = [
        css.map(|value| Locator::Css { value }),
        role.map(|value| Locator::Role { value, name }),
        label.map(|value| Locator::Label { value }),
        placeholder.map(|value| Locator::Placeholder { value }),
        text.map(|value| Locator::Text { value }),
        test_id.map(|value| Locator::TestId { value }),
    ];
    let mut kinds = kinds.into_iter().flatten();
    let own = kinds.next().filter(|_| kinds.next().is_none() && !is_named_alone)?;
    let own = has.iter().flat_map(|texts| texts.all()).cloned().fold(own, Locator::having);
    let own = near.iter().flat_map(|texts| texts.all()).cloned().fold(own, Locator::near);
    let own = nth.into_iter().fold(own, Locator::nth);
    [within, frame].into_iter().flatten().try_fold(own, |inner, outer| Some(inner.inside(chain(&outer)?)))
}
