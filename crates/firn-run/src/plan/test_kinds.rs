//! Each kind of test, compiled.

use std::time::Duration;

use firn_core::Result;
use firn_core::text::quote_short;
use firn_protocol::commands::{
    ElementState, ExtensionAction, ExtensionOpen, ExtensionStorage, VerifyErrors, VerifyState, VerifyText,
    VerifyTitle,
};
use serde_json::Value;
use ureq::http::{HeaderName, HeaderValue, Method};

use super::{Check, Compiler, Exchange, Role, Step, StepOperation, Test};
use crate::config::{self, ConfigPath, Shown};
use crate::report::TestKind;

const API_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(600);
const MOST_RETRIES: u32 = 10;

impl Compiler<'_> {
    pub(super) fn test(&self, place: &ConfigPath, test: &config::Test) -> Result<Test> {
        let (kind, check) = match test {
            config::Test::Command { command, runner, cwd, env, .. } => (
                TestKind::Command,
                Check::Command(self.program(place, command, *runner, cwd.as_deref(), env)?),
            ),
            config::Test::Api { url, method, headers, body, use_profile_cookies, expect, .. } => {
                let url = self.url(&place.at("url"), url)?;
                let mut exchange = Exchange {
                    method: method.as_deref().unwrap_or("GET").to_ascii_uppercase(),
                    url: url.clone(),
                    headers: headers
                        .iter()
                        .map(|(name, value)| {
                            Ok((name.clone(), self.sent_text(&place.at("headers").at(name), value, &url)?))
                        })
                        .collect::<Result<_>>()?,
                    body: None,
                    with_cookies: *use_profile_cookies,
                    expect: expect.clone(),
                };
                self.complete(place, &mut exchange, body.as_ref())?;
                (TestKind::Api, Check::Api(exchange.into()))
            }
            config::Test::Page { scenario, url, title, text, selector, fresh_context, state, .. } => {
                let mut steps = match (scenario, url) {
                    (Some(scenario), None) => self.page_scenario(&place.at("scenario"), scenario)?,
                    (None, Some(url)) => vec![self.navigation(&place.at("url"), url, false)?],
                    _ => {
                        return Err(self.error(
                            place,
                            "a page test has a scenario or a url",
                            "give one of them",
                        ));
                    }
                };
                steps.extend(self.showing(
                    place,
                    &Shown { title: title.clone(), text: text.clone(), selector: selector.clone() },
                )?);
                if *fresh_context && state.is_some() {
                    return Err(self.error(
                        &place.at("state"),
                        "freshContext starts with no state at all",
                        "remove one of them",
                    ));
                }
                let state = if *fresh_context { super::State::Empty } else { self.state(*state, &steps) };
                (TestKind::Page, Check::Steps { steps, state })
            }
            config::Test::Extension { state, .. } => {
                let steps = self.extension_steps(place, test)?;
                (TestKind::Extension, Check::Steps { state: self.state(*state, &steps), steps })
            }
        };
        let common = test.common();
        let is_written_to_write = *common.external_write == Some(true)
            || matches!(&check, Check::Api(exchange) if self.write_policy.is_external_write(&exchange.method, &exchange.url));
        let retries = common.retries.unwrap_or_default();
        if retries > MOST_RETRIES {
            return Err(self.error(&place.at("retries"), "there are too many retries", "give 0 to 10"));
        }
        if retries > 0 && is_written_to_write {
            return Err(self.error(
                &place.at("retries"),
                "a retry would repeat this test's external write",
                "remove the retries",
            ));
        }
        Ok(Test {
            name: common.name.clone(),
            kind,
            timeout: self.timeout(
                place,
                *common.timeout_ms,
                if kind == TestKind::Api { API_TIMEOUT } else { TIMEOUT },
            )?,
            retries,
            writes_outside: is_written_to_write || self.choices.external_write,
            check,
        })
    }

    /// Adds the body, and refuses what HTTP cannot carry or what could never fail.
    fn complete(&self, place: &ConfigPath, exchange: &mut Exchange, body: Option<&Value>) -> Result<()> {
        if Method::from_bytes(exchange.method.as_bytes()).is_err() || exchange.method == "CONNECT" {
            return Err(self.error(
                &place.at("method"),
                &format!("{} is no method", quote_short(&exchange.method)),
                "give one such as GET or POST",
            ));
        }
        if !matches!(exchange.url.scheme(), "http" | "https") {
            return Err(self.error(
                &place.at("url"),
                "an api test needs a server",
                "give a whole http or https URL",
            ));
        }
        let mut headers = exchange.headers.iter();
        if let Some((name, _)) = headers.find(|(name, value)| {
            name.parse::<HeaderName>().is_err() || value.parse::<HeaderValue>().is_err()
        }) {
            return Err(self.error(
                &place.at("headers").at(name),
                &format!("{} is no valid header", quote_short(name)),
                "its name is one word, and its value one line, also if it comes from a variable",
            ));
        }
        if exchange.expect.text.as_deref() == Some("") {
            return Err(self.error(
                &place.at("expect").at("text"),
                "empty text is in every body",
                "give the text to look for",
            ));
        }
        exchange.body =
            match body.map(|body| self.with_secrets(&place.at("body"), body, &exchange.url)).transpose()? {
                None => None,
                Some(Value::String(text)) => Some(text),
                Some(json) => {
                    if !exchange.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
                        exchange.headers.push(("Content-Type".into(), "application/json".into()));
                    }
                    Some(json.to_string())
                }
            };
        Ok(())
    }

    fn with_secrets(&self, place: &ConfigPath, value: &Value, url: &url::Url) -> Result<Value> {
        match value {
            Value::Object(members) if members.contains_key("fromEnv") => {
                let secret = serde_json::from_value(value.clone()).map_err(|cause| {
                    self.error(place, &cause.to_string(), "a secret has only fromEnv and prefix")
                })?;
                self.sent_text(place, &secret, url).map(Value::String)
            }
            Value::Object(members) => members
                .iter()
                .map(|(name, value)| Ok((name.clone(), self.with_secrets(&place.at(name), value, url)?)))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| self.with_secrets(&place.at(index), item, url))
                .collect(),
            _ => Ok(value.clone()),
        }
    }

    fn showing(&self, place: &ConfigPath, Shown { title, text, selector }: &Shown) -> Result<Vec<Step>> {
        let asserting = |label: &str, call| {
            Step::new(format!("assert {label}"), Role::Asserts, vec![StepOperation::Verify(call)])
        };
        let mut steps = Vec::new();
        if let Some(expected) = title.clone() {
            steps.push(asserting(
                "title",
                self.call(&place.at("title"), &VerifyTitle { expected, exact: false })?,
            ));
        }
        if let Some(css) = selector.as_ref().map(|selector| format!("css={selector}")) {
            let place = place.at("selector");
            let visible =
                VerifyState { target: self.parsed(&place, &css)?, state: ElementState::Visible, any: true };
            steps.push(asserting(&css, self.call(&place, &visible)?));
        }
        if let Some(text) = text.clone() {
            steps.push(asserting(
                "text",
                self.call(&place.at("text"), &VerifyText { text, ..Default::default() })?,
            ));
        }
        Ok(steps)
    }

    fn extension_steps(&self, place: &ConfigPath, test: &config::Test) -> Result<Vec<Step>> {
        let config::Test::Extension {
            extension_name,
            page,
            title,
            text,
            selector,
            url,
            content_script,
            scenario,
            seed,
            storage,
            allow_errors,
            ..
        } = test
        else {
            return Ok(Vec::new());
        };
        let config::Extension { name, path } =
            self.extension(&place.at("extensionName"), extension_name.as_deref())?;
        let step = |label: String, role, work| Step::new(label, role, vec![work]);
        let storage_in = |area| ExtensionStorage { name: Some(name.clone()), area, ..Default::default() };
        let mut steps = vec![step(
            format!("start {}", quote_short(name)),
            Role::Asserts,
            StepOperation::Extension { name: name.clone(), path: self.path(path) },
        )];
        for (area, items) in seed.areas() {
            let call = self.call(
                &place.at("seed").at(area),
                &ExtensionStorage { set: Some(items.clone()), ..storage_in(area) },
            )?;
            steps.push(step(format!("seed {area} storage"), Role::Audits, StepOperation::Seed(call)));
        }
        if steps.len() > 1 {
            // The extension's worker may have read the storage before it was seeded.
            steps.push(step(
                "restart its worker".into(),
                Role::Audits,
                StepOperation::Restart { name: name.clone() },
            ));
        }
        let on_page = self.showing(
            place,
            &Shown { title: title.clone(), text: text.clone(), selector: selector.clone() },
        )?;
        match page {
            Some(page) => steps.push(step(
                format!("open {page}"),
                Role::Navigates,
                StepOperation::Load(
                    self.call(place, &ExtensionOpen { page: page.clone(), name: Some(name.clone()) })?,
                ),
            )),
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
        let effects = content_script
            .as_ref()
            .map(|shown| self.showing(&place.at("contentScript"), shown))
            .transpose()?;
        if effects.as_ref().is_some_and(|effects| effects.is_empty() || url.is_none()) {
            return Err(self.error(
                &place.at("contentScript"),
                "it needs the test's url, and a title, text or selector",
                "add what is missing",
            ));
        }
        if url.is_some() || scenario.is_some() {
            steps.push(self.navigation(&place.at("url"), url.as_deref().unwrap_or("about:blank"), true)?);
        }
        steps.extend(effects.into_iter().flatten());
        if let Some(scenario) = scenario {
            steps.push(step(
                "open the popup".into(),
                Role::Acts,
                StepOperation::Popup(self.call(place, &ExtensionAction { name: Some(name.clone()) })?),
            ));
            let of_scenario = self.scenario(&place.at("scenario"), scenario)?.into_iter().enumerate();
            steps.extend(
                of_scenario.map(|(index, step)| Step { place: Some(format!("step {}", index + 1)), ..step }),
            );
        }
        for (area, expected) in storage.areas() {
            if expected.is_empty() {
                return Err(self.error(
                    &place.at("storage").at(area),
                    "this could never fail",
                    "give the keys and values that it must hold",
                ));
            }
            let call = self.call(place, &ExtensionStorage { reveal: true, ..storage_in(area) })?;
            steps.push(step(
                format!("assert {area} storage"),
                Role::Asserts,
                StepOperation::Stored { call, expected: expected.clone().into() },
            ));
        }
        if !allow_errors {
            steps.push(step(
                "assert no errors".into(),
                Role::Asserts,
                StepOperation::Verify(
                    self.call(place, &VerifyErrors { extension: Some(name.clone()), most: None })?,
                ),
            ));
        }
        // Errors number only the scenario's steps, since the config does not list the generated ones.
        let mut side = "before the scenario";
        for step in steps.iter_mut().filter(|_| scenario.is_some()) {
            match step.place {
                Some(_) => side = "after the scenario",
                None => step.place = Some(side.into()),
            }
        }
        Ok(steps)
    }
}
