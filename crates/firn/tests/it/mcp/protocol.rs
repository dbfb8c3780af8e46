//! What clients need of the protocol itself.

use serde_json::{Value, json};

use crate::support::project::{column, configure, shell};
use crate::support::{Firn, Mcp, Response, assert_has, assert_lacks};

fn is_plain(schema: &Value) -> bool {
    let parts = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
    schema["type"].is_string()
        && ["oneOf", "anyOf", "allOf", "$ref"].iter().all(|word| schema.get(word).is_none())
        && (schema["type"] != "array" || is_plain(&schema["items"]))
        && parts.into_iter().all(is_plain)
}

#[test]
fn the_lists_are_small_and_plain_and_nothing_starts_for_them() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("a", "true")]}));
    for flags in ["", "--tools chrome-devtools", "--root . --tool-prefix seer_snowbrowser_"] {
        let mut client = Mcp::spawn(&firn, flags);
        assert!(client.greet()["instructions"].as_str().unwrap_or_default().len() < 2000);
        let listed = client.request("tools/list", json!({}))["result"].take();
        let tools = listed["tools"].as_array().unwrap();
        assert!(!flags.is_empty() || (tools.len() <= 21 && listed.to_string().len() < 8_000));
        assert!(tools.len() <= 44);
        for tool in tools {
            assert!(is_plain(&tool["inputSchema"]) && tool["inputSchema"].to_string().len() < 5000, "{tool}");
            assert!(
                tool["annotations"]["readOnlyHint"].is_boolean() && tool["name"].as_str().unwrap().len() < 60,
                "{tool}"
            );
        }
        let manifest = firn.data(&format!("mcp --manifest {flags}"));
        assert_eq!(manifest["tools"], listed["tools"]);
        assert_eq!(
            column(&manifest["tools"], "name").contains(&"seer_snowbrowser_start_runs"),
            flags.contains("seer")
        );
    }
    assert!(!firn.home.exists() && !firn.folder().join(".firn").exists());
    for flags in [
        "--tools workspace",
        "--tools all",
        "--root . --registry",
        "--max-concurrent-jobs 33",
        "--viewport big",
        "--isolated --profile a",
    ] {
        firn.refuses(&format!("mcp {flags}"), "INVALID_INPUT");
    }
}

#[test]
fn a_malformed_message_or_argument_gets_an_error_and_the_server_carries_on() {
    let firn = Firn::new();
    let mut client = Mcp::spawn(&firn, "");
    assert!(client.request("server/whatever", json!({}))["error"].is_object());
    client.greet();
    let (deep, long) = ("[".repeat(100_000), "x".repeat(17 << 20));
    for (line, code) in [
        (&b"{\"jsonrpc\": "[..], -32700),
        (b"\xff\xfe", -32700),
        (deep.as_bytes(), -32700),
        (long.as_bytes(), -32600),
        (b"[]", -32600),
        (br#"{"id": 9}"#, -32600),
        (br#"{"jsonrpc": "2.0", "id": 9, "method": "nothing"}"#, -32601),
        (br#"{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "open", "arguments": 3}}"#, -32602),
        (br#"{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "opne"}}"#, -32602),
    ] {
        client.write(line);
        assert_eq!(client.read()["error"]["code"], code);
    }
    let large =
        json!({"method": "tools/call", "params": {"id": 1, "text": long}, "jsonrpc": "2.0", "id": "own"});
    for line in [large.to_string(), r#"{"jsonrpc": "2.0", "id": "own", "method": }"#.into()] {
        client.write(line.as_bytes());
        assert_eq!(client.read()["id"], "own");
    }
    client.refuses("click", json!({}), "target is missing");
    client.refuses("click", json!({"target": "@e1", "twice": true}), "no argument \"twice\"");
    client.refuses("scroll", json!({"dy": "far"}), "dy is of the wrong kind");
    client.refuses("batch", json!({"commands": ["secret list"]}), "INVALID_INPUT");

    client.ok(
        "open",
        json!({"url": firn.site.page("/a", "<select><option>1<option>2</select><p style='height: 9000px'>")}),
    );
    client.ok("scroll", json!({"dy": "300"}));
    client.ok("select", json!({"target": "css=select", "values": "[\"2\"]"}));
    assert_eq!(client.data("eval", json!({"code": "document.querySelector('select').value"})), "2");
}

#[test]
fn long_text_is_paged_pictures_are_capped_and_files_are_confined() {
    let firn = Firn::new();
    let rows: String = (0..3000).map(|row| format!("<p>Row {row} é</p>")).collect();
    let mut client = Mcp::start(&firn, "");
    client.ok(
        "open",
        json!({"url": firn.site.page("/a", &format!("<meta charset=utf-8><input type=file>{rows}"))}),
    );
    let mut parts = vec![client.ok("read", json!({}))];
    parts.extend(std::iter::from_fn(|| client.call("more", json!({})).ok()));
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() < 13_000));
    assert_eq!(
        parts.join("\n").lines().filter(|line| line.starts_with("Row ") && line.ends_with('é')).count(),
        3000
    );

    client.ok("open", json!({"url": firn.site.page("/b", "<input type=file><p style='height: 5000px'>")}));
    let shot = client.request("tools/call", json!({"name": "screenshot", "arguments": {"full_page": true}}))
        ["result"]
        .take();
    assert!((100..5_000_000).contains(&shot["content"][1]["data"].as_str().unwrap().len()));
    assert_has(shot["content"][0]["text"].as_str().unwrap(), "preview");
    assert!(shot.get("structuredContent").is_none());

    let outside = tempfile::NamedTempFile::new().unwrap();
    client.refuses("upload", json!({"target": "css=input", "paths": [outside.path()]}), "PATH_REFUSED");
    client.refuses("batch", json!({"commands": ["screenshot home/profiles/a.png"]}), "PATH_REFUSED");
    client.ok("upload", json!({"target": "css=input", "paths": [firn.write("a.txt", "a")]}));
}

#[test]
fn a_cancelled_call_ends_and_frees_its_tab() {
    let firn = Firn::new();
    let mut client = Mcp::start(&firn, "--timeout 10m");
    let url = firn.site.serve("/never", Response::never());
    let id = client.send("tools/call", json!({"name": "open", "arguments": {"url": url}}));
    firn.site.await_request("/never");
    client.write(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
            .to_string()
            .as_bytes(),
    );
    assert_has(&client.ok("open", json!({"url": firn.site.page("/a", "<title>Next</title>")})), "Next");
    assert_lacks(&client.ok("inspect", json!({"what": "tabs"})), "never");
}
