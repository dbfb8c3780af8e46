//! `firn mcp`, and setting it up in agent hosts.

mod clients;
mod drop_in;
#[cfg(unix)] // Windows does not take the home folder from a variable.
mod hosts;
mod protocol;
mod workspace;

use serde_json::json;

use crate::support::project::{configure, scenarios};
use crate::support::{Firn, run_peer};
#[cfg(unix)]
use crate::support::{Outcome, repository};

const FORM: &str = "<title>Order</title><form onsubmit=\"event.preventDefault();
    fetch('/order', {method: 'POST', body: who.value + ' ' + size.value}).then(() => out.textContent = 'Thanks, ' + who.value)\">
    <label>Name <input id=who></label><label>Size <select id=size><option>Small<option>Large</select></label><button>Send</button></form><p id=out>";

#[test]
fn the_official_client_completes_a_task_with_each_set() {
    let firn = Firn::new();
    let url = firn.site.page("/form", FORM);
    let steps = json!([
        {"action": "fill", "locator": {"label": "Name"}, "value": "Cy"},
        {"action": "click", "locator": {"text": "Send"}},
        {"action": "assert", "text": "Thanks, Cy"},
    ]);
    let mut config = scenarios(&url, json!({"order": steps}));
    config["artifacts"] = json!({"screenshots": "always"});
    configure(&firn, config);
    run_peer(&firn, "mcp-client.js", &[env!("CARGO_BIN_EXE_firn"), &url]);
    let orders = firn.site.requests().into_iter().filter(|request| request.path == "/order");
    assert_eq!(
        orders.map(|order| order.body).collect::<Vec<_>>(),
        ["Ada Large", "Bo Large", "Cy Small", "Di Small"]
    );
}

#[test]
fn the_official_client_works_without_a_session_and_is_kept_apart_from_others() {
    let (firn, root) = (Firn::new(), crate::support::system::temporary_folder("firn-root-"));
    let arguments =
        [env!("CARGO_BIN_EXE_firn"), &firn.site.page("/form", FORM), root.path().to_str().unwrap()];
    run_peer(&firn, "mcp-sessionless.js", &arguments);
    assert!(root.path().join("permitted.json").is_file());
}

#[cfg(unix)] // Those tests stand in for firn with shell scripts.
#[test]
fn the_pi_extension_and_the_launcher_pass_their_tests() {
    let mut firn = Firn::with_packs();
    let built = std::path::Path::new(env!("CARGO_BIN_EXE_firn")).parent().unwrap();
    firn.put_on_path(built);
    let files =
        std::fs::read_dir(repository().join("integrations/tests")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    Outcome::from(
        firn.program("node").args(["--test", "--test-concurrency=1"]).args(files).output().unwrap(),
    )
    .ok();
}
