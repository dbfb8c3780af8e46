//! Configs: their faults, their two versions, their schemas, and the first one.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, assert_has, assert_lacks, free_port, repository, system};

#[test]
fn a_faulty_config_starts_nothing() {
    let firn = Firn::new();
    assert_has(&firn.refuses("run", "CONFIG_INVALID"), "cannot read");
    let (url, button) = (firn.site.url("/"), json!({"role": "button"}));
    let step = |step| scenarios(&url, json!({"a": [step]}));
    let upload = |file: &str| step(json!({"action": "upload", "locator": button, "files": [file]}));
    let asking = |request| json!({"browser": {"capabilities": {"requests": [request]}}, "tests": [shell("a", "true")]});
    system::link(repository().join("LICENSE"), firn.folder().join("link"));
    firn.write("folder/file", "");
    for (config, cause) in [
        (json!({}), "no tests"),
        (json!({"tests": [shell("a", "true"), shell("a", "true")]}), "empty or taken"),
        (
            json!({"scenarios": step(json!({"action": "back"}))["scenarios"], "tests": [{"name": "a", "type": "page", "scenario": "A"}]}),
            "did you mean \"a\"?",
        ),
        (step(json!({"action": "assert"})), "could never fail"),
        (step(json!({"action": "assert", "count": 1})), "add a locator"),
        (step(json!({"action": "eval", "code": "1"})), "unknown value \"eval\""),
        (step(json!({"action": "click", "locater": button})), "did you mean \"locator\"?"),
        (step(json!({"action": "press", "key": "Entr"})), "Entr"),
        (
            step(json!({"action": "fill", "locator": button, "value": {"fromEnv": "UNSET"}})),
            "\"UNSET\" is not set",
        ),
        (
            step(json!({"action": "assert", "locator": {"role": "buton"}, "count": 0})),
            "did you mean \"button\"?",
        ),
        (upload("absent"), "cannot read"),
        (upload("link"), "outside the project"),
        (upload("../x"), "outside the project"),
        (upload("folder"), "not a regular file"),
        (json!({"tests": [{"name": "a", "type": "command", "command": "npm test"}]}), "\"runner\": \"sh\""),
        (
            json!({"tests": [{"name": "a", "type": "api", "url": "https://shop.test/", "method": "POST", "retries": 1}]}),
            "would repeat",
        ),
        (
            json!({"tests": [{"name": "a", "type": "api", "url": url, "headers": {"X": "a\r\nY: b"}}]}),
            "no valid header",
        ),
        (json!({"tests": [{"name": "a", "type": "extension"}]}), "has no extension"),
        (json!({"policy": {"externalWriteApproved": true}}), "an approval cannot be stored"),
        (json!({"browser": {"maxParallelPages": 33}}), "1 to 32"),
        (
            json!({"browser": {"capabilities": {"permissions": {"clear": true}}}}),
            "must be false in version 2",
        ),
        (asking(json!({"type": "permission", "permissions": "camera"})), "missing property \"origin\""),
        (asking(json!({"type": "http", "url": "/a", "block": true, "status": 500})), "cannot both"),
        (asking(json!({"type": "http", "url": "/a", "block": true, "tests": ["b"]})), "no test \"b\""),
        (json!({"version": 1, "browser": {"runtime": {}}}), "version 1 has no property \"runtime\""),
    ] {
        configure(&firn, config);
        let error = firn.refuses("run", "CONFIG_INVALID");
        assert_has(&error, cause);
        assert_has(&error, "firn.config.json:");
    }
    assert!(!firn.folder().join(".firn").exists() && !firn.home.exists() && firn.site.requests().is_empty());
}

