//! Many commands in one call.

use firn_core::spec::{Needs, Spec};
use firn_core::wire::{Call, Caller};
use firn_core::{Error, Result};
use firn_engine::actions::Report;
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Prepared, Said, arguments};

const MOST_STEPS: usize = 1000;

arguments! {
    Step {
        command: String,
        #[serde(default)]
        args: Value,
        timeout_ms: Option<u64>,
    }
}

arguments! {
    /// Run commands in order, stop at the first that fails, and report their net change. None runs if one is malformed.
    Batch {
        /// Up to 1000 command lines, each as one argument, or else one a line on standard input.
        steps: Vec<Step>,
    }
}

impl Batch {
    fn place(&self, index: usize) -> String {
        format!("step {} of {} ({})", index + 1, self.steps.len(), self.steps[index].command)
    }

    fn prepare(&self, caller: &Caller) -> Result<Vec<Prepared>> {
        if !(1..=MOST_STEPS).contains(&self.steps.len()) {
            return Err(Error::invalid(
                format!("the batch has {} steps", self.steps.len()),
                format!("give 1 to {MOST_STEPS}"),
            ));
        }
        let prepare = |step: &Step| match step.command.as_str() {
            "batch" => Err(Error::invalid("a batch cannot hold another", "list its steps in this one")),
            command => crate::prepare(
                Call { timeout_ms: step.timeout_ms, ..Call::new(command, step.args.clone()) },
                caller,
            ),
        };
        self.steps
            .iter()
            .enumerate()
            .map(|(index, step)| prepare(step).map_err(|error| error.within(self.place(index))))
            .collect()
    }
}

/// What the steps have changed, taken together. A tab that cannot be read now, as behind a dialog, tells it later.
async fn net_change(context: &Context<'_>) -> Vec<String> {
    let (mut lines, current) = (Vec::new(), context.tab().ok().map(|tab| tab.id()));
    for tab in context.tabs.all().iter().filter(|tab| tab.owes_report()) {
        context.progress.renew();
        let changes = tab.untold_changes(context.progress).await.unwrap_or_default();
        lines.extend((!changes.is_empty() && Some(tab.id()) != current).then(|| format!("in {}:", tab.id())));
        lines.extend(changes);
    }
    lines
}

impl Command for Batch {
    const SPEC: Spec = Spec::action::<Self>("batch").needing(Needs::Nothing).positional(&["steps"]);

    fn check(&self, caller: &Caller) -> Result<()> {
        self.prepare(caller).map(drop)
    }

    async fn run(mut self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (mut texts, mut results) = (Vec::new(), Vec::new());
        let expectation = context.reporting.expect.as_ref().map(|text| Step {
            command: "wait".into(),
            args: json!({"text": text}),
            timeout_ms: None,
        });
        self.steps.extend(expectation);
        for (index, mut step) in self.prepare(context.caller)?.into_iter().enumerate() {
            if step.reporting.report == Report::Lines {
                step.reporting.report = if context.reporting.report == Report::Lines {
                    Report::Deferred
                } else {
                    Report::Omitted
                };
            }
            step.timeout = step.timeout.or(context.progress.chosen_timeout());
            match context.host.dispatch(step).await {
                Ok(output) => {
                    texts.push(output.to_string());
                    results.push(output.data());
                }
                Err(error) => {
                    texts.extend(net_change(context).await);
                    let details = json!({"step": index + 1, "output": texts.join("\n"), "results": results, "cause": error.details});
                    return Err(error.within(self.place(index)).with_details(details));
                }
            }
        }
        let lines = net_change(context).await;
        Ok(Said {
            text: [texts, lines.clone()].concat().join("\n"),
            data: json!({"results": results, "lines": lines}),
        })
    }
}
