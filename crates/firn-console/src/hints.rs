//! Next steps as a person at the console can take them. Most are written for the command line.

use firn_core::{Code, Error, Hint};
use serde_json::Value;

const LOG_HINT: &str = "read its output";

fn needs_terminal(clause: &str) -> bool {
    let words = Vec::from_iter(clause.split_whitespace());
    words.iter().any(|word| word.starts_with("--"))
        || words.windows(2).any(|pair| matches!(pair, ["run" | "see" | "with" | "use" | "try", "firn"]))
        || words.first() == Some(&"firn")
}

/// The control of the page that does what the command line's hint asks for.
fn control_for(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::ProfileBusy => "wait until it is free, or choose another Profile under New run",
        Code::NoDisplay => "untick Show browser window",
        Code::ProjectNotFound => "choose one under Projects",
        Code::RunNotFound => "choose one under Runs",
        Code::AutomationNotFound => "choose one under Automations",
        Code::ProfileNotFound => "choose one under Profiles",
        Code::NavigationFailed => "check the address",
        _ => return None,
    })
}

/// Leaves out the ways that need a terminal, if another way remains. Otherwise it says that one is needed.
fn reworded(code: Code, hint: &str) -> String {
    if hint == "see its log"
        || hint.strip_prefix("read ").is_some_and(|path| std::path::Path::new(path).is_absolute())
    {
        return LOG_HINT.into();
    }
    if hint.starts_with("take a snapshot") || hint == Hint::TakeSnapshot.to_string() {
        return "look at its picture".into();
    }
    if code == Code::RunTimedOut {
        return "raise its Timeout, under Edit on its own page".into();
    }
    if !needs_terminal(hint) {
        return hint.into();
    }
    let ways = Vec::from_iter(hint.split(", or ").take_while(|way| !needs_terminal(way)));
    match (ways.is_empty(), control_for(code)) {
        (false, _) => ways.join(", or "),
        (true, Some(control)) => control.into(),
        (true, None) => format!("in a terminal: {hint}"),
    }
}

pub(crate) fn for_page(error: Error) -> Error {
    let hint = reworded(error.code, &error.hint.to_string());
    error.with_hint(hint)
}

/// Rewords the next step of each error and diagnostic in a report's JSON.
pub(crate) fn reword_all(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(reword_all),
        Value::Object(members) => {
            let code = members.get("code").and_then(|code| serde_json::from_value(code.clone()).ok());
            for (name, member) in members {
                match (code, name.as_str(), member) {
                    (Some(code), "hint" | "next", Value::String(hint)) => *hint = reworded(code, hint),
                    (.., member) => reword_all(member),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_a_control_or_says_that_it_takes_a_terminal() {
        for (code, hint, expected) in [
            (Code::AssertionFailed, "see the log, or watch it with --headful --keep-open", "see the log"),
            (Code::NoDisplay, "set DISPLAY with --headful", "untick Show browser window"),
            (Code::AuthFailed, "sign in with firn login", "in a terminal: sign in with firn login"),
            (Code::Unsupported, "upgrade firn", "upgrade firn"),
        ] {
            assert_eq!(reworded(code, hint), expected);
        }
    }
}
