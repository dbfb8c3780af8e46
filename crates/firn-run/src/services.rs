//! The project's services: started in order, each awaited, and always ended.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result, redact};

use crate::events::{Event, ServiceResult};
use crate::logged::Logged;
use crate::plan::Service;
use crate::runner::Run;
use crate::{evidence, http};

const POLL: Duration = Duration::from_millis(20);
const PROBE_LIMIT: Duration = Duration::from_secs(2);

/// Dropping it ends them, the last one first.
#[derive(Default)]
pub(crate) struct Services(Vec<(String, Logged)>);

fn is_listening(port: u16) -> bool {
    let addresses =
        [SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, PROBE_LIMIT).is_ok())
}

/// `Err` says what is still missing.
fn readiness(service: &Service) -> Result<(), String> {
    match (&service.ready_url, service.port) {
        (Some(url), _) => match http::status_of(url, PROBE_LIMIT) {
            Ok(..400) => Ok(()),
            Ok(status) => Err(format!("{} answers {status}", redact::text(url.as_str()))),
            Err(cause) => Err(format!("{} does not answer ({cause})", redact::text(url.as_str()))),
        },
        (None, Some(port)) if !is_listening(port) => Err(format!("nothing listens on port {port}")),
        (None, _) => Ok(()),
    }
}

impl Services {
    pub fn start(&mut self, run: &Run, index: usize, service: &Service) -> Result<()> {
        let name = format!("service {}", quote_short(&service.name));
        // Otherwise the tests would run against whatever else is there.
        if let Some(port) = service.port.filter(|&port| is_listening(port)) {
            return Err(Error::new(
                Code::PortInUse,
                format!("{name}: port {port} is already in use"),
                "stop what listens there, or choose another port",
            ));
        }
        let log = evidence::file_name("logs/services", index, &service.name, "log");
        let started = Instant::now();
        let process = Logged::start(&service.program, &run.plan.root, evidence::create(run.folder, &log)?)
            .map_err(|error| error.within(&name))?;
        let failure = loop {
            match (readiness(service), process.status()) {
                (_, Some(status)) => break Some(format!("ended before it was ready ({status})")),
                (Ok(()), None) => break None,
                _ if run.is_interrupted() => break Some("was interrupted".to_owned()),
                (Err(missing), None) if started.elapsed() >= service.timeout => {
                    break Some(format!("was not ready in {}: {missing}", Span(service.timeout)));
                }
                (Err(_), None) => std::thread::sleep(POLL),
            }
        };
        let ready_ms = failure.is_none().then(|| started.elapsed().as_millis() as u64);
        let hint = format!("read {}", run.folder.join(&log).display());
        run.emit(Event::ServiceStarted(ServiceResult { name: service.name.clone(), ready_ms, log }));
        match failure {
            Some(cause) => {
                Err(Error::new(Code::ServiceFailed, format!("{name} {cause}{}", process.stop()), hint))
            }
            None => {
                self.0.push((name, process));
                Ok(())
            }
        }
    }

    /// A service that failed meanwhile makes every later result doubtful.
    pub fn require_running(&mut self) -> Result<()> {
        let failed = self.0.iter().enumerate().find_map(|(index, (_, process))| {
            Some((index, process.status().filter(|status| !status.success())?))
        });
        let Some((index, status)) = failed else { return Ok(()) };
        let (name, process) = self.0.remove(index);
        Err(Error::new(
            Code::ServiceFailed,
            format!("{name} ended during the run ({status}){}", process.stop()),
            "read its log in the run's folder",
        ))
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        while let Some((_, process)) = self.0.pop() {
            process.stop();
        }
    }
}
