//! Bad input gets a code, the cause and a next step, and leaves the tab as it was.

use serde_json::{Value, json};

use crate::support::{Firn, assert_has};

#[test]
fn every_refusal_leaves_the_tab_as_it_was() {
    let firn = Firn::showing(
        "<input aria-label=Name value=Ada><input type=file aria-label=Photo><button>Twin</button><button>Twin</button>
        <select aria-label=Size><option>Small<option>Large</select><script>window.kept = 7</script>",
    );
    let before = firn.ok("snapshot");
    for (line, code, cause) in [
        ("click @e999", "REF_NOT_FOUND", "@e999"),
        ("click Twin", "INVALID_INPUT", "not a ref or a locator"),
        ("click text=Twin", "AMBIGUOUS_REF", "matches 2 elements: button \"Twin\" @e"),
        ("click text=Twi", "ELEMENT_NOT_FOUND", "in part: button \"Twin\""),
        ("click css=a[", "INVALID_INPUT", "a["),
        ("click 'role=button[name=\"Twin'", "INVALID_INPUT", "role="),
        ("click", "INVALID_INPUT", "firn click TARGET"),
        ("clik @e1", "INVALID_INPUT", "did you mean click?"),
        ("click @e1 --buton right", "INVALID_INPUT", "--button"),
        ("click @e1 --timeout soon", "INVALID_INPUT", "soon"),
        ("open 'not a url'", "INVALID_INPUT", "is not a URL"),
        ("open javascript:alert(1)", "URL_REFUSED", "javascript:"),
        ("upload label=Photo missing.png", "FILE_NOT_FOUND", "missing.png"),
        ("upload label=Photo .", "INVALID_INPUT", "is not a file"),
        ("select label=Size Huge", "OPTION_NOT_FOUND", "Large"),
        ("select label=Size Small Large", "VALUE_REJECTED", "one"),
        ("check label=Name", "WRONG_ELEMENT", "Name"),
        ("fill-form --fields '[{'", "INVALID_INPUT", "not JSON"),
        (
            r#"fill-form --fields '[{"ref":"@e1","text":"Eve"},{"ref":"@e999","text":""}]'"#,
            "REF_NOT_FOUND",
            "@e999",
        ),
        ("screenshot a.gif", "INVALID_INPUT", ".png or .jpg"),
        ("press Entr", "INVALID_INPUT", "Enter"),
        ("resize 0 99999", "INVALID_INPUT", "0x99999"),
        ("eval 'a b'", "SCRIPT_FAILED", "SyntaxError"),
        ("snapshot --profile ../up", "INVALID_INPUT", "profile name"),
    ] {
        assert_has(&firn.refuses(&format!("--timeout 300ms {line}"), code), cause);
    }
    assert_eq!(firn.ok("snapshot"), before);
    assert_eq!(firn.eval("kept"), 7);
}

#[test]
fn json_output_has_one_shape_for_results_and_one_for_errors() {
    let firn = Firn::new();
    let failure = firn.run("open --json");
    let printed: Value = serde_json::from_str(&failure.out).unwrap();
    assert_eq!((failure.status, failure.err.as_str(), &printed["ok"]), (64, "", &json!(false)));
    assert_eq!(
        Vec::from_iter(printed["error"].as_object().unwrap().keys()),
        ["code", "category", "message", "hint"]
    );
    assert_eq!(firn.ok("status"), "stopped", "bad input starts no daemon");

    firn.show("<p>Hi");
    let printed: Value = serde_json::from_str(&firn.ok("eval 1 --json")).unwrap();
    let meta = json!({"command": "eval", "agent": "public", "profile": "general", "tab": "t1"});
    assert_eq!(printed, json!({"ok": true, "data": {"result": 1}, "meta": meta}));
}

/// Arguments are only checked here: there is no browser, and nothing is sent.
#[test]
fn no_command_takes_a_link_local_url() {
    for command in ["open", "new-tab", "read"] {
        let call = firn_protocol::wire::Call::new(command, serde_json::json!({"url": "http://0xa9fe0101/"}));
        let prepared = firn_commands::prepare(call, &Default::default());
        assert_eq!(prepared.err().unwrap().code, firn_core::Code::RequestBlocked);
    }
}
