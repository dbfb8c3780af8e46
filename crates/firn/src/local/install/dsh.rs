//! DeepSeek Harness's list of patches. It is edited as text, since its `!!js` tags would not survive a parser.

use super::Edited;

const BEGIN: &str = "# firn: begin\n";
const END: &str = "# firn: end\n";
const ID: &str = "id: mcp-firn";
const COMMAND: &str = "        command: ";

fn says_something(line: &&str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#') && line.trim_end() != "---"
}

pub fn edit(text: &str, command: Option<&str>) -> Edited {
    let whole = if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let ours = whole.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?)));
    // A JSON string is a YAML string too.
    let command = command.map(|command| format!("{COMMAND}{}\n", serde_json::Value::from(command)));
    match (ours, command) {
        (None, _) if whole.lines().filter(says_something).any(|line| line.trim_end().ends_with(ID)) => {
            Err("it has a row mcp-firn that firn did not write".into())
        }
        (None, None) => Ok(text.to_owned()),
        (None, Some(command)) => add(&whole, &command),
        (Some((before, (row, after))), Some(command)) => {
            let names_firn = |value: &str| {
                let plain = value.trim().trim_matches('\'').to_owned();
                super::entry::is_firn(&serde_json::from_str(value).unwrap_or(plain))
            };
            let row: String = row
                .split_inclusive('\n')
                .map(|line| if line.strip_prefix(COMMAND).is_some_and(names_firn) { &command } else { line })
                .collect();
            Ok(format!("{before}{BEGIN}{row}{END}{after}"))
        }
        (Some((before, (_, after))), None) => {
            let rest = format!("{before}{after}");
            // dsh does not start with a file that holds no list.
            Ok(if rest.lines().any(|line| says_something(&line)) { rest } else { format!("{rest}[]\n") })
        }
    }
}

fn add(text: &str, command: &str) -> Edited {
    let kept: String = text.split_inclusive('\n').filter(|line| line.trim_end() != "[]").collect();
    let mut lines = kept.lines().filter(says_something).peekable();
    if lines.peek().is_some_and(|first| first.starts_with(' '))
        || !lines.all(|line| line.starts_with(['-', ' ']))
    {
        return Err("it is not a list with a dash at the start of each entry".into());
    }
    let row = [
        "- insert:",
        &format!("    - {ID}"),
        "      name: '@deepseek-ai/dsh-mcp-client'",
        "      config:",
        "        serverName: firn",
        "        transport: stdio",
        "        args: ['mcp']",
    ];
    Ok(format!("{kept}{BEGIN}{}\n{command}{END}", row.join("\n")))
}
