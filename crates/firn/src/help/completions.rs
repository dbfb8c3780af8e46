//! Shell completions, from the same definitions as the parser.

use clap::{Arg, Command};
use clap_complete::Shell;
use firn_core::{Error, Result};

use crate::arguments;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell.
    #[arg(value_parser = ["bash", "zsh", "fish", "powershell"])]
    shell: String,
}

/// The clap tree of all commands. A two-word name becomes a subcommand of its first word.
fn tree() -> Result<Command> {
    let names: Vec<_> = super::groups().into_iter().flat_map(|(_, names)| names).collect();
    let mut tree = Command::new("firn").disable_help_subcommand(true);
    let mut topics = vec!["commands", "config", "reference", "manual"];
    for name in names {
        let command =
            arguments::command(name)?.1.no_binary_name(false).bin_name(clap::builder::Resettable::Reset);
        let (first, second) = name.split_once(' ').unzip();
        let word = first.unwrap_or(name);
        if !topics.contains(&word) {
            topics.push(word);
            tree = tree.subcommand(if second.is_some() { Command::new(word) } else { command.clone() });
        }
        if let Some(second) = second {
            tree = tree.mut_subcommand(word, |group| group.subcommand(command.name(second)));
        }
    }
    Ok(tree.subcommand(
        Command::new("help").about("Explain a command.").arg(Arg::new("topic").value_parser(topics)),
    ))
}

pub fn script(Completions { shell }: Completions) -> Result<String> {
    let (shell, mut script) = (shell.parse::<Shell>().map_err(Error::internal)?, Vec::new());
    clap_complete::generate(shell, &mut tree()?, "firn", &mut script);
    Ok(String::from_utf8_lossy(&script).trim_end().to_owned())
}
