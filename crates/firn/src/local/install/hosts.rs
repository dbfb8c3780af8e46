//! Where each agent host keeps its list of MCP servers, and in what format.

use std::path::PathBuf;

use firn_core::text::quote_short;
use firn_core::{Error, Result};

pub const NAMES: &[&str] =
    &["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini", "pi", "dsh", "skills"];

#[derive(Clone, Copy)]
pub struct Shape {
    pub servers: &'static str,
    /// What a new entry needs beside its command.
    pub extra: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Json(Shape),
    Toml,
    Dsh,
    Skill,
}

const COMMON: Format = Format::Json(Shape { servers: "mcpServers", extra: None });
const VS_CODE: Format = Format::Json(Shape { servers: "servers", extra: Some(("type", "stdio")) });
const PI: Format = Format::Json(Shape { servers: "mcpServers", extra: Some(("exposure", "direct")) });

pub fn place(host: &str, project: Option<&PathBuf>) -> Result<(Format, Vec<PathBuf>)> {
    let homeless = || Error::invalid("there is no home folder", "set HOME");
    let (home, settings) = (dirs::home_dir().ok_or_else(homeless)?, dirs::config_dir().ok_or_else(homeless)?);
    let moved = |variable, usual: &str| match crate::variable(variable) {
        Some(folder) => folder.strip_prefix("~/").map_or(PathBuf::from(&folder), |rest| home.join(rest)),
        None => home.join(usual),
    };
    let (format, of_user, of_project) = match host {
        "claude-code" => (COMMON, moved("CLAUDE_CONFIG_DIR", "").join(".claude.json"), Some(".mcp.json")),
        "claude-desktop" => (COMMON, settings.join("Claude/claude_desktop_config.json"), None),
        "cursor" => (COMMON, home.join(".cursor/mcp.json"), Some(".cursor/mcp.json")),
        "vscode" => (VS_CODE, settings.join("Code/User/mcp.json"), Some(".vscode/mcp.json")),
        "codex" => {
            (Format::Toml, moved("CODEX_HOME", ".codex").join("config.toml"), Some(".codex/config.toml"))
        }
        "gemini" => (COMMON, home.join(".gemini/settings.json"), Some(".gemini/settings.json")),
        "pi" => (PI, moved("PI_CODING_AGENT_DIR", ".pi/agent").join("mcp.json"), Some(".pi/mcp.json")),
        "dsh" => (Format::Dsh, moved("DSH_HOME", ".dsh").join("cordis.patch.yml"), None),
        "skills" => {
            let skill = |folder| project.unwrap_or(&home).join(folder).join("skills/firn/SKILL.md");
            return Ok((Format::Skill, [".agents", ".claude"].map(skill).into()));
        }
        _ => {
            return Err(Error::invalid(
                format!("there is no host {}", quote_short(host)),
                format!("give one of {}", NAMES.join(", ")),
            ));
        }
    };
    match (project, of_project) {
        (None, _) => Ok((format, vec![of_user])),
        (Some(folder), Some(file)) => Ok((format, vec![folder.join(file)])),
        (Some(_), None) => {
            Err(Error::invalid(format!("{host} has no settings for a project"), "leave out --project"))
        }
    }
}
