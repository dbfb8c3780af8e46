//! `cargo xtask demo`, `test`, `generate`, `bench`, `field`, `dist` and `hosts`. Each first installs what it needs, and says so.

mod needs;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "usage: cargo xtask demo | test [arguments for cargo test] | generate \
    | bench [--help] | field [--help] | dist [--try] | hosts";

type Outcome = Result<(), String>;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match words.split_first() {
        Some((task, [])) if task == "demo" => demo(),
        Some((task, [])) if task == "generate" => generate(),
        Some((task, [])) if task == "hosts" => hosts(),
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, rest)) if task == "bench" => bench(rest),
        Some((task, rest)) if task == "field" => field(rest),
        Some((task, [])) if task == "dist" => dist(false),
        Some((task, [flag])) if task == "dist" && flag == "--try" => dist(true),
        _ => Err(USAGE.to_owned()),
    };
    outcome.inspect_err(|cause| eprintln!("xtask: {cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn demo() -> Outcome {
    needs::python()?;
    needs::browser_for(firn)?;
    run(firn().args(["run", "--root", "examples/full-stack"]))
}

fn test(arguments: &[String]) -> Outcome {
    needs::python()?;
    // Only Linux can give a test a screen and a keychain of its own.
    if cfg!(target_os = "linux") {
        needs::virtual_display()?;
        needs::keyring()?;
        needs::bubblewrap()?;
    }
    // The tests' dependencies turn on features of shared crates, so `cargo run` would build the workspace a second time.
    run(cargo().args(["build", "--locked", "--bins", "--tests"]))?;
    needs::browser_for(built_firn)?;
    needs::headless_shell();
    needs::chromedriver()?;
    needs::openssl()?;
    needs::shell()?;
    needs::npm_packages(".")?;
    needs::browser_cli()?;
    run(built_firn()
        .args(["setup", "axe", "trace-engine", "lighthouse"])
        .env("FIRN_HOME", "target/test-home"))?;
    run(cargo().args(["test", "--locked"]).args(arguments))
}

/// Rewrites every file that is derived from the types of the commands, the config and `run.json`.
fn generate() -> Outcome {
    needs::python()?;
    run(cargo().args(["build", "--locked", "--bin", "firn"]))?;
    for (arguments, path) in [
        (["help", "reference"], "docs/reference/commands.md"),
        (["help", "config-reference"], "docs/reference/config.md"),
        (["schema", "config.v1"], "schemas/config.v1.schema.json"),
        (["schema", "config.v2"], "schemas/config.v2.schema.json"),
        (["schema", "included.v2"], "schemas/included.v2.schema.json"),
        (["schema", "run"], "schemas/run.schema.json"),
    ] {
        let file = std::fs::File::create(root().join(path)).map_err(|cause| format!("{path}: {cause}"))?;
        run(built_firn().args(arguments).stdout(file))?;
    }
    let mut python = Command::new(needs::PYTHON);
    run(python.arg(root().join("sdk/python/generate.py")).env("FIRN_BINARY", built_firn().get_program()))
}

fn bench(arguments: &[String]) -> Outcome {
    if !cfg!(target_os = "linux") {
        return Err("the benchmark reads /proc, so it runs only on Linux".into());
    }
    needs::python()?;
    needs::npm_packages("bench")?;
    let firn = release()?;
    needs::browser_for(|| Command::new(&firn))?;
    run(Command::new(needs::PYTHON).arg(root().join("bench/main.py")).arg("--firn").arg(firn).args(arguments))
}

/// The journeys install their own apps, from PyPI and npm.
fn field(arguments: &[String]) -> Outcome {
    if !cfg!(target_os = "linux") {
        return Err("the journeys run only on Linux".into());
    }
    needs::python_with_venv("for the apps of the journeys")?;
    needs::node()?;
    let firn = release()?;
    needs::browser_for(|| Command::new(&firn))?;
    let mut python = Command::new(needs::PYTHON);
    python.args(["-m", "field"]).env("PYTHONPATH", root().join("bench"));
    run(python.arg("--firn").arg(firn).arg("--apps").arg(target().join("field")).args(arguments))
}

/// `tries` then installs each package outside the checkout, and runs the example with it.
fn dist(tries: bool) -> Outcome {
    needs::node()?;
    let (python, firn, packages) = (needs::packing_python()?, release()?, target().join("dist"));
    run(Command::new(&python).arg(root().join("xtask/dist.py")).arg(&firn).arg(&packages))?;
    if tries {
        needs::browser_for(|| Command::new(&firn))?;
        run(Command::new(python).arg(root().join("xtask/try_dist.py")).arg(packages))?;
    }
    Ok(())
}

fn release() -> Result<PathBuf, String> {
    run(cargo().args(["build", "--locked", "--release", "--bin", "firn"]))?;
    Ok(target().join("release/firn").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Downloads DeepSeek Harness and Pi, and checks the package in both.
fn hosts() -> Outcome {
    needs::browser_for(firn)?;
    needs::npm_packages(".")?;
    run(cargo().args(["build", "--locked", "--bin", "firn"]))?;
    let path = format!("{}:{}", target().join("debug").display(), std::env::var("PATH").unwrap_or_default());
    run(Command::new("node").arg("integrations/hosts-check/run.js").current_dir(root()).env("PATH", path))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Wherever cargo builds, which is where this program is.
fn target() -> PathBuf {
    let built = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.parent()?.to_owned()));
    built.unwrap_or(root().join("target"))
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    // These describe xtask. A build script that watches them would run again after each plain `cargo build`.
    let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        command.env_remove(name);
    }
    command
}

/// Builds firn if need be, and runs it.
fn firn() -> Command {
    let mut command = cargo();
    command.args(["run", "--locked", "--bin", "firn", "--"]);
    command
}

/// The debug binary, as the last build left it.
fn built_firn() -> Command {
    let mut command =
        Command::new(target().join("debug/firn").with_extension(std::env::consts::EXE_EXTENSION));
    command.current_dir(root());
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
