//! The process that fires slots and carries out runs, and the client that reaches it.
//!
//! All state is in the database, which callers change themselves. The socket takes one line and answers one.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use firn_os::socket;
use serde_json::{Value, json};

use crate::attempt::{Attempt, StoredSecrets};
use crate::delivery::Couriers;
use crate::{Run, Status, Store, Time};

/// The clock may be changed and the machine may sleep, so the scheduler checks at least this often.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(30);
const LARGEST_REQUEST: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(10);
/// Variables that describe one caller. The service must not inherit them, since each automation has its own.
const CALLER_VARIABLES: &[&str] = &[
    "FIRN_AGENT",
    firn_compat_names::browser_cli::AGENT_VARIABLE,
    "FIRN_PROFILE",
    "FIRN_PROXY",
    "FIRN_BROWSER",
    "FIRN_BROWSER_URL",
    "FIRN_WS_HEADERS",
    "FIRN_PYTHON",
    "FIRN_CALLER",
];

fn unavailable(home: &Home, cause: impl std::fmt::Display) -> Error {
    let hint = format!("see {}", home.automation_service("log").display());
    Error::new(Code::DaemonUnavailable, format!("the automation service {cause}"), hint)
}

/// Sends the service one line, and returns its answer. `None` if no service runs.
fn ask(home: &Home, word: &str) -> Option<Result<Value>> {
    let (mut stream, mut line) = (socket::connect(&home.automation_service("sock")).ok()?, String::new());
    firn_os::socket::limit_reads(&stream, Some(PATIENCE)).ok()?;
    writeln!(stream, "{word}").ok()?;
    BufReader::new(stream).read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

/// The service's pid, build and start time. Asking also makes it check the database at once.
pub fn status(home: &Home) -> Option<Value> {
    ask(home, "status")?.ok()
}

/// Has the service check the database at once, if it runs.
pub fn wake(home: &Home) {
    status(home);
}

/// A link to the console that works once.
pub fn console_link(home: &Home, request: &Value) -> Result<Value> {
    ask(home, &format!("console {request}")).unwrap_or_else(|| Err(unavailable(home, "does not answer")))
}

/// Stops the service and waits for it to exit. Returns whether it was running.
pub fn stop(home: &Home) -> Result<bool> {
    let (was_running, deadline) = (ask(home, "stop").is_some(), Instant::now() + PATIENCE);
    while was_running && Lock::is_held(&home.automation_service("lock")) {
        if Instant::now() > deadline {
            return Err(unavailable(home, "is still stopping"));
        }
        std::thread::sleep(POLL);
    }
    Ok(was_running)
}

/// Starts the service unless it is running. An idle service of another build is replaced.
pub fn ensure(home: &Home, build: &str) -> Result<Value> {
    let failed = |cause| unavailable(home, format!("cannot be started: {cause}"));
    files::private_dir(home.root()).map_err(failed)?;
    let _one_starter = Lock::wait_for(&home.automation_service("starting")).map_err(failed)?;
    match status(home) {
        Some(running) if running["build"] == build || Store::open(home)?.count("running")? > 0 => {
            return Ok(running);
        }
        _ => stop(home)?,
    };
    let mut command = Command::new(firn_os::process::own_program().map_err(failed)?);
    command.args(["automation", "serve"]).env("FIRN_HOME", home.root()).current_dir("/");
    CALLER_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(files::append_private(&home.automation_service("log")).map_err(failed)?);
    let mut service = firn_os::process::spawn_detached(&mut command).map_err(failed)?;
    _ = service.stdout.take().map(|output| BufReader::new(output).read_line(&mut String::new()));
    std::thread::spawn(move || service.wait());
    status(home).ok_or_else(|| unavailable(home, "ended as it started"))
}

/// Takes the service's lock, waiting out a database reader or an exiting service. `None` if a service runs.
fn take_lock(home: &Home) -> Result<Option<Lock>> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match Lock::try_take(&home.automation_service("lock")).map_err(|cause| unavailable(home, cause))? {
            Some(lock) => return Ok(Some(lock)),
            None if status(home).is_some() => return Ok(None),
            None if Instant::now() > deadline => {
                return Err(unavailable(home, "holds its lock but does not answer"));
            }
            None => std::thread::sleep(POLL),
        }
    }
}

