//! What a plan offers and needs, for someone who cannot read its config.

use firn_core::runtime::Feature;
use serde_json::{Value, json};

use super::{Plan, Test};
use crate::report::{Location, TestKind};

#[derive(serde::Serialize)]
pub struct ListedTest {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: TestKind,
    pub tags: Vec<String>,
    #[serde(flatten)]
    pub location: Location,
    /// Why `--changed` has chosen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

fn describe(test: &Test) -> Value {
    let mut described = json!({"name": test.name, "type": test.kind});
    if test.procedure.state.is_some() {
        described["steps"] = test.procedure.steps.iter().map(|step| step.label.as_str()).collect();
    }
    if !test.tags.is_empty() {
        described["tags"] = json!(test.tags);
    }
    if test.writes_outside {
        described["externalWrite"] = true.into();
    }
    described
}

impl Plan {
    /// A summary of the plan, without command lines, variables or entered values.
    pub fn contract(&self) -> Value {
        json!({
            "name": self.name,
            "tests": self.tests.iter().map(describe).collect::<Vec<_>>(),
            "services": self.services.iter().map(|service| json!({"name": service.name, "ports": service.fixed_ports()})).collect::<Vec<_>>(),
            "runtime": self.runtime,
            "profile": (!self.isolated).then_some(&self.profile),
            "logsIn": self.auth.is_some(),
            "maxParallelPages": self.parallel_pages,
            "capabilities": self.capabilities.iter().map(|one| &one.label).collect::<Vec<_>>(),
            "hostRules": (!self.destinations.is_empty()).then(|| self.destinations.to_string()),
            "externalWrites": if self.may_ask_for_writes { "confirm" } else { "deny" },
            "needsConfirmation": self.isolated || !self.writes.is_empty(),
        })
    }

    /// Each chosen test, with where it is written.
    pub fn listing(&self) -> Vec<ListedTest> {
        let listed = |test: &Test| ListedTest {
            name: test.name.clone(),
            kind: test.kind,
            tags: test.tags.clone(),
            location: self.files.locate(&test.source),
            reason: self.impact.as_ref().and_then(|impact| impact.reason_for(test)),
        };
        self.chosen_tests().map(listed).collect()
    }

    pub fn fixed_ports(&self) -> Vec<u16> {
        self.services.iter().flat_map(super::Service::fixed_ports).collect()
    }

    /// The profile that its tests use, if they use one.
    pub fn used_profile(&self) -> Option<&str> {
        (self.uses_profile() && self.tests.iter().any(Test::needs_browser)).then_some(&self.profile)
    }

    /// Whether it changes the profile's login, or needs a browser that is set up for it alone.
    pub fn takes_whole_profile(&self) -> bool {
        let changes_browser =
            |one: &super::Capability| matches!(one.feature, Feature::Permissions | Feature::Extensions);
        self.auth.is_some()
            || self.headful
            || !self.destinations.is_empty()
            || !self.browser_options.is_empty()
            || self.capabilities.iter().any(changes_browser)
            || self.tests.iter().any(|test| test.kind == TestKind::Extension)
    }

    /// The ports and the profile that this run cannot share with a concurrent run.
    pub fn claims(&self) -> Vec<String> {
        let ports = self.fixed_ports().into_iter().map(|port| format!("port {port}"));
        ports.chain((!self.isolated).then(|| format!("profile {}", self.profile))).collect()
    }
}
