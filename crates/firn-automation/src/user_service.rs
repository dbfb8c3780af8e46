//! The file and the commands by which the system starts the service when its user logs in.

use std::path::{Path, PathBuf};

use firn_core::home::Home;
use firn_core::system::System;
use firn_core::text::{hex, markup};
use ring::digest::{SHA256, digest};

pub const MANAGERS: [&str; 3] = ["systemd", "launchd", "task-scheduler"];

pub struct UserService {
    pub path: PathBuf,
    pub content: Vec<u8>,
    /// The commands to run once the file is written.
    pub install: Vec<Vec<String>>,
    /// The command to run before the file is deleted.
    pub uninstall: Vec<String>,
}

pub fn own_manager() -> &'static str {
    match System::OWN {
        System::MacOs => "launchd",
        System::Windows => "task-scheduler",
        System::Linux => "systemd",
    }
}

/// One word of `ExecStart`, in which `%` and `$` would be expanded.
fn unit_word(text: &str) -> String {
    firn_core::text::quote(text).replace('%', "%%").replace('$', "$$")
}

impl UserService {
    /// `user` is the user's home folder. Each `FIRN_HOME` has a service of its own.
    pub fn of(manager: &str, program: &str, home: &Home, user: &Path, config: &Path) -> Self {
        let (root, log) =
            (home.root().to_string_lossy(), markup(&home.automation_service("log").to_string_lossy()));
        let name = format!("firn-automations-{}", hex(&digest(&SHA256, root.as_bytes()).as_ref()[..4]));
        let words = [program, "automation", "serve", "--home", &root];
        let command = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
        match manager {
            "launchd" => {
                let (path, domain) = (
                    user.join(format!("Library/LaunchAgents/{name}.plist")),
                    format!("gui/{}", firn_os::system::user_id()),
                );
                let arguments: String =
                    words.iter().map(|word| format!("<string>{}</string>", markup(word))).collect();
                let content = format!(
                    r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>{log}</string>
</dict></plist>
"#
                );
                let install = vec![command(&["launchctl", "bootstrap", &domain, &path.to_string_lossy()])];
                Self {
                    path,
                    content: content.into(),
                    install,
                    uninstall: command(&["launchctl", "bootout", &format!("{domain}/{name}")]),
                }
            }
            "task-scheduler" => {
                let path = home.automation_service("xml");
                let account = markup(
                    &["USERNAME", "USER"]
                        .iter()
                        .find_map(|name| std::env::var(name).ok())
                        .unwrap_or_default(),
                );
                let (program, root) = (markup(program), markup(root.trim_end_matches('\\')));
                let content = format!(
                    r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{account}</UserId></LogonTrigger></Triggers>
  <Settings>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions><Exec><Command>{program}</Command><Arguments>automation serve --home "{root}"</Arguments></Exec></Actions>
</Task>
"#
                );
                Self {
                    content: format!("\u{feff}{content}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
                    install: vec![
                        command(&[
                            "schtasks",
                            "/Create",
                            "/F",
                            "/TN",
                            &name,
                            "/XML",
                            &path.to_string_lossy(),
                        ]),
                        command(&["schtasks", "/Run", "/TN", &name]),
                    ],
                    uninstall: command(&["schtasks", "/Delete", "/F", "/TN", &name]),
                    path,
                }
            }
            _ => {
                let unit = format!("{name}.service");
                // `KillMode=process`: supervisors end the runs, and a daemon that a run started may serve agents.
                let content = format!(
                    "[Unit]\nDescription=firn automations\n\n[Service]\nExecStart={}\nRestart=on-failure\nKillMode=process\n\n\
                     [Install]\nWantedBy=default.target\n",
                    words.map(unit_word).join(" ")
                );
                Self {
                    path: config.join("systemd/user").join(&unit),
                    content: content.into(),
                    install: vec![
                        command(&["systemctl", "--user", "daemon-reload"]),
                        command(&["systemctl", "--user", "enable", "--now", &unit]),
                    ],
                    uninstall: command(&["systemctl", "--user", "disable", "--now", &unit]),
                }
            }
        }
    }
}
