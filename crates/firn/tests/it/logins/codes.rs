//! TOTP codes, against the library `otpauth`.

use serde_json::json;

use super::{KEY, sign_in_server};
use crate::support::project::{configure, last_run};
use crate::support::{Firn, assert_has, assert_lacks};

fn key_url() -> String {
    format!("otpauth://totp/Shop:ada?secret={KEY}&issuer=Shop")
}

#[test]
fn a_password_and_a_code_sign_in_through_every_kind_of_field_and_are_never_shown() {
    let firn = Firn::new();
    let (_server, origin) = sign_in_server(&firn);
    firn.store_secret("PASS", &origin, "correct horse");
    firn.store_secret("OTP", &origin, &key_url());
    firn.ok(&format!("open {origin}"));
    firn.ok("fill label=Password --secret PASS --submit");
    assert_has(&firn.ok("fill label=Code --secret OTP --submit"), "Signed in with [redacted]");

    for (form, target) in [
        ("boxes", "role=group"),
        ("boxes", "'role=textbox >> nth=2'"),
        ("wide", "'role=textbox >> nth=0'"),
        ("slots", "label=Code"),
    ] {
        firn.ok(&format!("open {origin}/code?form={form}"));
        let filled = firn.ok(&format!("fill {target} --secret OTP"));
        assert_eq!(filled.contains("6 boxes"), form != "slots", "{filled}");
        let shown = [
            filled,
            firn.ok("snapshot"),
            firn.ok("text"),
            firn.ok("html 'css=[role=group], #slots'").replace(['<', '>'], " "),
        ]
        .join("\n");
        let is_a_digit = |word: &str| word.trim_matches('"').parse::<u32>().is_ok();
        let shown = shown.replace("6 boxes", "").replace("5 more", "");
        assert!(!shown.split_whitespace().any(is_a_digit), "{form}: {shown}");
        let drawn = "[...document.querySelectorAll('[role=group] input, #slots div:not(:has(*))')]
            .filter((box) => /\\d/.test(box.value ?? box.textContent) && getComputedStyle(box).webkitTextSecurity === 'disc').length";
        assert_eq!(firn.eval(drawn), 6, "{form}");
        assert_has(&firn.ok("click text=Verify"), "Signed in with [redacted]");
    }
    firn.ok(&format!("open {origin}/code?form=keys"));
    assert_has(&firn.ok("fill role=group --secret OTP"), "Signed in with [redacted]");
    firn.ok(&format!("open {origin}/key"));
    assert_eq!(firn.ok("text"), "Your key is [redacted]");
    firn.show("<input aria-label=Code>");
    firn.refuses("fill label=Code --secret OTP", "SECRET_REFUSED");
}

#[cfg(unix)] // On Windows the real Credential Manager would keep it.
#[test]
fn a_key_is_stored_as_sites_show_it_and_a_bad_one_changes_nothing() {
    let firn = Firn::new();
    let set = |flag: &str, value: &str| {
        firn.run_with_input(&format!("secret set OTP --origin https://a.test {flag}"), value.as_bytes())
    };
    assert_has(&set("--totp", "gezd gnbv gy3t qojq\r\n").ok(), "stored the TOTP key OTP");
    let stored = firn.read("home/secrets.json");
    assert_has(&set("--totp", "gezd gnbv gy3t q0jq").refused("INVALID_INPUT"), "character 17");
    assert_has(&set("", "otpauth://hotp/a?secret=GEZDGNBVGY3TQOJQ").refused("INVALID_INPUT"), "time-based");
    assert_eq!(firn.read("home/secrets.json"), stored);
}

#[test]
fn steps_turn_a_stored_key_or_a_variable_into_the_code_and_the_evidence_has_neither() {
    let mut firn = Firn::new();
    let (_server, origin) = sign_in_server(&firn);
    firn.store_secret("STORED", &origin, &key_url());
    firn.set_env("OTP", key_url());
    let signed_in = json!({"action": "assert", "text": "Signed in"});
    let steps = json!([
        {"action": "navigate", "url": "/"},
        {"action": "fill", "locator": {"label": "Password"}, "value": "correct horse"},
        {"action": "click", "locator": {"text": "Next"}},
        {"action": "fill", "locator": {"label": "Code"}, "value": {"fromEnv": "OTP", "prefix": "pin"}},
        {"action": "assert", "locator": {"label": "Code"}, "valueMatches": "^pin[0-9]{6}$"},
        {"action": "fill", "locator": {"label": "Code"}, "value": ""},
        {"action": "focus", "locator": {"label": "Code"}},
        {"action": "type", "value": {"fromEnv": "OTP"}},
        {"action": "press", "key": "Enter"}, signed_in,
        {"action": "navigate", "url": "/code?form=keys"},
        {"action": "fill", "locator": {"role": "group"}, "value": {"fromEnv": "OTP"}}, signed_in,
        {"action": "navigate", "url": "/code?form=keys"},
        {"action": "fill", "locator": {"role": "group"}, "value": {"fromEnv": "STORED"}}, signed_in,
        {"action": "request", "method": "POST", "url": "/code", "headers": {"x-code": {"fromEnv": "OTP"}}, "expect": {"text": "Signed in"}},
    ]);
    configure(&firn, json!({"baseUrl": origin, "tests": [{"name": "in", "type": "page", "steps": steps}]}));
    firn.ok("run");
    let logs = glob::glob(&format!("{}/**/*.*", last_run(&firn).display())).unwrap().flatten();
    let evidence = String::from_iter(logs.filter_map(|file| std::fs::read_to_string(file).ok()));
    assert_has(&evidence, "Signed in with [redacted]");
    assert_lacks(&evidence, KEY);
    firn.set_env("OTP", "otpauth://totp/a?secret=1");
    assert_has(&firn.refuses("run", "CONFIG_INVALID"), "not base32");
}
