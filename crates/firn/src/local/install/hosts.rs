//! Where each agent host keeps its list of MCP servers, and in what format.

use std::path::PathBuf;

use firn_core::system::System;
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

const CLAUDE_DESKTOP: &str = "Claude/claude_desktop_config.json";
const COMMON: Format = Format::Json(Shape { servers: "mcpServers", extra: None });
const VS_CODE: Format = Format::Json(Shape { servers: "servers", extra: Some(("type", "stdio")) });
const PI: Format = Format::Json(Shape { servers: "mcpServers", extra: Some(("exposure", "direct")) });

/// What the places of a user's files depend on.
pub struct User<'a> {
    pub system: System,
    pub home: PathBuf,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl User<'_> {
    /// The folder that the variable names, or else the usual one in the home folder.
    fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        match (self.variable)(variable) {
            Some(folder) => {
                folder.strip_prefix("~/").map_or(PathBuf::from(&folder), |rest| self.home.join(rest))
            }
            None => self.home.join(usual),
        }
    }

    fn settings(&self) -> PathBuf {
        match self.system {
            System::Linux => self.folder("XDG_CONFIG_HOME", ".config"),
            System::MacOs => self.home.join("Library/Application Support"),
            System::Windows => self.folder("APPDATA", "AppData/Roaming"),
        }
    }

    /// A packaged app, such as Claude's MSIX build, reads its own copy of a settings file once it has written one.
    fn packaged_copies(&self, package: &str, file: &str) -> Vec<PathBuf> {
        let packages = self.folder("LOCALAPPDATA", "AppData/Local").join("Packages");
        let packages = (self.system == System::Windows).then(|| packages.read_dir().ok()).flatten();
        let own = packages
            .into_iter()
            .flatten()
            .flatten()
            .filter(|one| one.file_name().to_string_lossy().starts_with(package));
        own.map(|one| one.path().join("LocalCache/Roaming").join(file))
            .filter(|copy| copy.is_file())
            .collect()
    }
}

pub fn place(host: &str, user: &User, project: Option<&PathBuf>) -> Result<(Format, Vec<PathBuf>)> {
    let (home, settings) = (&user.home, user.settings());
    let moved = |variable, usual| user.folder(variable, usual);
    let (format, of_user, of_project) = match host {
        "claude-code" => (COMMON, moved("CLAUDE_CONFIG_DIR", "").join(".claude.json"), Some(".mcp.json")),
        "claude-desktop" if project.is_none() => {
            return Ok((
                COMMON,
                [vec![settings.join(CLAUDE_DESKTOP)], user.packaged_copies("Claude_", CLAUDE_DESKTOP)]
                    .concat(),
            ));
        }
        "claude-desktop" => (COMMON, settings.join(CLAUDE_DESKTOP), None),
        "cursor" => (COMMON, home.join(".cursor/mcp.json"), Some(".cursor/mcp.json")),
        "vscode" => (VS_CODE, settings.join("Code/User/mcp.json"), Some(".vscode/mcp.json")),
        "codex" => {
            (Format::Toml, moved("CODEX_HOME", ".codex").join("config.toml"), Some(".codex/config.toml"))
        }
        "gemini" => (
            COMMON,
            moved("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
            Some(".gemini/settings.json"),
        ),
        "pi" => (PI, moved("PI_CODING_AGENT_DIR", ".pi/agent").join("mcp.json"), Some(".pi/mcp.json")),
        "dsh" => (Format::Dsh, moved("DSH_HOME", ".dsh").join("cordis.patch.yml"), None),
        "skills" => {
            let skill = |folder| project.unwrap_or(home).join(folder).join("skills/firn/SKILL.md");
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_own_places() {
        let home = tempfile::tempdir().unwrap();
        let packaged =
            format!("AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/{CLAUDE_DESKTOP}");
        firn_os::files::write(&home.path().join(&packaged), b"{}", false).unwrap();
        let variable = |name: &str| (name == "GEMINI_CLI_HOME").then(|| "~/moved".to_owned());
        let files = |host| {
            System::ALL.map(|system| {
                let (_, paths) =
                    place(host, &User { system, home: home.path().into(), variable: &variable }, None)
                        .unwrap();
                let inner = paths
                    .iter()
                    .map(|path| path.strip_prefix(&home).unwrap().to_str().unwrap().replace('\\', "/"));
                Vec::from_iter(inner).join(" ")
            })
        };
        let settings = [".config", "Library/Application Support", "AppData/Roaming"];
        assert_eq!(files("vscode"), settings.map(|folder| format!("{folder}/Code/User/mcp.json")));
        assert_eq!(files("gemini"), ["moved/.gemini/settings.json"; 3]);
        let [linux, macos, windows] = settings.map(|folder| format!("{folder}/{CLAUDE_DESKTOP}"));
        assert_eq!(files("claude-desktop"), [linux, macos, format!("{windows} {packaged}")]);
    }
}
