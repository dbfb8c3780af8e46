//! What a plan offers and needs, for someone who cannot read its config.

use serde_json::{Value, json};

use super::{Check, Plan, Test};

fn describe(test: &Test) -> Value {
    let mut described = json!({"name": test.name, "type": test.kind});
    if let Check::Steps { steps, .. } = &test.check {
        described["steps"] = steps.iter().map(|step| step.label.as_str()).collect();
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
            "services": self.services.iter().map(|service| json!({"name": service.name, "ports": service.ports})).collect::<Vec<_>>(),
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

    /// The ports and the profile that this run cannot share with a concurrent run.
    pub fn claims(&self) -> Vec<String> {
        let ports =
            self.services.iter().flat_map(|service| &service.ports).map(|port| format!("port {port}"));
        ports.chain((!self.isolated).then(|| format!("profile {}", self.profile))).collect()
    }
}
