//! The other tools that the tests compare with, which run under Node.

use std::path::{Path, PathBuf};

use super::{Firn, Outcome};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a script of `tests/peers` with the test's browser as its first argument.
#[track_caller]
pub fn run_peer(firn: &Firn, script: &str, arguments: &[&str]) -> String {
    let mut command = firn.program("node");
    command.arg(repository().join("crates/firn/tests/peers").join(script)).arg(firn.folder().join("browser"));
    Outcome::from(command.args(arguments).output().unwrap()).ok()
}
