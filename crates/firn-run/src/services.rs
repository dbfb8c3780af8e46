//! The project's services: started in order, each awaited, and always ended.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use firn_core::browser_options::TRUST_HINT;
use firn_core::detail::LINES;
use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result, locked};
use firn_os::http;

use crate::events::Event;
use crate::evidence;
use crate::logged::Logged;
use crate::plan::Service;
use crate::ports::{self, Owner};
use crate::report::ServiceResult;
use crate::runner::Run;

const POLL: Duration = Duration::from_millis(10);
const PROBE_LIMIT: Duration = Duration::from_secs(2);

const PORT_HINT: &str =
    r#"stop what listens there, choose another port, or add "reuseExisting": true if that is meant"#;

struct Started {
    name: String,
    process: Logged,
    ports: Vec<u16>,
    is_known_to_have_ended: bool,
}

#[derive(Default)]
pub(crate) struct Services(Mutex<Vec<Started>>);

pub(crate) fn is_listening(port: u16) -> bool {
    let addresses =
        [SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, PROBE_LIMIT).is_ok())
}

/// What is still missing, if anything. A service that is reused has no output to listen to.
fn missing(
    run: &Run,
    service: &Service,
    process: Option<&Logged>,
    time_limit: Duration,
) -> Result<Option<String>> {
    if let Some(text) =
        service.ready_log.as_ref().filter(|_| process.is_some_and(|process| !process.saw_ready_text()))
    {
        return Ok(Some(format!("it has not printed {}", quote_short(text))));
    }
    if let Some(port) = service.ready_port.filter(|&port| !is_listening(port)) {
        return Ok(Some(format!("nothing listens on port {port}")));
    }
    let Some(url) = &service.ready_url else { return Ok(None) };
    match http::status_of(url, time_limit, &run.run_host.proxies()?, &run.plan.browser_options.certificates)?
    {
        Ok(..400) => Ok(None),
        Ok(status) => Ok(Some(format!("{url} answers {status}"))),
        Err(cause) if http::is_untrusted(&cause) => Err(Error::new(
            Code::ServiceFailed,
            format!("{url} has a certificate that is not trusted ({cause})"),
            TRUST_HINT,
        )),
        Err(cause) => {
            Ok(Some(format!("{url} does not answer ({})", firn_core::redact::text(&cause.to_string()))))
        }
    }
}

/// Waits until the service is ready. `hint` is the next step if it never is.
fn await_ready(
    run: &Run,
    (name, service): (&str, &Service),
    process: Option<&Logged>,
    hint: String,
) -> Result<()> {
    let started = Instant::now();
    let cause = loop {
        // A server that builds its first page on demand may need longer than the first probes give it.
        let time_limit = started.elapsed().clamp(PROBE_LIMIT, PROBE_LIMIT * 5);
        match (
            missing(run, service, process, time_limit).map_err(|error| error.within(name))?,
            process.and_then(Logged::status),
        ) {
            (_, Some(status)) => break format!("ended before it was ready ({status})"),
            (None, None) => return Ok(()),
            _ if run.is_interrupted() => break "was interrupted".to_owned(),
            (Some(missing), None) if started.elapsed() >= service.timeout => {
                break format!("was not ready in {}: {missing}", Span(service.timeout));
            }
            (Some(_), None) => std::thread::sleep(POLL),
        }
    };
    Err(Error::new(Code::ServiceFailed, format!("{name} {cause}"), hint))
}

/// A port that was free when the service started may have gone to another program since.
fn require_own_ports(run: &Run, service: &Service, process: &Logged) -> Result<()> {
    let open: Vec<_> =
        service.ports.iter().copied().filter(|&port| !service.may_reuse && is_listening(port)).collect();
    let listeners = if open.is_empty() { Vec::new() } else { firn_os::ports::loopback_listeners() };
    for port in open {
        match ports::owner(port, &listeners, process, &service.program.arguments) {
            Owner::Service => {}
            Owner::Container => run.emit(Event::Noted {
                what: format!(
                    "{}: a container runtime forwards port {port}, which was free before the service started",
                    process.name
                ),
            }),
            Owner::Other(who) => {
                let message = format!(
                    "{}: port {port} is in use by {who}, which the service did not start",
                    process.name
                );
                return Err(Error::new(Code::PortInUse, message, PORT_HINT));
            }
        }
    }
    Ok(())
}

