//! `firn up`, `down` and `logs`: the project's services, kept running between commands.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::secrets::{SecretGuard, scrub};
use firn_core::text::{around, count, inert_line, nearest, quote_short};
use firn_core::{Code, Error, Result};
use firn_protocol::services::{LogPage, LogQuery, ServicesStatus};
use firn_protocol::wire::Reply;
use firn_run::up::{self, Up};
use firn_run::{Choices, Plan, Project, RunHost};
use serde_json::json;

use super::run::{Asking, ProjectArgs, ThisMachine, name_and_value, usual_choices};
use super::{Local, reply};
use crate::output::print;

const IDLE_LIMIT: Span = Span(Duration::from_secs(4 * 3600));
const POLL: Duration = Duration::from_millis(50);
const USUAL_LINES: usize = 50;
const MOST_LINES: usize = 10_000;

#[derive(clap::Args)]
pub struct UpArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Start them anew even if they are running, on the same ports.
    #[arg(long)]
    restart: bool,
    /// End them once no command has used them for this long; the default is 4h.
    #[arg(long, value_name = "DURATION")]
    idle: Option<String>,
    /// Give one of the config's variables this value.
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    up: UpArgs,
    /// The status of the services that these replace, as JSON.
    #[arg(long)]
    former: Option<String>,
}

#[derive(clap::Args)]
pub struct Logs {
    /// The default is all of them.
    service: Option<String>,
    /// Only what came after the reply that gave this cursor. 0 is their start.
    #[arg(long, value_name = "N")]
    cursor: Option<u64>,
    /// How many lines to show, up to 10000; the default is 50.
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Go on printing lines as they come, until Ctrl-C.
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

impl UpArgs {
    fn choices(&self, local: &Local) -> Result<Choices> {
        let set = self.set.iter().map(|pair| name_and_value("--set", pair)).collect::<Result<_>>()?;
        Ok(Choices { set, ..usual_choices(local) })
    }

