//! Running JavaScript in the page.

use firn_engine::evaluate;
use firn_engine::evaluate::Evaluated;
use serde_json::Value;

use super::*;
use crate::seeing::OUTPUT_LIMIT;

const LARGEST_RESULT: usize = 100_000_000;

fn limit(all: bool) -> usize {
    if all { LARGEST_RESULT } else { OUTPUT_LIMIT }
}

fn result(evaluated: Evaluated, all: bool) -> EvalResult {
    let (mut json, dropped) = match evaluated {
        Evaluated::Value(None) => return EvalValue { result: Value::Null, is_undefined: true }.into(),
        Evaluated::Value(Some(value)) => (value.to_string(), 0),
        Evaluated::Json { json, dropped } => (json, dropped),
    };
    let dropped = dropped + json.drain(json.floor_char_boundary(limit(all))..).as_str().len();
    match dropped {
        0 => {
            let parsed = (json.len() <= OUTPUT_LIMIT).then(|| serde_json::from_str(&json).ok()).flatten();
            EvalValue {
                result: parsed.unwrap_or_else(|| firn_protocol::wire::unparsed(json)),
                is_undefined: false,
            }
            .into()
        }
        dropped_bytes => PartialValue { partial_json: json, dropped_bytes, all }.into(),
    }
}

impl Handler for Eval {
    async fn run(self, context: &Context<'_>) -> Result<EvalResult> {
        Ok(result(
            evaluate::evaluate(context.tab()?, &self.code, limit(self.all), context.progress).await?,
            self.all,
        ))
    }
}

impl Handler for EvalOn {
    async fn run(self, context: &Context<'_>) -> Result<EvalResult> {
        Ok(result(
            evaluate::evaluate_on(
                context.tab()?,
                &[vec![self.target], self.with].concat(),
                &self.code,
                limit(self.all),
                context.progress,
            )
            .await?,
            self.all,
        ))
    }
}

const MOST_INIT_SCRIPTS: usize = 50;

impl Handler for InitScript {
    async fn run(self, context: &Context<'_>) -> Result<InitScripts> {
        if let Some(code) = &self.code {
            evaluate::require_syntax(context.tab()?, code, context.progress).await?;
        }
        let changing = conditions::change_conditions(context.tabs, |conditions| {
            let scripts = &mut conditions.init_scripts;
            scripts.retain(|_| !self.clear);
            scripts.extend(self.code.map(Into::into));
            if scripts.len() > MOST_INIT_SCRIPTS {
                let message = format!("there are {MOST_INIT_SCRIPTS} init scripts already");
                return Err(Error::invalid(message, "remove them with --clear"));
            }
            Ok(InitScripts { scripts: scripts.len() })
        });
        changing.await
    }
}
