//! Many commands in one call.

use firn_core::detail::OUTPUT;
use firn_engine::snapshot;
use firn_engine::snapshot::Report;
use firn_protocol::spec::Effect;
use firn_protocol::wire::Call;

use super::*;
use crate::command::Prepared;

const MOST_STEPS: usize = 1000;

fn place(steps: &[BatchStep], index: usize) -> String {
    format!("step {} of {} ({})", index + 1, steps.len(), steps[index].command)
}

fn prepare(steps: &[BatchStep], caller: &Caller) -> Result<Vec<Prepared>> {
    if !(1..=MOST_STEPS).contains(&steps.len()) {
        return Err(Error::invalid(
            format!("the batch has {} steps", steps.len()),
            format!("give 1 to {MOST_STEPS}"),
        ));
    }
    let prepare = |step: &BatchStep| match crate::spec(&step.command) {
        Some(spec) if spec.effect == Effect::Batch => {
            Err(Error::invalid("a batch cannot hold another", "list its steps in this one"))
        }
        _ => crate::prepare(
            Call { timeout_ms: step.timeout_ms, ..Call::new(&step.command, step.args.clone()) },
            caller,
        ),
    };
    steps
        .iter()
        .enumerate()
        .map(|(index, step)| prepare(step).map_err(|error| error.within(place(steps, index))))
        .collect()
}

/// The net snapshot diff of all steps. A tab that cannot be read now, as behind a dialog, reports its diff later.
async fn net_change(context: &Context<'_>) -> Vec<String> {
    let (mut lines, current) = (Vec::new(), context.tab().ok().map(|tab| tab.id()));
    for tab in context.tabs.all().iter().filter(|tab| snapshot::owes_report(tab)) {
        context.progress.renew();
        let changes = snapshot::unreported_changes(tab, context.progress).await.unwrap_or_default();
        lines.extend((!changes.is_empty() && Some(tab.id()) != current).then(|| format!("in {}:", tab.id())));
        lines.extend(changes);
    }
    lines
}

impl Handler for Batch {
    fn check(&self, caller: &Caller) -> Result<()> {
        prepare(&self.steps, caller).map(drop)
    }

    async fn run(mut self, context: &Context<'_>) -> Result<BatchResult> {
        let (mut texts, mut results) = (Vec::new(), Vec::new());
        let expectation = context.reporting.expect.as_ref().map(|text| {
            let Call { command, args, .. } = Call::of(&Wait { text: Some(text.clone()), ..Wait::default() });
            BatchStep { command, args, timeout_ms: None }
        });
        self.steps.extend(expectation);
        for (index, mut step) in prepare(&self.steps, context.caller)?.into_iter().enumerate() {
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
                    let details = json!({"step": index + 1,  "results": results, "cause": error.details});
                    return Err(error
                        .within(place(&self.steps, index))
                        .with_details(details)
                        .with(OUTPUT, texts.join("\n")));
                }
            }
        }
        Ok(BatchResult { results, lines: net_change(context).await, texts })
    }
}
