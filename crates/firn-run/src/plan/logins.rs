//! What runs before and after the tests: the auth scenarios, each role's login, and the run's set-up and tear-down.

use std::collections::BTreeMap;

use firn_core::Result;
use firn_core::text::quote_short;

use super::scenarios::Naming;
use super::template::{Binding, Scope};
use super::{Auth, Compiler, Procedure, Purpose, State, Step, StepOperation};
use crate::config::ConfigPath;

impl Procedure {
    /// Steps that start logged out, in a browser only if they need one.
    fn logged_out(steps: Vec<Step>) -> Self {
        Self {
            state: steps.iter().any(Step::needs_browser).then_some(State::Empty),
            steps,
            teardown: Vec::new(),
        }
    }
}

fn proves_something(step: &Step) -> bool {
    matches!(step.purpose, Purpose::Asserts | Purpose::Audits)
        || step.works.iter().any(|work| matches!(work, StepOperation::Request(_) | StepOperation::Task(_)))
}

impl Compiler<'_> {
    pub(super) fn auth(&self) -> Result<Option<Auth>> {
        let Some(auth) = &self.files.config.browser.profile.auth else { return Ok(None) };
        let place = ConfigPath::of("browser/profile/auth");
        let compile = |property: &str, name: &String| {
            let (steps, _) = self.scenario(
                &place.at(property),
                name,
                (&BTreeMap::new(), &self.variables),
                &self.variables,
                Naming::default(),
            )?;
            self.require_page_first(steps.iter()).map(|()| (name.clone(), Procedure::logged_out(steps)))
        };
        let check = compile("check", &auth.check)?;
        if !check.1.steps.iter().any(proves_something) {
            let cause = "this scenario asserts nothing, so it would pass when logged out";
            return Err(self.error(
                &place.at("check"),
                cause,
                "add an assert on what only a logged-in user sees",
            ));
        }
        Ok(Some(Auth {
            check,
            recover: auth.recover.as_ref().map(|name| compile("recover", name)).transpose()?,
        }))
    }

    /// Compiles a role's login, unless it has been compiled for a test that will run. Returns the values that it gives.
    pub(super) fn role_values(&self, named_at: &ConfigPath, name: &str) -> Result<Scope> {
        let roles = &self.files.config.roles;
        if !roles.contains_key(name) {
            return Err(self.unknown(named_at, "role", name, roles.keys()));
        }
        if let Some((_, values)) = self.roles.borrow().get(name) {
            return Ok(values.clone());
        }
        let (place, mut scope) = (ConfigPath::of("roles").at(name), self.variables.clone());
        let steps = self.body(&place, &mut scope, format!("the role {}", quote_short(name)))?;
        let steps =
            steps.ok_or_else(|| self.error(&place, "a role has a scenario or steps", "give one of them"))?;
        self.require_page_first(steps.iter())?;
        if !steps.iter().any(proves_something) {
            let cause = "this login asserts nothing, so it would pass with a wrong password";
            return Err(self.error(
                &place,
                cause,
                "end it with an assert on what only a logged-in user sees",
            ));
        }
        scope.retain(|name, binding| {
            !self.variables.contains_key(name) || matches!(binding, Binding::Late { .. })
        });
        self.roles
            .borrow_mut()
            .extend(self.is_live().then(|| (name.to_owned(), (Procedure::logged_out(steps), scope.clone()))));
        Ok(scope)
    }

    /// The run's `setup` or `teardown`. What it captures is added to `scope`.
    pub(super) fn hook(&self, name: &str, scope: &mut Scope) -> Result<Option<Procedure>> {
        let steps = self.steps(&ConfigPath::of(name), scope, &Naming::of("", format!("the {name}")))?;
        self.require_page_first(steps.iter())?;
        let procedure = (!steps.is_empty()).then(|| Procedure::logged_out(steps));
        Ok(procedure.map(|Procedure { steps, state, teardown }| match name {
            "teardown" => Procedure { steps: teardown, teardown: steps, state },
            _ => Procedure { steps, teardown, state },
        }))
    }
}
