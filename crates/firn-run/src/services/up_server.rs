//! The process behind `firn up`. It keeps nothing on the disk, and its services end with it, however it ends.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use firn_core::duration::now_ms;
use firn_core::secrets::SecretGuard;
use firn_core::{Result, locked};
use firn_os::json_socket::{read_request, write_line};
use firn_os::socket::{self, Stream};
use firn_protocol::services::{ServicesRequest, ServicesStatus};

use super::Services;
use super::up::{fingerprint, socket_of};
use crate::logged::ProgramOwner;
use crate::{Plan, RunHost, channel};

const POLL: Duration = Duration::from_millis(50);

struct Server<'a> {
    owner: ProgramOwner<'a>,
    services: Services,
    started_ms: f64,
    is_ready: AtomicBool,
    last_use: Mutex<Instant>,
    /// The clients that have asked for the end, and wait for it.
    stopping: Mutex<Vec<Stream>>,
}

impl Server<'_> {
    fn status(&self) -> ServicesStatus {
        let plan = self.owner.plan;
        let first_port = plan.services.iter().find_map(|service| service.ports.first());
        let of_service = first_port.map(|port| format!("http://localhost:{port}/"));
        ServicesStatus {
            pid: std::process::id(),
            is_ready: self.is_ready.load(Ordering::Relaxed),
            started_ms: self.started_ms,
            base_url: plan.base_url.as_ref().map(ToString::to_string).or(of_service),
            services: self.services.statuses(plan),
            fingerprint: fingerprint(&plan.services),
            cursor: self.services.output.cursor(),
        }
    }

    fn answer(&self, stream: Stream) {
        let Some(request) = read_request(&stream) else { return };
        // The daemon asks all projects about a failed request.
        if !matches!(request, ServicesRequest::Errors(_)) {
            *locked(&self.last_use) = Instant::now();
        }
        _ = match request {
            ServicesRequest::Status => write_line(&stream, &self.status()),
            ServicesRequest::Logs(query) => write_line(&stream, &self.services.output.page(&query)),
            ServicesRequest::Errors(failed) => {
                write_line(&stream, &self.services.errors_during(self.owner.plan, failed))
            }
            ServicesRequest::Stop => {
                locked(&self.stopping).push(stream);
                return self.owner.run_host.interrupted().store(true, Ordering::Relaxed);
            }
        };
    }

    fn is_wanted(&self, idle_limit: Duration) -> bool {
        !self.owner.is_interrupted() && locked(&self.last_use).elapsed() < idle_limit
    }
}

/// Starts the plan's services, calls `on_ready`, and ends them when asked to, when idle, or when the project or the home
/// is deleted. Lines of output are numbered after `cursor`. Returns at once if another process has the project's services.
pub fn serve(
    plan: &Plan,
    run_host: &dyn RunHost,
    (idle_limit, cursor): (Duration, u64),
    on_ready: impl FnOnce(),
) -> Result<()> {
    let (channels, cleanup, _secrets) =
        (run_host.home().channels(), Mutex::default(), SecretGuard::hold(&plan.secrets));
    let path = socket_of(&channels, &plan.project);
    let listener = match channel::listen(&channels, &path) {
        Err(_) if socket::connect(&path).is_ok() => return Ok(()),
        outcome => outcome.map_err(|cause| channel::unusable(&channels, &cause))?,
    };
    let server = Server {
        owner: ProgramOwner { plan, run_host, evidence: None, cleanup: &cleanup },
        services: Services::default(),
        started_ms: now_ms(),
        is_ready: false.into(),
        last_use: Instant::now().into(),
        stopping: Mutex::default(),
    };
    server.services.output.continue_after(cursor);
    let is_closed = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            for stream in listener.incoming().take_while(|_| !is_closed.load(Ordering::Relaxed)).flatten() {
                scope.spawn(|| server.answer(stream));
            }
        });
        let outcome = server.services.start_all(server.owner);
        if outcome.is_ok() {
            *locked(&server.last_use) = Instant::now();
            server.is_ready.store(true, Ordering::Relaxed);
            on_ready();
            while server.is_wanted(idle_limit) && plan.project.folder().exists() && channels.exists() {
                std::thread::sleep(POLL);
            }
            server.is_ready.store(false, Ordering::Relaxed);
        }
        server.services.stop(server.owner);
        is_closed.store(true, Ordering::Relaxed);
        socket::stop_listening(&listener, &path);
        _ = std::fs::remove_file(&path);
        outcome
    });
    let cleanup = locked(&cleanup);
    let remaining = [&cleanup.may_remain[..], &cleanup.unexpected].concat();
    locked(&server.stopping).iter().for_each(|stream| _ = write_line(stream, &remaining));
    outcome
}
