//! `cargo xtask demo`, `test` and `hosts`. Each first installs what it needs, and says so.

mod needs;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str =
    "usage: cargo xtask demo | cargo xtask hosts | cargo xtask test [arguments for cargo test]";

type Outcome = Result<(), String>;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match words.split_first() {
        Some((task, [])) if task == "demo" => demo(),
        Some((task, [])) if task == "hosts" => hosts(),
        Some((task, rest)) if task == "test" => test(rest),
        _ => Err(USAGE.to_owned()),
    };
    outcome.inspect_err(|cause| eprintln!("xtask: {cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn demo() -> Outcome {
    needs::python()?;
    needs::browser()?;
    run(firn().args(["run", "--root", "examples/full-stack"]))
}

fn test(arguments: &[String]) -> Outcome {
    // The tests of the built binary read /proc and need X. Elsewhere the example stands in for them.
    if !cfg!(target_os = "linux") {
        run(cargo().args(["test", "--locked", "--workspace", "--exclude", "firn"]).args(arguments))?;
        return demo();
    }
    needs::python()?;
    needs::virtual_display()?;
    needs::browser()?;
    needs::headless_shell();
    needs::chromedriver()?;
    needs::openssl()?;
    needs::keyring()?;
    needs::peers()?;
    needs::browser_cli()?;
    run(firn().args(["setup", "axe", "trace-engine", "lighthouse"]).env("FIRN_HOME", "target/test-home"))?;
    run(cargo().args(["test", "--locked"]).args(arguments))
}

/// Downloads DeepSeek Harness and Pi, and checks the package in both.
fn hosts() -> Outcome {
    needs::browser()?;
    needs::peers()?;
    run(cargo().args(["build", "--locked", "--bin", "firn"]))?;
    let built = std::env::current_exe().map_err(|cause| cause.to_string())?.with_file_name("");
    let path = format!("{}:{}", built.display(), std::env::var("PATH").unwrap_or_default());
    run(Command::new("node").arg("integrations/hosts-check/run.js").current_dir(root()).env("PATH", path))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}

/// Builds firn if need be, and runs it.
fn firn() -> Command {
    let mut command = cargo();
    command.args(["run", "--locked", "--bin", "firn", "--"]);
    command
}

fn run(command: &mut Command) -> Outcome {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>().join(" ");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{line} ended with {status}")),
        Err(cause) => Err(format!("cannot run {line}: {cause}")),
    }
}
