//! One scenario, compiled by itself to be taken in an agent's tab.

use std::collections::BTreeMap;

use firn_core::Result;
use firn_core::secrets::Secret;
use serde_json::{Value, json};

use super::filling::Filler;
use super::scenarios::Naming;
use super::template::{Binding, LateValues, Scope};
use super::{Choices, Compiler, Step};
use crate::config::{ConfigFiles, ConfigPath};
use crate::{Project, RunHost};

pub(crate) struct CompiledFlow<'a> {
    compiler: Compiler<'a>,
    pub steps: Vec<Step>,
    outputs: Scope,
}

impl<'a> CompiledFlow<'a> {
    /// `parameters` are taken as they are: no name in them is filled in.
    pub fn new(
        (files, project): (&'a ConfigFiles, &'a Project),
        (name, parameters): (&str, BTreeMap<String, Value>),
        choices: &'a Choices,
        run_host: &'a dyn RunHost,
    ) -> Result<Self> {
        let mut compiler = Compiler::new(files, project, choices, run_host, true);
        let given = choices
            .variables
            .iter()
            .map(|(name, value)| (name.clone(), Secret { value: value.clone(), origins: Vec::new() }));
        compiler.caller.secrets.extend(given);
        compiler.bind_variables(None)?;
        compiler.caller.destinations = compiler.boundaries()?.0;
        let implied = parameters.into_iter().map(|(name, value)| (name, Binding::Known(value))).collect();
        let place = files.scenarios.get(name).map_or_else(ConfigPath::default, |(place, _)| place.clone());
        let (steps, outputs) = compiler.scenario(
            &place,
            name,
            (&BTreeMap::new(), &implied),
            &compiler.test_scope(),
            Naming::default(),
        )?;
        compiler.require_page_first(steps.iter())?;
        Ok(Self { compiler, steps, outputs })
    }

    /// The step with the values that have been captured so far. `None` if it needs none of them.
    pub fn completed(&self, step: &Step, values: &LateValues) -> Result<Option<Step>> {
        step.unfilled.as_ref().map(|unfilled| self.compiler.completed(step, unfilled, values)).transpose()
    }

    /// The values of the environment that its steps hold.
    pub fn secrets(&self) -> Vec<String> {
        self.compiler.secrets.borrow().clone()
    }

    /// The slot of an output that a step captures.
    pub fn slot_of(&self, output: &str) -> Option<usize> {
        if let Binding::Late { slot, .. } = self.outputs.get(output)? { Some(*slot) } else { None }
    }

    /// An output's value, unless no step has captured it yet.
    pub fn output(&self, name: &str, values: &LateValues) -> Option<Value> {
        if let Some(slot) = self.slot_of(name) {
            return values.get(&slot).cloned();
        }
        let naming = json!({"json": format!("${{{{ {name} }}}}")});
        Filler::new(&self.compiler, &self.outputs, Some(values))
            .fill(&ConfigPath::default(), &naming)
            .ok()
            .map(|mut filled| filled["json"].take())
    }
}
