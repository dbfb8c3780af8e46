//! Services, and the programs and tasks that services and steps run.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use firn_core::Result;
use firn_core::address::is_local;
use firn_core::text::quote_short;

use serde_json::{Map, Value};

use super::filling::SHELL_VALUE;
use super::{Compiler, Program, Service, Task, require_inside};
use crate::config::{self, ConfigPath, Port, Runner, Text, Texts};
use crate::ports::Reservation;

const READY_TIMEOUT: Duration = Duration::from_secs(30);

/// `has_values` is whether the script reads values, which `cmd` keeps as text only if it expands them late.
fn words_of(runner: Runner, has_values: bool) -> &'static [&'static str] {
    match runner {
        Runner::Sh => &["sh", "-c"],
        Runner::PowerShell => &["pwsh", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command"],
        Runner::Cmd if has_values => &["cmd.exe", "/d", "/v:on", "/s", "/c"],
        Runner::Cmd => &["cmd.exe", "/d", "/s", "/c"],
    }
}

/// The variable in which a task finds the run's base URL.
pub(crate) const BASE_URL_VARIABLE: &str = "FIRN_BASE_URL";

impl Compiler<'_> {
    pub(super) fn program(
        &self,
        place: &ConfigPath,
        command: &Texts,
        runner: Option<Runner>,
        cwd: Option<&Path>,
        env: &BTreeMap<String, Text>,
    ) -> Result<Program> {
        let refuse = |cause, hint| Err(self.error(&place.at("command"), cause, hint));
        let arguments = match (command, runner) {
            _ if command.all().first().is_none_or(|first| first.trim().is_empty()) => {
                return refuse(
                    "the command is empty",
                    r#"give the program and its arguments, such as ["npm", "test"]"#,
                );
            }
            _ if command.all().iter().any(|word| word.contains('\0')) => {
                return refuse("the command holds a NUL character", "remove it");
            }
            (Texts::Many(arguments), None) => arguments.clone(),
            (Texts::One(script), Some(runner)) => {
                let words = words_of(runner, env.keys().any(|name| name.starts_with(SHELL_VALUE)));
                words.iter().copied().chain([script.as_str()]).map(str::to_owned).collect()
            }
            (Texts::One(_), None) => {
                return refuse(
                    "the command is text, and no shell reads it unless one is chosen",
                    r#"write it as an array, such as ["npm", "test"], or add "runner": "sh""#,
                );
            }
            (Texts::Many(_), Some(_)) => {
                return refuse(
                    "a runner takes the command as one text",
                    "write it as text, or remove the runner",
                );
            }
        };
        Ok(Program {
            arguments,
            folder: self.path(place, cwd.unwrap_or(".".as_ref())),
            env: self.environment(place, env)?,
        })
    }

    fn environment(
        &self,
        place: &ConfigPath,
        env: &BTreeMap<String, Text>,
    ) -> Result<BTreeMap<String, String>> {
        let variable = |(name, value): (&String, &Text)| {
            let place = place.at("env").at(name);
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(self.error(
                    &place,
                    &format!("{} is no variable's name", quote_short(name)),
                    "write it like PORT",
                ));
            }
            Ok((name.clone(), self.text(&place, value)?))
        };
        env.iter().map(variable).collect()
    }

    pub(super) fn task(
        &self,
        place: &ConfigPath,
        path: &Path,
        inputs: &Map<String, Value>,
        env: &BTreeMap<String, Text>,
    ) -> Result<Task> {
        let file = match self.path(place, path) {
            file if file.extension().is_some_and(|extension| extension == "py") => file,
            folder => folder.join("task.py"),
        };
        require_inside(&self.project.root, &file, self.is_live())
            .map_err(|error| self.relay(&place.at("path"), &error))?;
        if super::filling::names_variable(&inputs.clone().into()) {
            return Err(self.error(
                &place.at("inputs"),
                "a secret cannot be an input",
                "give it in env, and read it from os.environ",
            ));
        }
        let mut env = self.environment(place, env)?;
        if let Some(base) = &self.base_url {
            env.entry(BASE_URL_VARIABLE.into()).or_insert(base.as_str().trim_end_matches('/').into());
        }
        Ok(Task { file, folder: self.files.folder(place).to_owned(), inputs: inputs.clone(), env })
    }

    pub(super) fn service(&self, place: &ConfigPath, reserved: Option<Reservation>) -> Result<Service> {
        let written = self.files.json(place).cloned().unwrap_or_default();
        let config::Service { name, command, runner, cwd, mut env, port, reuse_existing, ready } =
            self.filled(place, &written, &self.variables, None)?;
        let port = if let Some(Port::Fixed(port)) = port {
            Some(port)
        } else {
            reserved.as_ref().map(|reserved| reserved.port)
        };
        if let Some(reserved) = &reserved {
            env.entry("PORT".into()).or_insert(Text::Plain(reserved.port.to_string()));
        }
        if reserved.is_some() && reuse_existing {
            return Err(self.error(
                &place.at("reuseExisting"),
                "nothing runs on an automatic port already",
                "give the port's number, or use firn run --base-url",
            ));
        }
        let whole = |url: &String| match port {
            Some(port) if url.starts_with('/') => {
                self.url(&place.at("ready").at("url"), &format!("http://localhost:{port}{url}"))
            }
            _ => self.url(&place.at("ready").at("url"), url),
        };
        let ready_url = ready.url.as_ref().map(whole).transpose()?;
        let of_url = ready_url
            .as_ref()
            .filter(|url| is_local(url) && port.is_none())
            .and_then(url::Url::port_or_known_default);
        let mut ports: Vec<u16> = [port, of_url, ready.port].into_iter().flatten().collect();
        ports.dedup();
        if ports.contains(&0) {
            return Err(self.error(&place.at("port"), "0 is no port to wait for", "give 1 to 65535"));
        }
        if reuse_existing && ports.is_empty() {
            return Err(self.error(
                &place.at("reuseExisting"),
                "without a port, no running service can be found",
                "add its port",
            ));
        }
        if ready.log.as_ref().is_some_and(|text| text.trim().is_empty() || text.contains('\n')) {
            return Err(self.error(
                &place.at("ready").at("log"),
                "it must be a part of one line",
                "give text that the service prints when ready",
            ));
        }
        Ok(Service {
            name,
            program: self.program(place, &command, runner, cwd.as_deref(), &env)?,
            reserved,
            ports,
            may_reuse: reuse_existing,
            ready_port: ready.port.or(port.filter(|_| ready_url.is_none())),
            ready_url,
            ready_log: ready.log.clone(),
            timeout: self.timeout(&place.at("ready"), ready.timeout_ms, READY_TIMEOUT)?,
        })
    }
}
