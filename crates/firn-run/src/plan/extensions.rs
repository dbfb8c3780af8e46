//! The steps of an extension test, and the steps that drive an extension.

use firn_core::Result;
use firn_core::text::quote_short;
use firn_protocol::commands::{
    self as cmd, ExtensionAction, ExtensionOpen, ExtensionStorage, PromptAnswer, VerifyErrors,
};
use serde_json::json;

use super::selection::Variant;
use super::template::Scope;
use super::{Compiler, Purpose, Step, StepOperation};
use crate::config::{self, ConfigPath, Stored};

impl Compiler<'_> {
    fn stored(&self, place: &ConfigPath, scope: &Scope) -> Result<Stored> {
        let written = json!({"json": self.files.json(place).cloned().unwrap_or(json!({}))});
        let mut filled: serde_json::Value = self.filled(place, &written, scope, None)?;
        self.files.read_at(place, filled["json"].take(), None)
    }

    pub(super) fn extension_step(&self, place: &ConfigPath, step: &config::Step) -> Result<Step> {
        use config::Step::*;
        let named = |name: &Option<String>| {
            self.extension(&place.at("extension"), name.as_deref()).map(|one| Some(one.name.clone()))
        };
        let triggering = |label: String, call| {
            Step::new(label, Purpose::Acts, vec![StepOperation::Trigger { call, needs_popup: false }])
        };
        Ok(match step {
            Navigate { url, extension, .. } | NewTab { url, extension, .. } => {
                let (page, here) = (self.text(&place.at("url"), url)?, matches!(step, Navigate { .. }));
                let call =
                    self.call(place, &ExtensionOpen { page: page.clone(), here, name: named(extension)? })?;
                let label = format!(
                    "{} {}",
                    if here { "navigate" } else { "newTab" },
                    firn_core::redact::text(&page)
                );
                // The extension's id is known only once it is loaded.
                Step {
                    url: "chrome-extension://id/".parse().ok(),
                    ..Step::new(label, Purpose::Navigates, vec![StepOperation::Load(call)])
                }
            }
            ExtensionAction { extension, .. } => triggering(
                "extensionAction".into(),
                self.call(place, &cmd::ExtensionAction { name: named(extension)? })?,
            ),
            ExtensionPanel { extension, .. } => triggering(
                "extensionPanel".into(),
                self.call(place, &cmd::ExtensionPanel { name: named(extension)? })?,
            ),
            ExtensionCommand { command, extension, .. } => {
                let call = self.call(
                    place,
                    &cmd::ExtensionCommand { command: command.clone(), name: named(extension)? },
                )?;
                triggering(format!("extensionCommand {command}"), call)
            }
            ExtensionMenu { item, link, source, selection, extension, .. } => {
                let [link, source, selection] = [link, source, selection].map(Clone::clone);
                let call = self.call(
                    place,
                    &cmd::ExtensionMenu {
                        item: item.clone(),
                        link,
                        source,
                        selection,
                        name: named(extension)?,
                    },
                )?;
                triggering(format!("extensionMenu {item}"), call)
            }
            ExtensionPermissions { accept, extension, .. } => {
                let answer = if *accept == Some(false) { PromptAnswer::Deny } else { PromptAnswer::Allow };
                let call =
                    self.call(place, &cmd::ExtensionPermissions { answer, name: named(extension)? })?;
                Step::new("extensionPermissions", Purpose::Aside, vec![StepOperation::AnswerPrompts(call)])
            }
            _ => unreachable!("only an extension's step comes here"),
        })
    }

    pub(super) fn extension_steps(&self, variant: &Variant, scope: &mut Scope) -> Result<Vec<Step>> {
        let config::Test::Extension { extension_name, page, url, content_script, allow_errors, .. } =
            variant.test
        else {
            return Ok(Vec::new());
        };
        let place = variant.place;
        let config::Extension { name, path } =
            self.extension(&place.at("extensionName"), extension_name.as_deref())?;
        let step = |label: String, purpose, work| Step {
            source: place.clone(),
            ..Step::new(label, purpose, vec![work])
        };
        let storage_in = |area| ExtensionStorage { name: Some(name.clone()), area, ..Default::default() };
        let start =
            StepOperation::Extension { name: name.clone(), path: self.path(&ConfigPath::default(), path) };
        let mut steps = vec![step(format!("start {}", quote_short(name)), Purpose::Asserts, start)];
        for (area, items) in self.stored(&place.at("seed"), scope)?.areas() {
            let call = self.call(
                &place.at("seed").at(area),
                &ExtensionStorage { set: Some(items.clone()), ..storage_in(area) },
            )?;
            steps.push(step(format!("seed {area} storage"), Purpose::Audits, StepOperation::Seed(call)));
        }
        if steps.len() > 1 {
            // The extension's worker may have read the storage before it was seeded.
            steps.push(step(
                "restart its worker".into(),
                Purpose::Audits,
                StepOperation::Restart { name: name.clone() },
            ));
        }
        let on_page = self.showing(place, scope)?;
        match page {
            Some(page) => {
                let opening = self.call(
                    place,
                    &ExtensionOpen { page: page.clone(), here: false, name: Some(name.clone()) },
                )?;
                steps.push(step(format!("open {page}"), Purpose::Navigates, StepOperation::Load(opening)));
            }
            None if !on_page.is_empty() => {
                return Err(self.error(
                    place,
                    "title, text and selector are about a page of the extension",
                    "add its path as page",
                ));
            }
            None => {}
        }
        steps.extend(on_page);
        let effects = self.showing(&place.at("contentScript"), scope)?;
        if content_script.is_some() && (effects.is_empty() || url.is_none()) {
            let cause = "it needs the test's url, and a title, text or selector";
            return Err(self.error(&place.at("contentScript"), cause, "add what is missing"));
        }
        let mut inner = scope.clone();
        let body = self
            .body(place, &mut inner, format!("the test {}", quote_short(variant.test.common().name)))?
            .unwrap_or_default();
        let on_popup = self.require_page_first(body.iter()).is_err();
        if url.is_some() {
            steps.push(self.step_of(place, "newTab", &["url"], scope)?);
        } else if on_popup {
            steps.push(self.navigation(place, "about:blank", true)?);
        }
        steps.extend(effects);
        if on_popup {
            let click = self.call(place, &ExtensionAction { name: Some(name.clone()) })?;
            steps.push(step(
                "open the popup".into(),
                Purpose::Acts,
                StepOperation::Trigger { call: click, needs_popup: true },
            ));
        }
        steps.extend(body);
        *scope = inner;
        for (area, expected) in self.stored(&place.at("storage"), scope)?.areas() {
            if expected.is_empty() {
                let hint = "give the keys and values that it must hold";
                return Err(self.error(&place.at("storage").at(area), "this could never fail", hint));
            }
            let call = self.call(place, &ExtensionStorage { reveal: true, ..storage_in(area) })?;
            steps.push(step(
                format!("assert {area} storage"),
                Purpose::Asserts,
                StepOperation::Stored { call, expected: expected.clone().into() },
            ));
        }
        if !allow_errors {
            let call = self.call(place, &VerifyErrors { extension: Some(name.clone()), most: None })?;
            steps.push(step("assert no errors".into(), Purpose::Asserts, StepOperation::Verify(call)));
        }
        Ok(steps)
    }
}
