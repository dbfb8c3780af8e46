//! Each kind of test, compiled to steps.

use std::time::Duration;

use firn_core::Result;
use firn_core::boundary::WritePolicy;
use firn_core::text::quote_short;
use firn_protocol::commands::Emulate;
use firn_protocol::wire::Call;
use serde_json::{Value, json};

use super::scenarios::Naming;
use super::selection::Variant;
use super::template::{Binding, Scope};
use super::{Compiler, Procedure, Purpose, State, Step, StepOperation, Test};
use crate::config::{self, ConfigPath};
use crate::report::TestKind;

const API_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(600);
const MOST_RETRIES: u32 = 10;

impl Compiler<'_> {
    /// The step that has these properties of the test at `place`.
    pub(super) fn step_of(
        &self,
        place: &ConfigPath,
        action: &str,
        properties: &[&str],
        scope: &mut Scope,
    ) -> Result<Step> {
        let own =
            properties.iter().filter_map(|name| Some((*name, self.files.json(&place.at(name))?.clone())));
        let json: Value = [("action", action.into())].into_iter().chain(own).collect();
        Ok(self.lone_step(place, &json, scope)?.0)
    }

    /// An assertion for each of `title`, `selector` and `text` at `place`.
    pub(super) fn showing(&self, place: &ConfigPath, scope: &mut Scope) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for name in ["title", "selector", "text"] {
            let Some(value) = self.files.json(&place.at(name)).filter(|value| !value.is_null()) else {
                continue;
            };
            let json = match name {
                "selector" => {
                    json!({"action": "assert", "locator": {"css": value}, "state": "visible", "any": true})
                }
                _ => json!({"action": "assert", name: value}),
            };
            steps
                .push(Step { purpose: Purpose::Asserts, ..self.lone_step(&place.at(name), &json, scope)?.0 });
        }
        Ok(steps)
    }

    fn page_steps(&self, variant: &Variant, has_url: bool, scope: &mut Scope) -> Result<Vec<Step>> {
        let place = variant.place;
        let mut steps = match (
            self.body(place, scope, format!("the test {}", quote_short(variant.test.common().name)))?,
            has_url,
        ) {
            (Some(steps), false) => steps,
            (None, true) => vec![self.step_of(place, "navigate", &["url"], scope)?],
            _ => {
                return Err(self.error(
                    place,
                    "a page test has a scenario, steps or a url",
                    "give one of them",
                ));
            }
        };
        steps.extend(self.showing(place, scope)?);
        Ok(steps)
    }

    fn own_steps(&self, variant: &Variant, scope: &mut Scope) -> Result<(TestKind, Vec<Step>)> {
        let place = variant.place;
        let (kind, mut steps) = match variant.test {
            config::Test::Command { .. } => {
                return Ok((
                    TestKind::Command,
                    vec![self.step_of(place, "command", &["command", "runner", "cwd", "env"], scope)?],
                ));
            }
            config::Test::Api { .. } => {
                return Ok((
                    TestKind::Api,
                    vec![self.step_of(
                        place,
                        "request",
                        &["url", "method", "headers", "body", "expect"],
                        scope,
                    )?],
                ));
            }
            config::Test::Task { .. } => {
                return Ok((
                    TestKind::Task,
                    vec![self.step_of(place, "task", &["path", "inputs", "env"], scope)?],
                ));
            }
            config::Test::Page { url, .. } => {
                (TestKind::Page, self.page_steps(variant, url.is_some(), scope)?)
            }
            config::Test::Extension { .. } => (TestKind::Extension, self.extension_steps(variant, scope)?),
        };
        // Only what the config lists as steps is numbered, if it lists any.
        let mut side = steps.iter().any(|step| step.place.is_some()).then_some("before the scenario");
        for (index, step) in steps.iter_mut().enumerate() {
            match step.place {
                Some(_) => side = Some("after the scenario"),
                None => step.place = Some(side.map_or(format!("step {}", index + 1), str::to_owned)),
            }
        }
        Ok((kind, steps))
    }

    fn device(&self, (place, name): &(ConfigPath, String)) -> Result<Call> {
        let as_viewport = Call::of(&Emulate { viewport: Some(name.clone()), ..Default::default() });
        match self.check(&as_viewport) {
            Ok(()) => Ok(as_viewport),
            Err(_) => self
                .call(place, &Emulate { device: Some(name.clone()), ..Default::default() })
                .map(|typed| typed.call),
        }
    }

    fn starting_state(&self, variant: &Variant, has_role: bool, steps: &[Step]) -> Result<State> {
        let (is_fresh, written) = match variant.test {
            config::Test::Page { fresh_context, state, .. }
            | config::Test::Task { fresh_context, state, .. } => (*fresh_context, *state),
            config::Test::Extension { state, .. } => (false, *state),
            _ => (false, None),
        };
        match (is_fresh, written, has_role) {
            (true, Some(_), _) => Err(self.error(
                &variant.place.at("state"),
                "freshContext starts with no state at all",
                "remove one of them",
            )),
            (true, _, true) | (_, Some(config::State::Shared), true) => Err(self.error(
                variant.place,
                "a test with a role starts from that login alone",
                r#"remove freshContext or state, or write "role": null"#,
            )),
            (true, ..) => Ok(State::Empty),
            (.., true) => Ok(State::OfRole),
            _ => Ok(self.state(written, steps)),
        }
    }

    /// The test's role, with its values added to the scope. A test that asks for another login takes none from the defaults.
    fn role_of(&self, variant: &Variant, inherits: bool, scope: &mut Scope) -> Result<Option<String>> {
        let is_set = |name, value: Value| self.files.json(&variant.place.at(name)) == Some(&value);
        let has_other = is_set("freshContext", true.into())
            || is_set("state", "shared".into())
            || is_set("useProfileCookies", true.into());
        let (place, Some(name)) =
            self.inherited::<String>(variant.place, "role", inherits && !has_other, scope)?
        else {
            return Ok(None);
        };
        if is_set("useProfileCookies", true.into()) {
            return Err(self.error(
                &place,
                "a test with a role starts from that login alone",
                "remove useProfileCookies",
            ));
        }
        let is_in_row = |name: &String| variant.row.as_ref().is_some_and(|(_, row)| row.contains_key(name));
        scope.extend(self.role_values(&place, &name)?.into_iter().filter(|(name, _)| !is_in_row(name)));
        Ok(Some(name))
    }

    pub(super) fn test(&self, variant: &Variant) -> Result<Test> {
        let (place, mut scope) = (variant.place, self.test_scope());
        scope.extend(
            variant.device.clone().map(|(_, name)| ("device".to_owned(), Binding::Known(name.into()))),
        );
        if let Some(row) = &variant.row {
            scope.extend(self.bind_row(row, &scope)?);
        }
        let inherits = !matches!(variant.test, config::Test::Command { .. });
        let role = self.role_of(variant, inherits, &mut scope)?;
        let hook = |name: &str, scope: &mut Scope| {
            self.steps(
                &self.place_of(place, name, inherits),
                scope,
                &Naming::of(&format!("{name} "), format!("the {name}")),
            )
        };
        let mut steps = hook("setup", &mut scope)?;
        let (kind, own) = self.own_steps(variant, &mut scope)?;
        steps.extend(own);
        let mut teardown = hook("teardown", &mut scope)?;
        self.require_page_first(steps.iter().chain(&teardown))?;

        let millis = |name| {
            let (place, millis) = self.inherited::<u64>(place, name, true, &scope)?;
            self.require_time(&place, millis).map(|()| millis)
        };
        let step_timeout_ms = millis("stepTimeoutMs")?;
        for step in steps.iter_mut().chain(&mut teardown).filter(|step| step.waits_briefly()) {
            step.timeout_ms = step.timeout_ms.or(step_timeout_ms);
        }
        let has_pages = !matches!(kind, TestKind::Command | TestKind::Api)
            || steps.iter().chain(&teardown).any(Step::needs_browser);
        let state = has_pages.then(|| self.starting_state(variant, role.is_some(), &steps)).transpose()?;
        let procedure = Procedure { steps, teardown, state };
        let is_written_to_write = *variant.test.common().external_write == Some(true)
            || procedure.external_write(&self.write_policy).is_some();
        Ok(Test {
            name: variant.name.clone(),
            names: variant.names.clone(),
            source: place.clone(),
            kind,
            tags: variant.tags.clone(),
            timeout: self.timeout(
                place,
                millis("timeoutMs")?,
                if kind == TestKind::Api { API_TIMEOUT } else { TIMEOUT },
            )?,
            retries: self.retries(place, is_written_to_write, &scope)?,
            writes_outside: is_written_to_write || self.choices.external_write,
            uses_profile_cookies: matches!(variant.test, config::Test::Api { use_profile_cookies: true, .. }),
            role,
            device: variant.device.as_ref().map(|device| self.device(device)).transpose()?,
            procedure,
        })
    }

    /// A test that writes beyond this machine takes no retries from the defaults.
    fn retries(&self, test: &ConfigPath, writes: bool, scope: &Scope) -> Result<u32> {
        match self.inherited(test, "retries", !writes, scope)? {
            (place, Some(retries)) if retries > MOST_RETRIES => {
                Err(self.error(&place, "there are too many retries", "give 0 to 10"))
            }
            (place, Some(1..)) if writes => Err(self.error(
                &place,
                "a retry would repeat this test's external write",
                "remove the retries",
            )),
            (_, retries) => Ok(retries.unwrap_or_default()),
        }
    }
}

impl Procedure {
    /// The label of the first request step that changes something beyond this machine.
    pub(super) fn external_write(&self, policy: &WritePolicy) -> Option<&str> {
        let writes = |work: &StepOperation| matches!(work, StepOperation::Request(sent) if policy.is_external_write(&sent.method, &sent.url));
        self.all_steps().find(|step| step.works.iter().any(writes)).map(|step| step.label.as_str())
    }
}

impl super::Plan {
    /// Whether the run's confirmation has named a write of this hook.
    pub(crate) fn may_write_in(&self, hook: &Procedure) -> bool {
        self.choices.external_write || hook.external_write(&self.write_policy).is_some()
    }
}