impl Services {
    pub fn start(&self, run: &Run, index: usize, service: &Service) -> Result<()> {
        let (name, started) = (format!("service {}", quote_short(&service.name)), Instant::now());
        let log = format!("logs/services/{}.log", evidence::stem(index + 1, &service.name));
        run.emit(Event::Waiting { what: format!("starting {name}") });
        let process = match service.ports.iter().find(|&&port| is_listening(port)) {
            None => {
                let starting = Logged::start(
                    run,
                    ("service", &service.name),
                    &service.program,
                    &log,
                    service.ready_log.clone(),
                );
                Some(starting.map_err(|error| error.within(&name))?)
            }
            Some(port) => {
                run.leaves_alone(format!("what listened on port {port} before the run"));
                // Otherwise the tests would run against whatever else is there.
                if !service.may_reuse {
                    return Err(Error::new(
                        Code::PortInUse,
                        format!("{name}: port {port} is already in use"),
                        PORT_HINT,
                    ));
                }
                run.evidence
                    .keep(&log, format!("not started, since port {port} was already in use\n").as_bytes())?;
                None
            }
        };
        let hint = format!("read {}", run.evidence.folder.join(&log).display());
        let failure = await_ready(run, (&name, service), process.as_ref(), hint).err();
        let ready_ms = failure.is_none().then(|| started.elapsed().as_millis() as u64);
        run.emit(Event::ServiceStarted(ServiceResult {
            name: service.name.clone(),
            ready_ms,
            log,
            reused: process.is_none(),
            ended: None,
        }));
        let Some(error) = failure else {
            let proof = process.iter().try_for_each(|process| require_own_ports(run, service, process));
            let (name, ports) = (service.name.clone(), service.ports.clone());
            locked(&self.0).extend(process.map(|process| Started {
                name,
                process,
                ports,
                is_known_to_have_ended: false,
            }));
            return proof;
        };
        let said = process.map(|process| process.stop(run)).unwrap_or_default();
        Err(error.with(LINES, said))
    }

    pub fn notice_endings(&self, run: &Run) {
        for service in locked(&self.0).iter_mut().filter(|service| !service.is_known_to_have_ended) {
            if let Some(status) = service.process.status() {
                service.is_known_to_have_ended = true;
                run.emit(Event::ServiceEnded { name: service.name.clone(), how: status.to_string() });
            }
        }
    }

    /// A service that failed meanwhile makes every later result doubtful.
    pub fn require_running(&self, run: &Run) -> Result<()> {
        self.notice_endings(run);
        let mut services = locked(&self.0);
        let mut statuses = services.iter().map(|service| service.process.status()).enumerate();
        let Some((index, Some(status))) =
            statuses.find(|(_, status)| status.is_some_and(|status| !status.success()))
        else {
            return Ok(());
        };
        let Started { process, .. } = services.remove(index);
        let message = format!("{} ended during the run ({status})", process.name);
        Err(Error::new(Code::ServiceFailed, message, "read its log").with(LINES, process.stop(run)))
    }

    /// Stops the services in reverse order.
    pub fn stop(&self, run: &Run) {
        let services = std::mem::take(&mut *locked(&self.0));
        for Started { process, ports, .. } in services.into_iter().rev() {
            let name = process.name.clone();
            process.stop(run);
            // A port may stay open, as when a container runtime runs the service outside its process tree.
            for port in ports.into_iter().filter(|&port| is_listening(port)) {
                run.finds_left_behind(format!("what still listens on port {port} after {name} ended"));
            }
        }
    }
}
