//! Virtual passkeys, against the library SimpleWebAuthn, which also refuses a signature count that has not risen.

use serde_json::json;

use super::sign_in_server;
use crate::support::project::configure;
use crate::support::system::assert_private;
use crate::support::{Firn, assert_has};

const REGISTER: &str = "click 'text=Add a passkey' --expect 'Passkey added'";
const SIGN_IN: &str = "click 'text=Use a passkey' --expect Welcome";

#[test]
fn a_passkey_stays_with_its_profile_and_works_in_every_tab_and_in_checks() {
    let firn = Firn::new();
    let (_server, origin) = sign_in_server(&firn);
    let open = format!("open {origin}/passkey");
    firn.ok(&open);
    assert_has(&firn.ok("click 'text=Add a passkey' --expect NotAllowedError"), "firn passkey on");
    firn.ok("passkey on");
    firn.ok(&format!("--agent other {open}"));
    let registered = firn.run(REGISTER);
    assert_has(&(registered.err.clone() + &registered.ok()), "registered the passkey");
    firn.ok(&format!("--agent other {SIGN_IN}"));
    firn.ok(SIGN_IN);
    assert_private(&firn.home.join("profiles/general/firn-passkeys.json"));

    firn.ok("stop");
    let steps = json!([{"action": "navigate", "url": "/passkey"}, {"action": "click", "locator": {"text": "Use a passkey"}}, {"action": "assert", "text": "Welcome, ada"}]);
    let test = |name| json!({"name": name, "type": "page", "steps": steps});
    configure(&firn, json!({"baseUrl": origin, "tests": [test("one"), test("two")]}));
    firn.ok("run --parallel-pages 1");
    firn.ok(&open);
    firn.ok(SIGN_IN);

    firn.ok("--profile work passkey on");
    firn.ok(&format!("--profile work {open}"));
    firn.ok("--profile work click 'text=Use a passkey' --expect NotAllowedError");
    let listed = firn.data("passkey")["passkeys"][0].take();
    assert_eq!((&listed["site"], &listed["user"]), (&json!("localhost"), &json!("ada")));
    firn.refuses("passkey remove other", "RECORD_NOT_FOUND");
    firn.ok(&format!("passkey remove {}", listed["id"].as_str().unwrap()));
    firn.ok("click 'text=Use a passkey' --expect NotAllowedError");
}

#[test]
fn a_kept_check_registers_its_own_passkey_which_ends_with_it() {
    let firn = Firn::new();
    let (_server, origin) = sign_in_server(&firn);
    let without = json!([
        {"action": "passkey"},
        {"action": "navigate", "url": "/passkey"},
        {"action": "click", "locator": {"text": "Use a passkey"}},
        {"action": "assert", "text": "NotAllowedError"},
    ]);
    configure(
        &firn,
        json!({"baseUrl": origin, "tests": [{"name": "none", "type": "page", "steps": without}]}),
    );
    for line in ["passkey on", &format!("open {origin}/passkey"), REGISTER, SIGN_IN, "keep passkey"] {
        firn.ok(&format!("--profile author {line}"));
    }
    firn.ok("run --parallel-pages 1 --repeat 2");
    assert_eq!(firn.ok("passkey"), "passkeys are off; there are none yet");
}

#[test]
fn a_site_can_have_many_passkeys_and_gets_the_one_that_is_chosen() {
    let firn = Firn::new();
    let (_server, origin) = sign_in_server(&firn);
    firn.ok("passkey on");
    for user in ["ada", "bo", "cy", "di", "eve"] {
        firn.ok(&format!("open {origin}/passkey?user={user}"));
        firn.ok(REGISTER);
    }
    assert_has(&firn.ok(SIGN_IN), "Welcome, eve");
    firn.ok(&format!("passkey use {}", firn.data("passkey")["passkeys"][1]["id"].as_str().unwrap()));
    let notes = firn.run("click 'text=Use a passkey' --expect 'Welcome, bo'").err;
    assert_has(&notes, "5 passkeys fit localhost");
    assert_eq!(
        (notes.matches("was given the passkey").count(), notes.contains("of \"bo\"")),
        (1, true),
        "{notes}"
    );
}
