//! A scenario's steps, as calls to the command catalog.

use firn_core::target::Locator;
use firn_core::wire::Call;
use firn_core::{Result, redact};
use serde_json::json;

use super::{Compiler, Step};
use crate::config;
use crate::source::Place;

impl Compiler<'_> {
    pub(super) fn steps(&self, scenario: &str) -> Result<Vec<Step>> {
        let steps = &self.config.scenarios[scenario].steps;
        if !matches!(steps.first(), Some(config::Step::Navigate { .. })) {
            return Err(self.source.error(
                &[&"scenarios", &scenario, &"steps"],
                "the scenario does not begin on a page",
                "make its first step a navigate",
            ));
        }
        steps
            .iter()
            .enumerate()
            .map(|(index, step)| self.step(&[&"scenarios", &scenario, &"steps", &index], step))
            .collect()
    }

    fn step(&self, place: Place, step: &config::Step) -> Result<Step> {
        let target = |locator| self.locator(place, locator).map(|locator| locator.to_string());
        let (label, command, args) = match step {
            config::Step::Navigate { url } => (
                format!("navigate {}", redact::text(url)),
                "open",
                json!({"url": self.url(place, url)?.as_str()}),
            ),
            config::Step::Click { locator } => {
                (format!("click {}", target(locator)?), "click", json!({"target": target(locator)?}))
            }
            config::Step::Fill { locator, value } => (
                format!("fill {}", target(locator)?),
                "fill",
                json!({"target": target(locator)?, "text": value}),
            ),
            config::Step::Assert { locator, text: Some(text) } if !text.trim().is_empty() => {
                let within = locator.as_ref().map(target).transpose()?;
                (
                    format!("assert {}", within.as_deref().unwrap_or("text")),
                    "verify-text",
                    json!({"text": text, "in": within}),
                )
            }
            config::Step::Assert { locator: Some(locator), text: None } => (
                format!("assert {}", target(locator)?),
                "verify-state",
                json!({"target": target(locator)?, "state": "visible"}),
            ),
            config::Step::Assert { .. } => {
                return Err(self.source.error(
                    place,
                    "this assert could never fail",
                    "give it a text, a locator, or both",
                ));
            }
        };
        Ok(Step { label, call: Call { command: command.to_owned(), args, timeout_ms: None } })
    }

    fn locator(&self, place: Place, locator: &config::Locator) -> Result<Locator> {
        let config::Locator { css, role, name, label, text, test_id } = locator.clone();
        let locator = match (css, role, label, text, test_id, name) {
            (Some(value), None, None, None, None, None) => Some(Locator::Css { value }),
            (None, Some(value), None, None, None, name) => Some(Locator::Role { value, name }),
            (None, None, Some(value), None, None, None) => Some(Locator::Label { value }),
            (None, None, None, Some(value), None, None) => Some(Locator::Text { value }),
            (None, None, None, None, Some(value), None) => Some(Locator::TestId { value }),
            _ => None,
        };
        let valid =
            locator.filter(|locator| locator.to_string().parse::<firn_core::target::Target>().is_ok());
        valid.ok_or_else(|| {
            self.source.error(
                place,
                "the locator is empty or mixes kinds",
                "give one of css, role (with name), label, text and testId",
            )
        })
    }
}