    fn idle_limit(&self) -> Result<Span> {
        self.idle.as_ref().map_or(Ok(IDLE_LIMIT), |text| text.parse())
    }
}

/// The project that is named, or else the one that the caller is in.
fn project_of(local: &Local, args: &ProjectArgs) -> Project {
    match args.root.is_some() || args.config.is_some() {
        true => args.find(local),
        false => args.find(local).or_enclosing(&local.endpoint.home.channels()),
    }
}

/// The project's services, once they have finished starting or ending.
fn settled(local: &Local, project: &Project) -> Option<Up> {
    loop {
        match Up::find(&local.endpoint.home.channels(), project) {
            Some(up) if !up.status.is_ready => std::thread::sleep(POLL),
            found => return found,
        }
    }
}

/// Starts the process that keeps the services, and waits until they are ready.
fn start(local: &Local, args: &UpArgs, project: &Project, former: Option<&Up>) -> Result<()> {
    let mut command = Command::new(firn_os::process::own_program().map_err(Error::internal)?);
    command
        .args(["services", "serve", "--json", "--root"])
        .arg(&project.root)
        .arg("--config")
        .arg(&project.config);
    command.args(args.idle.iter().map(|idle| format!("--idle={idle}")));
    command.args(args.set.iter().map(|pair| format!("--set={pair}")));
    command.args(former.map(|up| format!("--former={}", json!(up.status))));
    command
        .env("FIRN_HOME", local.endpoint.home.root())
        .current_dir(local.endpoint.home.root().ancestors().last().unwrap_or(&project.root));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = firn_os::process::spawn_detached(&mut command).map_err(Error::internal)?;
    let first = child.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
    // An MCP server lives on, and must not collect zombies.
    std::thread::spawn(move || child.wait());
    let said: serde_json::Value = serde_json::from_str(&first.unwrap_or_default()).unwrap_or_default();
    serde_json::from_value::<Error>(said["error"].clone()).map_or(Ok(()), Err)
}

pub fn up(local: &Local, args: UpArgs) -> Result<Reply> {
    let (project, channels) = (project_of(local, &args.project), local.endpoint.home.channels());
    let machine = ThisMachine { local, interrupted: local.cancelled.clone(), asking: Asking::Nobody };
    let former = settled(local, &project);
    // A config with a fault must not cost the services that are running.
    let plan = args
        .idle_limit()
        .and_then(|_| Plan::of_services(&project, &args.choices(local)?, &machine, former.as_ref()))?;
    let objection = former.as_ref().and_then(|up| up.objection_by(&plan));
    let doubt = former.as_ref().and_then(|up| plan.doubt_about(up, &machine));
    drop(plan);
    let stays = objection.is_none() && !args.restart;
    let verdict = match &former {
        Some(_) if stays => "already up".to_owned(),
        Some(_) => {
            up::stop(&channels, &project)?;
            start(local, &args, &project, former.as_ref())?;
            format!("restarted{}", around(", as ", objection, ""))
        }
        None => start(local, &args, &project, None).map(|()| "up".to_owned())?,
    };
    let ended = || {
        Error::new(Code::ServiceFailed, "the services ended as soon as they had started", "run firn up again")
    };
    let ServicesStatus { pid, base_url, services, cursor, .. } =
        settled(local, &project).ok_or_else(ended)?.status;
    let lines = services.iter().map(|service| {
        format!(
            "{}{}{}",
            service.name,
            around(" on port ", service.port, ""),
            around(" has ended (", service.ended.as_ref(), ")")
        )
    });
    let first = format!("{verdict}{}", around(": ", base_url.as_ref(), ""));
    let text = Vec::from_iter(
        [first].into_iter().chain(lines).chain(doubt.filter(|_| stays)).map(|line| inert_line(&line)),
    )
    .join("\n");
    reply(text, json!({"baseUrl": base_url, "services": services, "cursor": cursor, "pid": pid}))
}

pub fn serve(local: &Local, Serve { up: args, former }: Serve) -> Result<Reply> {
    let former: Option<ServicesStatus> = former.and_then(|json| serde_json::from_str(&json).ok());
    let former_ports = former.as_ref().map(ServicesStatus::ports).unwrap_or_default();
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let machine = ThisMachine { local, interrupted, asking: Asking::Nobody };
    let choices = Choices { former_ports, ..args.choices(local)? };
    let plan = Plan::of_services(&args.project.find(local), &choices, &machine, None)?;
    let cursor = former.map_or(0, |status| status.cursor);
    up::serve(&plan, &machine, (args.idle_limit()?.0, cursor), || print("{}"))?;
    reply("", json!({}))
}

pub fn down(local: &Local, project: ProjectArgs) -> Result<Reply> {
    match up::stop(&local.endpoint.home.channels(), &project_of(local, &project))? {
        None => reply("no services were up", json!({"stopped": false})),
        Some(remaining) if remaining.is_empty() => reply("down", json!({"stopped": true})),
        Some(remaining) => Err(Error::new(
            Code::CleanupFailed,
            format!("the services were ended, but this may remain: {}", remaining.join("; ")),
            "look for it, and end it yourself",
        )),
    }
}

/// The lines as text. They have their service's name in front unless one service was asked for.
fn log_lines(page: &LogPage, names_service: bool) -> Vec<String> {
    let dropped =
        (page.dropped > 0).then(|| format!("… {} no longer kept", count(page.dropped as usize, "line")));
    let lines = page.lines.iter().map(|line| {
        let service = Some(&line.service).filter(|_| names_service);
        inert_line(&format!("{}| {}", around("", service, " "), line.text.replace('\t', "    ")))
    });
    dropped.into_iter().chain(lines).collect()
}

pub fn logs(local: &Local, Logs { service, cursor, limit, follow, project }: Logs) -> Result<Reply> {
    let not_up = || {
        Error::new(
            Code::ServiceFailed,
            "this project's services are not up",
            "run firn up; a run's logs are in its evidence",
        )
    };
    let up = Up::find(&local.endpoint.home.channels(), &project_of(local, &project)).ok_or_else(not_up)?;
    let names = Vec::from_iter(up.status.services.iter().map(|service| service.name.as_str()));
    if let Some(unknown) = service.as_ref().filter(|name| !names.contains(&name.as_str())) {
        let hint = nearest(unknown, names.iter().copied())
            .map_or(format!("give one of {}", names.join(", ")), |near| format!("did you mean {near}?"));
        return Err(Error::invalid(format!("there is no service {}", quote_short(unknown)), hint));
    }
    let limit = Some(limit.unwrap_or(USUAL_LINES)).filter(|limit| (1..=MOST_LINES).contains(limit));
    let limit = limit.ok_or_else(|| Error::invalid("--limit is out of range", "give 1 to 10000"))?;
    if cursor > Some(up.status.cursor) {
        return Err(Error::invalid(
            format!("these services have given no cursor beyond {}", up.status.cursor),
            "leave it out",
        ));
    }
    if follow && local.globals.json {
        return Err(Error::invalid("--follow gives no JSON", "ask again with --cursor"));
    }
    // A secret may have been stored since the services started.
    let machine = ThisMachine { local, interrupted: local.cancelled.clone(), asking: Asking::Nobody };
    let _secrets = SecretGuard::hold(&machine.stored_secrets()?);
    let read = |cursor| {
        let mut page = up.logs(LogQuery { service: service.clone(), cursor, limit })?;
        page.lines.iter_mut().for_each(|line| line.text = scrub(&line.text).into_owned());
        Ok::<_, Error>(page)
    };
    let (mut page, names_service) = (read(cursor)?, service.is_none() && names.len() > 1);
    if follow {
        loop {
            print(&log_lines(&page, names_service).join("\n"));
            std::thread::sleep(if page.more > 0 { Duration::ZERO } else { POLL });
            page = read(Some(page.next_cursor))?;
        }
    }
    let mut lines = log_lines(&page, names_service);
    if page.more > 0 && cursor.is_none() {
        lines.insert(0, format!("… {}: --cursor 0", count(page.more, "earlier line")));
    }
    let ended = up
        .status
        .services
        .iter()
        .filter_map(|one| Some(format!("{} has ended ({})", one.name, one.ended.as_ref()?)));
    lines.extend(ended.map(|line| inert_line(&line)));
    lines.push(match cursor {
        Some(_) if page.more > 0 => {
            format!("… {}: --cursor {}", count(page.more, "more line"), page.next_cursor)
        }
        _ => format!("cursor {}", page.next_cursor),
    });
    reply(lines.join("\n"), json!(page))
}
