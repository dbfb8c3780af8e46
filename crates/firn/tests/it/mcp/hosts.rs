//! `firn install`.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Firn, assert_has};

const PROGRAM: &str = env!("CARGO_BIN_EXE_firn");
const JSON: &str = "{\n  // Mine\n  \"theme\": \"dark\", /* too */\n  \"SERVERS\": {\n    \"other\": { \"command\": \"x\" }\n  }\n}\n";
const TOML: &str = "# Mine\nmodel = \"m\" # too\n\n[mcp_servers.other]\ncommand = \"x\"\n";
const YAML: &str = "# Mine\n- id: other\n  config: !!js process.env.X\n";

#[test]
fn each_host_gets_an_entry_once_and_keeps_everything_else() {
    let firn = Firn::at_home();
    for (host, file, before) in [
        ("claude-code", ".claude.json", JSON),
        ("claude-code --project", ".mcp.json", JSON),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", JSON),
        ("cursor", ".cursor/mcp.json", JSON),
        ("vscode", ".config/Code/User/mcp.json", JSON),
        ("gemini", ".gemini/settings.json", JSON),
        ("pi", ".pi/agent/mcp.json", JSON),
        ("codex", ".codex/config.toml", TOML),
        ("dsh", ".dsh/cordis.patch.yml", YAML),
        ("dsh", ".dsh/cordis.patch.yml", "# Mine\n[]\n"),
    ] {
        let settings = if cfg!(target_os = "macos") { "Library/Application Support/" } else { ".config/" };
        let file = file.replace(".config/", settings);
        let file = file.as_str();
        let (line, servers) =
            (format!("install {host}"), if host == "vscode" { "servers" } else { "mcpServers" });
        let program = if host.ends_with("--project") { "firn" } else { PROGRAM };
        firn.ok(&line);
        if before == JSON {
            let entry = serde_json::from_str::<Value>(&firn.read(file)).unwrap()[servers]["firn"].take();
            assert!(entry["command"] == program && entry["args"] == json!(["mcp"]));
            assert_eq!(
                (entry["type"] == "stdio", entry["exposure"] == "direct"),
                (host == "vscode", host == "pi")
            );
        }
        let before = before.replace("SERVERS", servers);
        for before in [format!("\u{feff}{}", before.replace('\n', "\r\n")), before] {
            firn.write(file, &before);
            assert_eq!((firn.run(&format!("{line} --check")).status, firn.read(file)), (1, before.clone()));
            assert_eq!(firn.data(&line)["changed"], true);
            let after = firn.read(file);
            assert_has(&after, program);
            assert_eq!(firn.data(&line)["changed"], false);
            firn.ok(&format!("{line} --check"));
            assert_eq!(firn.read(file), after);
            firn.ok(&format!("{line} --uninstall"));
            assert_eq!(firn.read(file), before, "{after}");
        }
    }
}

#[test]
fn a_user_s_flags_link_and_permissions_stay_and_what_is_not_understood_is_left_alone() {
    let firn = Firn::at_home();
    let real = firn.write("dotfiles/claude.json", r#"{"mcpServers": {"firn": {"command": "/old/firn", "args": ["mcp", "--isolated"], "env": {"A": "b"}}}}"#);
    std::fs::set_permissions(&real, std::fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, firn.folder().join(".claude.json")).unwrap();
    firn.ok("install claude-code");
    let entry = serde_json::from_str::<Value>(&firn.read(&real)).unwrap()["mcpServers"]["firn"].take();
    assert_eq!(entry, json!({"command": PROGRAM, "args": ["mcp", "--isolated"], "env": {"A": "b"}}));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let deep = format!("a = {}", "[".repeat(100_000));
    for (host, file, text) in [
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {"),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("cursor", ".cursor/mcp.json", &deep[4..]),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": []}"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {}, \"mcpServers\": {}}"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {\"firn\": {\"url\": \"http://127.0.0.1:1\"}}}"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", &deep),
        ("dsh", ".dsh/cordis.patch.yml", "[{id: a}]"),
        ("dsh", ".dsh/cordis.patch.yml", "- insert:\n    - id: mcp-firn\n"),
    ] {
        firn.write(file, text);
        assert_has(&firn.refuses(&format!("install {host}"), "FILE_UNUSABLE"), "left as it is");
        assert_eq!(firn.read(file), text);
    }
    assert_has(&firn.refuses("install emacs", "INVALID_INPUT"), "claude-code");
}

#[test]
fn the_skill_s_commands_exist() {
    let firn = Firn::at_home();
    firn.ok("install skills");
    let skill = firn.read(".agents/skills/firn/SKILL.md");
    assert!(skill.starts_with("---\nname: firn\n") && skill == firn.read(".claude/skills/firn/SKILL.md"));
    for rest in ["`firn ", "    firn "].iter().flat_map(|start| skill.split(start).skip(1)) {
        firn.ok(&format!("help {}", rest.split([' ', '`', '\n']).next().unwrap().replace("help", "")));
    }
    firn.ok("install skills --uninstall");
    assert!(!firn.folder().join(".agents/skills/firn/SKILL.md").exists());
}
