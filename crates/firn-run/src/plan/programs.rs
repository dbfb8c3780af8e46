//! Services, and the programs of services and command tests.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use firn_core::Result;
use firn_core::address::is_local;
use firn_core::text::quote_short;

use super::{Compiler, Program, Service};
use crate::config::{self, ConfigPath, Runner, Text, Texts};

const READY_TIMEOUT: Duration = Duration::from_secs(30);

impl Runner {
    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Sh => &["sh", "-c"],
            Self::PowerShell => &["pwsh", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command"],
            Self::Cmd => &["cmd.exe", "/d", "/s", "/c"],
        }
    }
}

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
                runner.words().iter().copied().chain([script.as_str()]).map(str::to_owned).collect()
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
        Ok(Program {
            arguments,
            folder: self.path(cwd.unwrap_or(".".as_ref())),
            env: env.iter().map(variable).collect::<Result<_>>()?,
        })
    }

    pub(super) fn service(&self, place: &ConfigPath, service: &config::Service) -> Result<Service> {
        let config::Service { name, command, runner, cwd, env, port, reuse_existing, ready } = service;
        let ready_url =
            ready.url.as_ref().map(|url| self.url(&place.at("ready").at("url"), url)).transpose()?;
        let of_url = ready_url
            .as_ref()
            .filter(|url| is_local(url) && port.is_none())
            .and_then(url::Url::port_or_known_default);
        let mut ports: Vec<u16> = [*port, of_url, ready.port].into_iter().flatten().collect();
        ports.dedup();
        if ports.contains(&0) {
            return Err(self.error(&place.at("port"), "0 is no port to wait for", "give 1 to 65535"));
        }
        if *reuse_existing && ports.is_empty() {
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
            name: name.clone(),
            program: self.program(place, command, *runner, cwd.as_deref(), env)?,
            ports,
            may_reuse: *reuse_existing,
            ready_port: ready.port.or(port.filter(|_| ready_url.is_none())),
            ready_url,
            ready_log: ready.log.clone(),
            timeout: self.timeout(&place.at("ready"), ready.timeout_ms, READY_TIMEOUT)?,
        })
    }
}
