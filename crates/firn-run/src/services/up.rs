//! Reaching the services that `firn up` keeps running for a project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use firn_core::text::{hash, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::{files, json_socket};
use firn_protocol::services::{
    FailedRequest, LogPage, LogQuery, MatchedError, SOCKET_PREFIX, ServicesRequest, ServicesStatus,
};
use serde::de::DeserializeOwned;

pub use super::up_server::serve;
use crate::plan::Service;
use crate::{Plan, Project};

const ANSWER_LIMIT: Duration = Duration::from_secs(5);
/// Each service has a few seconds to end by itself.
const STOP_LIMIT: Duration = Duration::from_secs(300);

/// A project's services, as they were when they were found.
#[derive(Clone)]
pub struct Up {
    socket: PathBuf,
    pub status: ServicesStatus,
}

/// Each config file has its own, and so has each worktree.
pub(super) fn socket_of(channels: &Path, project: &Project) -> PathBuf {
    let config = files::real(project.folder()).join(project.config.file_name().unwrap_or_default());
    let hash = hash(config.as_os_str().as_encoded_bytes());
    channels.join(format!("{SOCKET_PREFIX}{}.sock", &hash[..16]))
}

pub(crate) fn fingerprint(services: &[Service]) -> String {
    let facts = |Service { name, program, ports, .. }: &Service| {
        format!("{:?}", (name, &program.arguments, files::real(&program.folder), &program.env, ports))
    };
    hash(String::from_iter(services.iter().map(facts)).as_bytes())
}

fn ask<A: DeserializeOwned>(socket: &Path, request: &ServicesRequest) -> Result<A> {
    json_socket::ask(socket, request, Some(ANSWER_LIMIT)).map(|(answer, _)| answer).map_err(|_| {
        Error::new(Code::ServiceFailed, "the services of firn up have ended, or do not answer", "run firn up")
    })
}

/// Ends the project's services, and returns once they have ended. `None` if none were up, else what may remain.
pub fn stop(channels: &Path, project: &Project) -> Result<Option<Vec<String>>> {
    let socket = socket_of(channels, project);
    let outcome = json_socket::ask(&socket, &ServicesRequest::Stop, Some(STOP_LIMIT));
    match outcome {
        Ok((remaining, _)) => Ok(Some(remaining)),
        Err(_) if firn_os::socket::connect(&socket).is_err() => Ok(None),
        Err(cause) => Err(Error::new(
            Code::CleanupFailed,
            format!("the services of firn up do not answer ({cause})"),
            "end the process firn services serve, and they end with it",
        )),
    }
}

impl Up {
    /// Asking counts as use, which puts off the end of services that are idle.
    pub fn find(channels: &Path, project: &Project) -> Option<Self> {
        let socket = socket_of(channels, project);
        ask(&socket, &ServicesRequest::Status).ok().map(|status| Self { socket, status })
    }

    pub fn logs(&self, query: LogQuery) -> Result<LogPage> {
        ask(&self.socket, &ServicesRequest::Logs(query))
    }

    pub(super) fn errors_during(&self, failed: Vec<FailedRequest>) -> Vec<MatchedError> {
        ask(&self.socket, &ServicesRequest::Errors(failed)).unwrap_or_default()
    }

    pub(super) fn require_running(&self) -> Result<()> {
        let now: ServicesStatus = ask(&self.socket, &ServicesRequest::Status)?;
        let restarted =
            (now.started_ms != self.status.started_ms).then(|| "the services were started again".into());
        restarted.or(failure_in(&now)).map_or(Ok(()), |cause| {
            Err(Error::new(
                Code::ServiceFailed,
                format!("during the run, {cause}"),
                "see firn logs, then run firn up",
            ))
        })
    }

    /// Why these are not the services that the config asks for, running and ready.
    pub(crate) fn objection(&self, wanted: &[Service]) -> Option<String> {
        let differs = fingerprint(wanted) != self.status.fingerprint;
        (!self.status.is_ready)
            .then(|| "they are still starting".to_owned())
            .or(failure_in(&self.status))
            .or(differs.then(|| "their commands or variables have changed".into()))
    }

    /// Like `objection`, for a plan that was made with these services' ports. A watcher outlives a server that has crashed.
    pub fn objection_by(&self, plan: &Plan) -> Option<String> {
        let silent =
            plan.services.iter().find(|service| !service.ports.iter().all(|port| super::is_listening(*port)));
        self.objection(&plan.services)
            .or(silent.map(|service| format!("service {} did not listen", quote_short(&service.name))))
    }
}

fn failure_in(status: &ServicesStatus) -> Option<String> {
    let failed = status.services.iter().find(|service| service.failed)?;
    Some(format!("service {} has ended ({})", quote_short(&failed.name), failed.ended.as_ref()?))
}