/// Runs the service until it is stopped. Its first line on standard output says that it listens.
pub fn serve(
    home: &Home,
    build: &str,
    stored_secrets: StoredSecrets,
    console: &(dyn Fn(Value) -> Result<String> + Sync),
) -> Result<()> {
    let (store, path) = (Store::connect(home)?, home.automation_service("sock"));
    let Some(_lock) = take_lock(home)? else {
        _ = writeln!(std::io::stdout(), "the service runs already");
        return Ok(());
    };
    store.mark_interrupted(Time::now())?;
    let stopping = &*firn_os::system::catch_interrupts().map_err(Error::internal)?;
    _ = std::fs::remove_file(&path);
    let listener =
        socket::listen(&path).map_err(|cause| unavailable(home, format!("cannot listen: {cause}")))?;
    _ = writeln!(std::io::stdout(), "the service runs");
    let about = json!({"pid": std::process::id(), "build": build, "started_at": Time::now()});
    let (wake_clock, clock_woken) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for mut stream in listener.incoming().take_while(|_| !stopping.load(Ordering::Relaxed)).flatten()
            {
                let mut line = String::new();
                _ = firn_os::socket::limit_reads(&stream, Some(LONGEST_WAIT * 10));
                _ = BufReader::new((&stream).take(LARGEST_REQUEST)).read_line(&mut line);
                let answer =
                    match line.trim().strip_prefix("console ").and_then(|request| request.parse().ok()) {
                        Some(request) => console(request).map(|url| json!({"url": url, "run_info": about})),
                        None => Ok(about.clone()),
                    };
                _ = writeln!(stream, "{}", json!(answer));
                stopping.fetch_or(line.trim() == "stop", Ordering::Relaxed);
                _ = wake_clock.send(());
            }
        });
        let mut couriers = Couriers::default();
        // The runs under way by their ids, each with the flag that ends it and its thread.
        let mut workers = HashMap::new();
        // Exit if the socket is gone, as when FIRN_HOME was deleted, since nobody could stop the service then.
        while !stopping.load(Ordering::Relaxed) && path.exists() {
            let next = store.fire_due(Time::now()).inspect_err(complain).ok().flatten();
            while let Ok(Some(run)) = store.claim(Time::now()).inspect_err(complain) {
                let (id, interrupted, wake_clock) =
                    (run.run_id.clone(), Arc::<AtomicBool>::default(), &wake_clock);
                let flag = interrupted.clone();
                let thread = scope.spawn(move || {
                    work(home, &run, (&flag, stopping), stored_secrets);
                    _ = wake_clock.send(());
                });
                workers.insert(id, (interrupted, thread));
            }
            workers.retain(|_, (_, thread)| !thread.is_finished());
            let running = store.with_status(Status::Running).inspect_err(complain).unwrap_or_default();
            let stopped =
                running.iter().filter(|run| run.is_stop_requested).filter_map(|run| workers.get(&run.run_id));
            stopped.for_each(|(interrupted, _)| interrupted.store(true, Ordering::Relaxed));
            _ = couriers.dispatch(&store, Time::now()).inspect_err(complain);
            let until_next = next.map(|next| Duration::from_millis((next.0 - Time::now().0).max(0) as u64));
            _ = clock_woken.recv_timeout(until_next.unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT));
        }
        stopping.store(true, Ordering::Relaxed);
        workers.values().for_each(|(interrupted, _)| interrupted.store(true, Ordering::Relaxed));
        socket::stop_listening(&listener, &path);
    });
    _ = std::fs::remove_file(path);
    Ok(())
}

fn complain(error: &Error) {
    _ = writeln!(std::io::stderr(), "{} {error}", Time::now());
}

fn work(
    home: &Home,
    run: &Run,
    (interrupted, stopping): (&AtomicBool, &AtomicBool),
    stored_secrets: StoredSecrets,
) {
    let outcome = Store::connect(home)
        .and_then(|store| Attempt { store: &store, run, interrupted, stopping, stored_secrets }.carry_out());
    let record = || Store::connect(home)?.finish(run.clone(), outcome.clone(), Time::now());
    // A run that stayed marked as running would hold its automation up for ever. A home that was deleted is not made again.
    while home.root().exists() && record().inspect_err(complain).is_err() && !stopping.load(Ordering::Relaxed)
    {
        std::thread::sleep(LONGEST_WAIT * 10);
    }
}
