//! Tasks and their manifests.

use serde_json::json;

use super::Firn;

/// `body` is that of `run`.
pub fn write_task(firn: &Firn, id: &str, body: &str) {
    let meta = json!({
        "task": {"id": id, "name": id, "goal": "Test."},
        "environment": {}, "success_path": {}, "recovery_hints": {}, "failures": [], "knowledge": {},
    });
    firn.write(&format!("{id}/task.meta.json"), format!("{meta:#}"));
    firn.write(
        &format!("{id}/task.py"),
        format!("def run(flow, inputs):\n    {}\n", body.replace('\n', "\n    ")),
    );
}

/// `rest` begins on line 7.
pub fn manifest(id: &str, rest: &str) -> String {
    format!(
        "[automation]\nid = '{id}'\nname = '{id}'\n[task]\npath = 'task.py'\nmeta_path = 'task.meta.json'\n{rest}\n"
    )
}

pub fn write_manifest(firn: &Firn, id: &str, rest: &str) {
    firn.write(&format!("{id}/automation.toml"), manifest(id, rest));
}

/// As Windows PowerShell saves text.
pub fn as_utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}
