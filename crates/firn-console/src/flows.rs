//! The kept flows: the user's own, and each registered project's.

use firn_core::Result;
use firn_run::flows::{self, Flow, Flows};
use serde_json::{Value, json};

use crate::Shared;

/// It leaves out the parameters' defaults and what the steps enter.
fn shown(flow: &Flow) -> Value {
    let parameters = flow.parameters.iter().map(
        |one| json!({"name": one.name, "description": one.description, "optional": one.default.is_some()}),
    );
    json!({
        "name": flow.name, "parameters": parameters.collect::<Value>(), "outputs": flow.outputs, "site": flow.site, "path": flow.path,
        "steps": flow.outline(), "obstacle": flow.obstacle,
    })
}

impl Shared {
    pub fn flows(&self) -> Result<Value> {
        let own = Flows::of_home(self.host.home());
        let faults = Vec::from_iter(own.faults.iter().map(|fault| &fault.message));
        let mut groups = vec![
            json!({"project": null, "flows": own.runnable().map(shown).collect::<Value>(), "faults": faults}),
        ];
        for project in self.projects()? {
            let (all, faults) = match project.checked().and_then(|project| flows::of_project(&project)) {
                Ok(all) => (all, None),
                Err(fault) => (Vec::new(), Some(fault.message)),
            };
            groups.push(json!({"project": project.link(), "flows": all.iter().map(shown).collect::<Value>(), "faults": faults.as_slice()}));
        }
        Ok(groups.into())
    }
}
