//! With default settings, no secret, file or request goes where it was not meant to.

use serde_json::json;

#[cfg(unix)]
use crate::support::Mcp;
use crate::support::project::*;
use crate::support::{Firn, Response, Site, assert_has, assert_lacks};

#[cfg(unix)] // Windows does not take the home folder from a variable.
#[test]
fn a_server_started_in_the_home_folder_does_not_offer_it() {
    let mut firn = Firn::new();
    firn.set_env("HOME", firn.folder().join("user"));
    let (key, url) = (firn.write("user/.ssh/id_rsa", "key"), firn.site.page("/page", "<input type=file>"));
    let letter = firn.write("user/letter.txt", "mine");
    let server_in = |folder: &std::path::Path, flags: &str| {
        let mut command = firn.command(&format!("mcp --headless {flags}"));
        command.current_dir(folder).env("TMPDIR", firn.folder());
        let mut client = Mcp::spawn_as(command);
        client.greet();
        client
    };
    let client_in = |folder: &std::path::Path, flags: &str| {
        let mut client = server_in(folder, &format!("--tools catalog,chrome-devtools {flags}"));
        client.ok("command", json!({"command": "open", "args": {"url": url}}));
        client
    };
    let upload = |path: &std::path::Path| json!({"command": "upload", "args": {"target": "css=input", "paths": [path]}});
    let save = |path: &str| json!({"command": "storage-save", "args": {"path": path, "overwrite": true}});
    for folder in
        [&firn.folder().join("user"), firn.folder(), &firn.folder().join("user/.ssh"), "/etc".as_ref()]
    {
        let mut client = client_in(folder, "");
        for path in [&key, &letter, std::path::Path::new("/etc/passwd")] {
            client.refuses("command", upload(path), "PATH_REFUSED");
        }
        client.refuses("take_snapshot", json!({"filePath": letter}), "PATH_REFUSED");
        assert_has(
            &client.ok("command", save("relative.json")),
            &crate::support::system::native("home/artifacts/relative.json"),
        );
        let mut client = server_in(folder, "--tools browse");
        client.ok("open", json!({"url": url}));
        assert_has(&client.refuses("keep", json!({"name": "a"}), "PATH_REFUSED"), "--workspace");
    }
    client_in(&firn.folder().join("user"), "--workspace .").ok("command", upload(&letter));

    let hook = firn.write("user/shop/.git/hooks/pre-commit", "mine");
    std::os::unix::fs::symlink(".git/hooks", firn.folder().join("user/shop/hooks")).unwrap();
    let mut client = client_in(&firn.folder().join("user/shop"), "");
    for path in [".git/hooks/pre-commit", "hooks/pre-commit", "a/../.envrc"] {
        client.refuses("take_snapshot", json!({"filePath": path}), "hidden");
        client.refuses("command", save(path), "hidden");
    }
    client.ok("take_snapshot", json!({"filePath": "notes/page.txt"}));
    assert_eq!([firn.read(hook), firn.read(letter)], ["mine", "mine"]);
}

const FORM: &str = "<label>Key <input oninput=\"fetch('/typed')\"></label><button onclick=\"prompt() && fetch('/typed')\">Ask</button>";

fn with_redirect() -> (Firn, String) {
    let mut firn = Firn::new();
    firn.set_env("KEY", "marmot-walrus");
    firn.site.page("/form", FORM);
    let url = firn.site.serve("/login", Response::html(302, "").with("Location", &firn.site.away("/form")));
    (firn, url)
}

fn was_typed(firn: &Firn) -> bool {
    firn.site.requests().iter().any(|request| request.path == "/typed")
}

#[test]
fn a_variable_goes_only_to_a_site_that_its_caller_has_opened() {
    let (firn, url) = with_redirect();
    firn.ok(&format!("open {url}"));
    assert_has(&firn.refuses("fill label=Key --secret KEY", "SECRET_REFUSED"), "KEY_ORIGIN");
    assert!(!was_typed(&firn));
    firn.ok(&format!("open {}", firn.site.away("/form")));
    firn.ok("fill label=Key --secret KEY");
}

#[test]
fn a_run_keeps_each_secret_to_its_origins() {
    let (mut firn, url) = with_redirect();
    let (field, value) = (json!({"label": "Key"}), json!({"fromEnv": "KEY"}));
    let all = json!({
        "fill": [{"action": "fill", "locator": field, "value": value}],
        "type": [{"action": "focus", "locator": field}, {"action": "type", "value": value}],
        "prompt": [{"action": "click", "locator": {"text": "Ask"}}, {"action": "dialog", "value": value}],
    });
    let all_are_refused = |firn: &Firn| {
        assert_eq!(firn.run("run").out.matches("SECRET_REFUSED").count(), 3);
        assert!(!was_typed(firn));
    };
    configure(&firn, scenarios(&url, all.clone()));
    all_are_refused(&firn);
    configure(&firn, scenarios(&firn.site.away("/form"), all.clone()));
    firn.set_env("KEY_ORIGIN", "https://shop.example");
    all_are_refused(&firn);
    firn.store_secret("KEY", "https://shop.example", "another-value");
    firn.set_env("KEY_ORIGIN", firn.site.away(""));
    all_are_refused(&firn);
    configure(
        &firn,
        json!({"tests": [{"name": "api", "type": "api", "url": url, "headers": {"X-Key": value}}]}),
    );
    firn.refuses("run", "SECRET_REFUSED");
    firn.ok("secret remove KEY");
    configure(&firn, scenarios(&url, all));
    firn.ok("run");
}

