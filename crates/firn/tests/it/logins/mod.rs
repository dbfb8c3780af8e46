//! Getting past a sign-in.

#[cfg(target_os = "linux")] // Only there can a test stand in for the desktop, or withhold it.
mod asking;
mod codes;
mod everyday;
mod passkeys;
mod states;

use crate::support::{Firn, Server, free_port, repository};

const KEY: &str = "GEZDGNBVGY3TQOJQMZUXE3TGNFZG4ZTJ";

/// Starts `peers/sign-in-server.js`, and returns it with its origin.
fn sign_in_server(firn: &Firn) -> (Server, String) {
    let (port, mut command) = (free_port(), firn.program("node"));
    command
        .arg(repository().join("crates/firn/tests/peers/sign-in-server.js"))
        .args([&port.to_string(), KEY]);
    (Server::start(&mut command, port), format!("http://localhost:{port}"))
}
