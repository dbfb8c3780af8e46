//! `fill --secret`, `firn secret`, and what becomes of a secret that a page shows.

use serde_json::json;

#[cfg(unix)]
use crate::support::system;
#[cfg(target_os = "linux")]
use crate::support::write_script;
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks};

const SECRET: &str = "w@lrus \"&é/marmot77";

#[cfg(unix)]
fn store(firn: &Firn, origin: &str) -> String {
    firn.run_with_input(
        &format!("secret set PASS --origin {origin}"),
        format!("\u{feff}{SECRET}\r\n").as_bytes(),
    )
    .ok()
}

#[test]
fn a_secret_that_equals_a_word_of_a_notice_does_not_fail_the_action() {
    let firn = Firn::new();
    firn.store_secret("PASS", &firn.site.away(""), "confirm");
    let url = firn.site.page("/ask", r#"<button onclick="confirm('Sure?')">Go</button>"#);
    firn.ok(&format!("open {url}"));
    firn.ok("dialog-setup");
    assert_has(&firn.ok("click text=Go --json"), r#"accepted dialog [redacted] \"Sure?\""#);
}

#[cfg(unix)] // On Windows it would use the real Credential Manager.
#[test]
fn a_stored_secret_goes_only_into_its_origin() {
    let firn = Firn::new();
    assert_has(&store(&firn, &firn.site.away("")), "(file)");
    system::assert_private(&firn.home.join("secrets.json"));
    // The page around the frame takes the focus whenever it can.
    firn.site.page(
        "/login",
        "<label>Inner <input oninput=\"fetch('/got', {method: 'POST', body: this.value})\"></label>",
    );
    firn.show("<label>Outer <input onblur='setTimeout(() => this.focus())' autofocus></label><iframe src={{AWAY}}/login></iframe>");
    assert_has(
        &firn.refuses("fill label=Outer --secret PASS", "SECRET_REFUSED"),
        &format!("is for {}", firn.site.away("")),
    );
    assert_has(&firn.ok("batch 'fill label=Inner --secret PASS'"), "with the secret PASS");
    assert_eq!(firn.site.await_request("/got").body, SECRET);
    assert_eq!(firn.eval("document.querySelector('input').value.length"), 0);

    assert_lacks(&firn.ok("secret list --json"), "marmot");
    assert_lacks(&firn.refuses("secret set PASS marmot --origin localhost", "INVALID_INPUT"), "marmot");
    firn.refuses("fill label=Inner x --secret PASS", "INVALID_INPUT");
    firn.ok("secret remove PASS");
    firn.refuses("fill label=Inner --secret PASS", "SECRET_NOT_FOUND");
    assert_lacks(&firn.read("home/secrets.json"), "marmot");
}

#[test]
fn a_secret_that_a_page_spreads_is_in_no_reply_or_file() {
    let mut firn = Firn::new();
    firn.set_env("PASS", SECRET);
    firn.site.route("/say", |request| {
        Response::new(200, "application/json", json!({"was": request.body}).to_string())
    });
    firn.show(
        "<label>Key <input></label><button>Go</button><p></p><script>document.querySelector('button').onclick = async () => {
          const text = document.querySelector('input').value, coded = btoa(unescape(encodeURIComponent('u:' + text)));
          document.title = document.querySelector('p').textContent = localStorage.note = text;
          document.cookie = 'note=' + encodeURIComponent(text);
          history.replaceState(0, '', '?' + new URLSearchParams({q: text}));
          console.error({[text]: coded}, text);
          await fetch('/say?' + encodeURIComponent(text), {method: 'POST', body: JSON.stringify(text), headers: {'X-Note': coded}});
        }</script>",
    );
    firn.ok("trace-start");
    firn.ok("fill label=Key --secret PASS");
    let mut said = vec![firn.ok("click text=Go")];
    for line in [
        "snapshot",
        "text",
        "html",
        "tabs",
        "info",
        "status",
        "diagnostics",
        "console --all --reveal",
        "network --all --reveal",
        "cookies --reveal",
        "storage --reveal",
        "eval '({[localStorage.note]: [localStorage.note]})'",
        "eval 'throw new Error(localStorage.note)'",
        "verify-title other --timeout 1ms",
        "batch text 'verify-text other --timeout 1ms'",
    ] {
        said.extend(["", "--json"].map(|form| firn.run(&format!("{line} {form}"))).map(
            |Outcome { status, out, err }| {
                assert_ne!(status, 64, "{err}");
                out + &err
            },
        ));
    }
    firn.ok("har all.har --reveal");
    firn.ok("trace-stop trace.zip");
    let mut trace =
        zip::ZipArchive::new(std::fs::File::open(firn.folder().join("trace.zip")).unwrap()).unwrap();
    said.extend(
        (0..trace.len()).filter_map(|index| std::io::read_to_string(trace.by_index(index).unwrap()).ok()),
    );
    said.extend(["all.har", "home/daemon.log", "home/open-tabs.json"].map(|file| firn.read(file)));
    let sent = firn.site.await_request("/say");
    assert_has(&sent.body, "marmot77");
    for text in said {
        for part in ["marmot", "lrus", &sent.header("x-note")[8..20]] {
            assert_lacks(&text, part);
        }
    }
    assert_has(&firn.ok("text"), "[redacted]");
}

#[test]
fn a_long_secret_is_removed_before_a_reply_is_cut() {
    let mut firn = Firn::showing("<label>Key <input oninput='out.textContent = value'></label><p id=out>");
    firn.set_env("KEY", format!("marmot  {}", "walrus".repeat(200)));
    for line in ["fill label=Key --secret KEY", "snapshot", "text", "click css=p"] {
        assert_lacks(&firn.ok(line), "walrus");
    }
}

#[test]
fn a_variable_can_be_bound_to_an_origin_and_a_short_one_spoils_nothing() {
    let mut firn = Firn::showing("<label>Name <input></label><p>a banana");
    firn.set_env("SHORT", "a");
    firn.ok("fill label=Name --secret SHORT");
    assert_has(&firn.ok("text"), "a banana");
    assert_eq!(firn.eval("document.querySelector('input').value"), "a");
    firn.set_env("FIRN_ROOTS", ".");
    firn.refuses("fill label=Name --secret SHORT", "SECRET_REFUSED");
    firn.set_env("SHORT_ORIGIN", firn.site.away(""));
    firn.refuses("fill label=Name --secret SHORT", "SECRET_REFUSED");
    firn.set_env("SHORT_ORIGIN", firn.site.url(""));
    firn.ok("fill label=Name --secret SHORT");
}

#[cfg(target_os = "linux")] // Only the Secret Service can be started for one test.
#[test]
fn where_there_is_a_keychain_no_file_of_ours_holds_the_value() {
    let firn = Firn::showing(
        "<label>Key <input oninput=\"fetch('/got', {method: 'POST', body: this.value})\"></label>",
    );
    // The keyring takes its name after its starter has ended. A request before that starts a second, locked one.
    let script = format!(
        "set -e; printf pw | gnome-keyring-daemon --unlock --components=secrets >/dev/null
        until dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \\
            string:org.freedesktop.secrets >/dev/null 2>&1; do [ $((tries += 1)) -lt 3000 ]; sleep 0.01; done
        printf marmot77 | {0} secret set PASS --origin {1}; cat home/secrets.json
        {0} fill label=Key --secret PASS; {0} secret remove PASS; secret-tool search service firn",
        env!("CARGO_BIN_EXE_firn"),
        firn.site.url("")
    );
    let session =
        firn.program("dbus-run-session").arg(write_script(&firn.folder().join("session"), &script)).output();
    let said = Outcome::from(session.expect("the tests need a keyring: run them with cargo xtask test")).ok();
    assert!(
        said.contains("(keychain)") && said.ends_with("removed PASS") && !said.contains("marmot"),
        "{said}"
    );
    assert_eq!(firn.site.await_request("/got").body, "marmot77");
}