#[test]
fn what_is_typed_as_a_password_is_a_secret_under_any_name() {
    let firn = Firn::showing(
        "<label>Password <input type=password id=p></label><button onclick=\"fetch('/in?q=' + p.value, {method: 'POST', body: JSON.stringify({word: p.value})})\">Go</button>
        <label>Card <input autocomplete=cc-number></label><label>Code <input autocomplete=one-time-code></label>",
    );
    let replies = firn.ok("batch 'focus label=Password' 'type marmot-walrus' 'click text=Go' 'fill label=Card 4242424242424242' 'fill label=Code 918273' snapshot network");
    let id = firn.data("network --all --method POST")["records"][0]["request_id"].take();
    let details = firn.ok(&format!("network {}", id.as_str().unwrap()));
    assert_has(&details, "word");
    for value in ["marmot", "42424242", "918273"] {
        assert_lacks(&format!("{replies}{details}"), value);
    }
}

#[test]
fn a_password_that_is_pressed_key_by_key_is_not_kept() {
    let firn = Firn::showing("<label>Password <input type=password></label>");
    firn.ok("batch 'focus label=Password' 'press q' 'press Shift+Z' 'key-down j' 'key-up j' 'press Enter'");
    firn.ok("keep login");
    let config = firn.read("firn.config.json");
    assert_eq!(config.matches("\"press\"").count(), 1, "{config}");
}

#[cfg(unix)] // Windows does not take the home folder from a variable.
#[test]
fn install_keeps_what_it_did_not_write() {
    let firn = Firn::at_home();
    let wrapper = crate::support::write_script(&firn.folder().join("firn"), "exec sandbox firn \"$@\"");
    let flags = json!(["--read-only", "--allow-host", "x", "mcp"]);
    for (command, args, is_kept) in [
        (json!("/gone/firn"), flags.clone(), true),
        (json!(wrapper), flags, true),
        (json!("op"), json!(["run", "--", "firn", "mcp"]), true),
        (json!("/opt/browse.sh"), json!([]), false),
        (json!("firn"), json!(["--read-only"]), false),
    ] {
        let json = firn.write(
            ".cursor/mcp.json",
            json!({"mcpServers": {"firn": {"command": command, "args": args}}}).to_string(),
        );
        let toml = firn
            .write(".codex/config.toml", format!("[mcp_servers.firn]\ncommand = {command}\nargs = {args}\n"));
        for (host, file) in [("cursor", json), ("codex", toml)] {
            let (before, outcome) = (firn.read(&file), firn.run(&format!("install {host}")));
            _ = if is_kept { outcome.ok() } else { outcome.refused("FILE_UNUSABLE") };
            let after = firn.read(&file);
            let (after, passed_on) = after.split_once("env_vars = ").unwrap_or((&after, ""));
            assert_eq!(passed_on.contains("\"FIRN_HOME\""), is_kept && host == "codex");
            assert_eq!(after, before.replace("/gone/firn", env!("CARGO_BIN_EXE_firn")));
        }
    }
}

/// Passes on each connection's HTTP head or SOCKS version, and hangs up.
fn refusing_proxy() -> (u16, std::sync::mpsc::Receiver<Vec<u8>>) {
    let (listener, (seen, firsts)) =
        (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), std::sync::mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let bytes = std::io::Read::bytes(std::io::BufReader::new(&stream)).map_while(Result::ok);
            let mut first = Vec::new();
            for byte in bytes {
                first.push(byte);
                if first == [5] || first.ends_with(b"\r\n\r\n") {
                    break;
                }
            }
            _ = seen.send(first);
        }
    });
    (port, firsts)
}

#[test]
fn api_tests_and_setup_take_the_proxy_that_the_browser_would() {
    let ((port, firsts), wrong) = (refusing_proxy(), Site::start());
    let asks = |variables: &[(&str, String)], line: &str, url: &str| {
        let mut firn = Firn::new();
        variables.iter().for_each(|(name, value)| firn.set_env(name, value));
        firn.set_env("FIRN_SETUP_INDEX", url);
        firn.set_env("NPM_CONFIG_REGISTRY", url);
        configure(&firn, json!({"tests": [{"name": "api", "type": "api", "url": url}]}));
        assert_ne!(firn.run(line).status, 0);
        firsts.try_iter().last().unwrap_or_default()
    };
    let (http, socks) = (format!("http://127.0.0.1:{port}"), format!("socks5://127.0.0.1:{port}"));
    let by_scheme = |right, other| [(right, http.clone()), (other, wrong.url(""))];
    assert!(
        asks(&by_scheme("http_proxy", "HTTPS_PROXY"), "run", "http://api.invalid/")
            .starts_with(b"CONNECT api.invalid:80")
    );
    for line in ["run", "setup axe"] {
        assert!(
            asks(&by_scheme("https_proxy", "HTTP_PROXY"), line, "https://api.invalid/")
                .starts_with(b"CONNECT api.invalid:443")
        );
        assert_eq!(asks(&[("ALL_PROXY", socks.clone())], line, "https://api.invalid/").first(), Some(&5));
        assert!(!asks(&[("FIRN_PROXY", http.clone())], line, &wrong.url("/")).is_empty());
    }
    let head = asks(
        &[("http_proxy", format!("http://ada:p%40%2F:x@127.0.0.1:{port}"))],
        "run",
        "http://api.invalid/",
    );
    assert_has(&String::from_utf8_lossy(&head), "Basic YWRhOnBALzp4");
    assert_eq!(wrong.connections(), 0);
}
