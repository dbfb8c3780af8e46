//! The project's services: started in order, each awaited, and always ended.

mod output;
mod readiness;
mod stack_traces;
pub mod up;
mod up_server;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use firn_core::detail::LINES;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result, locked};
use firn_protocol::services::{FailedRequest, LogQuery, MatchedError, ServiceStatus};
use output::Output;
pub(crate) use output::OutputWriter;
pub(crate) use readiness::is_listening;
use readiness::{PORT_HINT, await_listening, await_ready, require_own_ports};

use crate::events::Event;
use crate::evidence;
use crate::logged::{Logged, ProgramOwner};
use crate::plan::{Plan, Service};
use crate::report::ServiceResult;

struct Started {
    name: String,
    process: Logged,
    ports: Vec<u16>,
    is_known_to_have_ended: bool,
}

#[derive(Default)]
pub(crate) struct Services {
    started: Mutex<Vec<Started>>,
    output: Arc<Output>,
}

fn log_name(index: usize, service: &Service) -> String {
    format!("logs/services/{}.log", evidence::stem(index + 1, &service.name))
}

impl Services {
    /// Starts the plan's services, unless `firn up` has.
    pub fn start_all(&self, owner: ProgramOwner) -> Result<()> {
        for (index, service) in owner.plan.services.iter().enumerate() {
            if owner.plan.up.is_none() {
                self.start(owner, index, service)?;
                continue;
            }
            // One that reloads by itself may be doing so now.
            await_ready(
                owner,
                (&format!("service {}", quote_short(&service.name)), service),
                None,
                "see firn logs",
            )?;
            let (name, log) = (service.name.clone(), log_name(index, service));
            owner.emit(Event::ServiceStarted(ServiceResult {
                name,
                ready_ms: Some(0),
                log,
                reused: true,
                ended: None,
                errors: 0,
            }));
        }
        Ok(())
    }

    fn start(&self, owner: ProgramOwner, index: usize, service: &Service) -> Result<()> {
        let (name, started) = (format!("service {}", quote_short(&service.name)), Instant::now());
        let log = log_name(index, service);
        owner.emit(Event::Waiting { what: format!("starting {name}") });
        let process = match service.ports.iter().find(|&&port| is_listening(port)) {
            None => {
                let starting = Logged::start(
                    owner,
                    ("service", &service.name),
                    &service.program,
                    &log,
                    service.ready_log.clone(),
                    Some(OutputWriter::to(&self.output, &service.name)),
                );
                Some(starting.map_err(|error| error.within(&name))?)
            }
            Some(port) => {
                locked(owner.cleanup).not_owned.push(format!("what listened on port {port} before the run"));
                // Otherwise the tests would run against whatever else is there.
                if !service.may_reuse {
                    return Err(Error::new(
                        Code::PortInUse,
                        format!("{name}: port {port} is already in use"),
                        PORT_HINT,
                    ));
                }
                let reason = format!("not started, since port {port} was already in use\n");
                owner.evidence.map_or(Ok(()), |evidence| evidence.keep(&log, reason.as_bytes()))?;
                None
            }
        };
        let hint = owner.evidence.map_or("mend what its output shows".into(), |evidence| {
            format!("read {}", evidence.folder.join(&log).display())
        });
        let listening = await_listening(owner, (&name, service), process.as_ref(), &hint);
        let ready_ms = listening.is_ok().then(|| started.elapsed().as_millis() as u64);
        owner.emit(Event::ServiceStarted(ServiceResult {
            name: service.name.clone(),
            ready_ms,
            log,
            reused: process.is_none(),
            ended: None,
            errors: 0,
        }));
        let open = match listening {
            Ok(open) => open,
            Err(error) => {
                return Err(error.with(LINES, process.map(|process| process.stop(owner)).unwrap_or_default()));
            }
        };
        let proof = process.iter().try_for_each(|process| require_own_ports(owner, service, process, &open));
        let (name, ports) = (service.name.clone(), service.ports.clone());
        locked(&self.started).extend(process.map(|process| Started {
            name,
            process,
            ports,
            is_known_to_have_ended: false,
        }));
        proof
    }

    pub fn notice_endings(&self, owner: ProgramOwner) {
        for service in locked(&self.started).iter_mut().filter(|service| !service.is_known_to_have_ended) {
            if let Some(status) = service.process.status() {
                service.is_known_to_have_ended = true;
                owner.emit(Event::ServiceEnded { name: service.name.clone(), how: status.to_string() });
            }
        }
    }

    /// A service that failed meanwhile makes every later result doubtful.
    pub fn require_running(&self, owner: ProgramOwner) -> Result<()> {
        if let Some(up) = &owner.plan.up {
            return up.require_running();
        }
        self.notice_endings(owner);
        let mut services = locked(&self.started);
        let mut statuses = services.iter().map(|service| service.process.status()).enumerate();
        let Some((index, Some(status))) =
            statuses.find(|(_, status)| status.is_some_and(|status| !status.success()))
        else {
            return Ok(());
        };
        let Started { process, .. } = services.remove(index);
        let message = format!("{} ended during the run ({status})", process.name);
        Err(Error::new(Code::ServiceFailed, message, "read its log").with(LINES, process.stop(owner)))
    }

    fn statuses(&self, plan: &Plan) -> Vec<ServiceStatus> {
        let started = locked(&self.started);
        let status = |service: &Service| {
            let exit =
                started.iter().find(|one| one.name == service.name).and_then(|one| one.process.status());
            ServiceStatus {
                name: service.name.clone(),
                port: service.ports.first().copied(),
                ended: exit.map(|exit| exit.to_string()),
                failed: exit.is_some_and(|exit| !exit.success()),
            }
        };
        plan.services.iter().map(status).collect()
    }

    /// The errors that the services printed while these requests to them failed.
    pub fn errors_during(&self, plan: &Plan, failed: Vec<FailedRequest>) -> Vec<MatchedError> {
        match &plan.up {
            Some(up) => up.errors_during(failed),
            None => self.output.errors_during(plan, &failed),
        }
    }

    /// Copies into the evidence what the services of `firn up` have printed during the run.
    fn keep_reused_logs(owner: ProgramOwner) {
        let Some((up, evidence)) = owner.plan.up.as_ref().zip(owner.evidence) else { return };
        for (index, service) in owner.plan.services.iter().enumerate() {
            let query = LogQuery {
                service: Some(service.name.clone()),
                cursor: Some(up.status.cursor),
                limit: usize::MAX,
            };
            let text = up.logs(query).map_or_else(
                |error| format!("{}\n", error.message),
                |page| page.lines.into_iter().map(|line| line.text + "\n").collect(),
            );
            _ = evidence.keep(&log_name(index, service), firn_core::secrets::scrub(&text).as_bytes());
        }
    }

    /// Stops the services in reverse order.
    pub fn stop(&self, owner: ProgramOwner) {
        Self::keep_reused_logs(owner);
        let services = std::mem::take(&mut *locked(&self.started));
        for Started { process, ports, .. } in services.into_iter().rev() {
            let name = process.name.clone();
            process.stop(owner);
            // A port may stay open, as when a container runtime runs the service outside its process tree.
            for port in ports.into_iter().filter(|&port| is_listening(port)) {
                locked(owner.cleanup)
                    .find_left_behind(format!("what still listens on port {port} after {name} ended"));
            }
        }
    }
}