#[test]
fn version_one_under_seers_name_runs_in_seers_folder() {
    let firn = Firn::new();
    let html = "<title>Shop front</title><p>One<p>Two<script>navigator.permissions.query({name: 'camera'}).then((p) => document.body.append(p.state))</script>";
    let url = firn.site.page("/", html);
    let config = json!({
        "version": 1, "project": {"name": "Old"},
        "browser": {"capabilities": {"permissions": {"clear": true, "entries": [{"origin": url, "permissions": ["camera"]}]}}},
        "tests": [{"name": "home", "type": "page", "url": url, "title": "Shop", "text": "granted", "selector": "p"}, {"name": "lacks", "type": "page", "url": url, "title": "Bank"}],
    });
    let saved: Vec<u8> =
        format!("\u{feff}// Ours\r\n{config:#}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    firn.write("seer-snowbrowser.config.json", saved);
    assert_has(&firn.ok("run --test home"), &system::native("/.seer-snowbrowser/runs/"));
    assert_has(&firn.run("run --test lacks").out, "actual \"Shop front\"");
    assert_eq!(column(&firn.data("runs")["runs"], "status"), ["failed", "passed"]);
    firn.refuses("init", "FILE_EXISTS");
}

#[test]
fn the_schemas_are_current() {
    let firn = Firn::new();
    for name in ["config.v1", "config.v2", "included.v2", "run"] {
        let stored = firn.read(repository().join(format!("schemas/{name}.schema.json")));
        assert!(
            stored.trim_end() == firn.ok(&format!("schema {name}")),
            "schemas/{name}.schema.json is outdated: run cargo xtask generate"
        );
    }
}

#[test]
fn init_writes_a_config_that_passes_and_can_fail() {
    let firn = Firn::new();
    let server = "require('http').createServer((_, out) => out.end(require('fs').readFileSync('page.txt'))).listen(process.env.PORT || PORT)";
    firn.write("node/server.js", server.replace("|| PORT", &format!("|| {}", free_port())));
    firn.write(
        "node/package.json",
        r#"{"name": "app", "scripts": {"start": "node server.js", "test": "node --check server.js"}}"#,
    );
    firn.write("node/page.txt", "<!doctype html><p>Hi");
    firn.write(
        "python/tests/test_a.py",
        "import unittest\nclass A(unittest.TestCase):\n def test_a(self): self.assertEqual(1, 1)\n",
    );
    firn.write("python/index.html", "<h1>Hi");
    firn.write("extension/manifest.json", r#"{"manifest_version": 3, "name": "A", "version": "1"}"#);
    firn.write("empty/notes.txt", "");
    for (project, tests) in [
        ("node", &["unit", "home"][..]),
        ("python", &["unit", "home"]),
        ("extension", &["extension"]),
        ("empty", &["browser-starts"]),
    ] {
        assert_lacks(&firn.ok(&format!("init --root {project}")), "in use");
        assert_eq!(column(&firn.data(&format!("run --root {project}"))["tests"], "name"), tests);
    }
    firn.write("node/page.txt", "<!doctype html><script>broken()</script>");
    assert_has(&firn.run("run --root node --test home").out, "broken is not defined");
    firn.refuses("init --root node", "FILE_EXISTS");

    let port = firn.site.url("").rsplit(':').next().unwrap().to_owned();
    firn.write("busy/package.json", format!(r#"{{"scripts": {{"start": "vite --port {port}"}}}}"#));
    assert_has(&firn.ok("init --root busy"), &format!("port {port} is in use now"));
}

#[test]
fn init_finds_a_separate_api_and_knows_the_extension_builders() {
    let firn = Firn::new();
    let drafted = |project: &str| {
        firn.ok(&format!("init --root {project}"));
        firn.ok(&format!("run --list --root {project}"));
        serde_json::from_str::<serde_json::Value>(&firn.read(format!("{project}/firn.config.json"))).unwrap()
    };
    for (project, target) in
        [("free", "process.env.API_URL || 'http://localhost:3001'"), ("fixed", "'http://localhost:3001'")]
    {
        firn.write(&format!("{project}/package.json"), r#"{"scripts": {"dev": "vite"}}"#);
        firn.write(
            &format!("{project}/vite.config.js"),
            format!("export default {{server: {{proxy: {{'/api': {target}}}}}}}"),
        );
        firn.write(&format!("{project}/server/package.json"), r#"{"scripts": {"start": "node index.js"}}"#);
        firn.write(&format!("{project}/server/index.js"), "app.listen(process.env.PORT || 3001)");
    }
    let (free, fixed) = (drafted("free")["services"].take(), drafted("fixed")["services"].take());
    assert_eq!((column(&free, "name"), column(&free, "port")), (vec!["api", "web"], vec!["auto", "auto"]));
    assert_eq!(
        (&free[1]["env"]["API_URL"], &free[1]["command"][6]),
        (&json!("${{ services.api.url }}"), &json!("${{ services.web.port }}"))
    );
    assert_eq!(
        (&fixed[0]["port"], &fixed[0]["cwd"], &fixed[1]["port"]),
        (&json!(3001), &json!("server"), &json!("auto"))
    );

    for (project, package, output) in
        [("wxt", "wxt", ".output/chrome-mv3"), ("crx", "@crxjs/vite-plugin", "dist")]
    {
        firn.write(
            &format!("{project}/package.json"),
            json!({"scripts": {"dev": "vite", "build": "b"}, "devDependencies": {package: "1"}}).to_string(),
        );
        firn.write(&format!("{project}/manifest.json"), r#"{"manifest_version": 3}"#);
        let config = drafted(project);
        assert_eq!(
            (column(&config["tests"], "name"), &config["browser"]["extensions"][0]["path"]),
            (vec!["build", "extension"], &json!(output))
        );
        assert!(config["services"].is_null());
    }
}
