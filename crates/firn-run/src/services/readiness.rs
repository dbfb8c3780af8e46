//! Whether a service is ready, and whether what listens on its ports is the service.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use firn_core::browser_options::TRUST_HINT;
use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_os::http;
use firn_os::ports::Listener;

use crate::events::Event;
use crate::logged::{Logged, ProgramOwner};
use crate::plan::Service;
use crate::ports::{self, Owner};

const POLL: Duration = Duration::from_millis(10);
const MOST_LOOKS: usize = 5;
const PROBE_LIMIT: Duration = Duration::from_secs(2);

pub(super) const PORT_HINT: &str =
    r#"stop what listens there, choose another port, or add "reuseExisting": true if that is meant"#;

pub(crate) fn is_listening(port: u16) -> bool {
    let addresses =
        [SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, PROBE_LIMIT).is_ok())
}

/// What is still missing, if anything. A service that is reused has no output to listen to.
fn missing(
    owner: ProgramOwner,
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
    match http::status_of(
        url,
        time_limit,
        &owner.run_host.proxies()?,
        &owner.plan.browser_options.certificates,
    )? {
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
pub(super) fn await_ready(
    owner: ProgramOwner,
    (name, service): (&str, &Service),
    process: Option<&Logged>,
    hint: &str,
) -> Result<()> {
    let started = Instant::now();
    let cause = loop {
        // A server that builds its first page on demand may need longer than the first probes give it.
        let time_limit = started.elapsed().clamp(PROBE_LIMIT, PROBE_LIMIT * 5);
        match (
            missing(owner, service, process, time_limit).map_err(|error| error.within(name))?,
            process.and_then(Logged::status),
        ) {
            (_, Some(status)) => break format!("ended before it was ready ({status})"),
            (None, None) => return Ok(()),
            _ if owner.is_interrupted() => break "was interrupted".to_owned(),
            (Some(missing), None) if started.elapsed() >= service.timeout => {
                break format!("was not ready in {}: {missing}", Span(service.timeout));
            }
            (Some(_), None) => std::thread::sleep(POLL),
        }
    };
    Err(Error::new(Code::ServiceFailed, format!("{name} {cause}"), hint))
}

/// The service's ports that are open and must be its own, and all that listens on this machine.
#[derive(Default)]
pub(super) struct OpenPorts {
    ports: Vec<u16>,
    listeners: Vec<Listener>,
}

/// Like `await_ready`. A server such as Vite opens its port for a moment before it listens there, so it is waited for
/// again if the port has closed or shows no listener.
pub(super) fn await_listening(
    owner: ProgramOwner,
    (name, service): (&str, &Service),
    process: Option<&Logged>,
    hint: &str,
) -> Result<OpenPorts> {
    let mut open = OpenPorts::default();
    for _ in 0..MOST_LOOKS {
        await_ready(owner, (name, service), process, hint)?;
        if service.may_reuse || service.ports.is_empty() {
            break;
        }
        open.ports = service.ports.iter().copied().filter(|&port| is_listening(port)).collect();
        open.listeners = firn_os::ports::loopback_listeners();
        let is_steady =
            |port: &u16| open.listeners.iter().any(|one| one.port == *port) && is_listening(*port);
        if open.ports.iter().chain(&service.ready_port).all(is_steady) {
            break;
        }
    }
    Ok(open)
}

/// A port that was free when the service started may have gone to another program since.
pub(super) fn require_own_ports(
    owner: ProgramOwner,
    service: &Service,
    process: &Logged,
    open: &OpenPorts,
) -> Result<()> {
    for &port in &open.ports {
        match ports::owner(port, &open.listeners, process, &service.program.arguments) {
            Owner::Service => {}
            Owner::Container => owner.emit(Event::Noted {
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
