//! `firn batch`: parses each step with the same parser as the command line.

use std::io::{IsTerminal, Read};

use clap::ArgMatches;
use firn_core::{Error, Result};
use firn_protocol::Command;
use firn_protocol::commands::{Batch, BatchStep};
use firn_protocol::spec::Effect;
use firn_protocol::wire::Call;
use serde_json::{Value, json};

use crate::arguments::{self, Globals, Invocation};

const LARGEST_INPUT: u64 = 8 << 20;

pub fn call(matches: &ArgMatches, globals: &Globals) -> Result<Call> {
    let given = arguments::values(matches, "steps");
    let lines = if given.is_empty() || given == ["-"] { standard_input()? } else { given };
    let steps = match &lines[..] {
        [only] if only.trim_start().starts_with('[') => json_steps(only)?,
        _ => {
            let numbered = lines
                .iter()
                .enumerate()
                .filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
            numbered
                .map(|(index, line)| {
                    line_step(line).map_err(|error| error.within(format!("line {}", index + 1)))
                })
                .collect::<Result<_>>()?
        }
    };
    let args = json!({"steps": steps, "expect": arguments::value(matches, "expect"), "no_report": matches.get_flag("no_report")});
    Ok(Call { timeout_ms: arguments::timeout_ms(globals), ..Call::new(Batch::SPEC.name, args) })
}

/// The lines of standard input, or the whole input as one item if it is a JSON array.
fn standard_input() -> Result<Vec<String>> {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(Error::invalid(
            "no commands were given",
            r#"write firn batch "fill @e1 Ada" "click @e2", or pipe lines in"#,
        ));
    }
    let mut bytes = Vec::new();
    stdin
        .take(LARGEST_INPUT + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::file("read", "standard input".as_ref(), &cause))?;
    if bytes.len() as u64 > LARGEST_INPUT {
        return Err(Error::invalid("the input is larger than 8 MB", "split it into several batches"));
    }
    let text = firn_core::text::decode(&bytes)
        .ok_or_else(|| Error::invalid("the input is neither UTF-8 nor UTF-16", "save it as UTF-8"))?;
    Ok(if text.trim_start().starts_with('[') {
        vec![text]
    } else {
        text.lines().map(str::to_owned).collect()
    })
}

/// Each member is a command line, an array of words, or `{"command", "args"}`.
fn json_steps(text: &str) -> Result<Vec<BatchStep>> {
    let unreadable = |cause: serde_json::Error| {
        Error::invalid(
            format!("the steps are not a JSON array of commands: {cause}"),
            r#"write [["click", "@e1"], …]"#,
        )
    };
    let members: Vec<Value> = serde_json::from_str(text).map_err(unreadable)?;
    let read = |member: Value| match member {
        Value::String(line) => line_step(&line),
        Value::Array(_) => words_step(serde_json::from_value(member).map_err(unreadable)?),
        step => serde_json::from_value(step).map_err(unreadable),
    };
    members
        .into_iter()
        .enumerate()
        .map(|(index, member)| read(member).map_err(|error| error.within(format!("step {}", index + 1))))
        .collect()
}

pub fn line_step(line: &str) -> Result<BatchStep> {
    words_step(
        split(line)
            .ok_or_else(|| Error::invalid("a quote is not closed", "quote arguments as in a shell"))?,
    )
}

/// Splits like a shell, except that `#` starts no comment within a line: `fill @e1 #3366ff` means the colour.
fn split(line: &str) -> Option<Vec<String>> {
    const HASH: &str = "\0";
    Some(shlex::split(&line.replace('#', HASH))?.into_iter().map(|word| word.replace(HASH, "#")).collect())
}

fn words_step(words: Vec<String>) -> Result<BatchStep> {
    let words = words.strip_prefix(&["firn".to_owned()]).unwrap_or(&words);
    let not_here = || Error::invalid("only page commands can be in a batch", "run it on its own");
    let Invocation::Command { name, globals, matches } = arguments::parse(words)? else {
        return Err(not_here());
    };
    let spec = firn_commands::spec(name).filter(|spec| spec.effect != Effect::Batch).ok_or_else(not_here)?;
    if *globals != (Globals { timeout: globals.timeout, ..Globals::default() }) {
        return Err(Error::invalid(
            "of the flags for every command, a step takes only --timeout",
            "give the others to firn batch itself",
        ));
    }
    let Call { command, args, timeout_ms, .. } = arguments::call(spec, &matches, &globals)?;
    Ok(BatchStep { command, args, timeout_ms })
}
