//! Starting processes that must inherit exactly the handles we choose.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use tokio::net::unix::pipe;

use crate::tree::ProcessTree;

pub type PipeReader = pipe::Receiver;
pub type PipeWriter = pipe::Sender;

/// This executable's path, where an upgrade may since have put another.
pub fn own_program() -> io::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(path.clone(), Into::into))
}

/// Needed only on Windows: here each child closes what it must not have.
pub fn keep_handles_private() {}

/// Starts a daemon, which outlives its starter and any tree that its starter is in.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    detach(crate::tree::leave_tree(command)).spawn()
}

/// Makes the command start in its own session, inheriting no descriptor above 2.
pub(crate) fn detach(command: &mut Command) -> &mut Command {
    // SAFETY: only async-signal-safe calls run between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            close_on_exec_from(3);
            Ok(())
        })
    }
}

fn close_on_exec_from(first: i32) {
    // SAFETY: both calls only set a flag on descriptors, and ignore those that are not open.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 {
            return;
        }
        for descriptor in first..1024 {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}

pub struct Piped {
    pub process: ProcessTree,
    pub input: PipeWriter,
    pub output: PipeReader,
    pub errors: PipeReader,
}

/// Starts a program that reads descriptor 3 and writes descriptor 4, as Chromium's debugging pipe does.
pub fn spawn_with_debugging_pipe(mut command: Command) -> io::Result<Piped> {
    let (their_input, input) = io::pipe()?;
    let (output, their_output) = io::pipe()?;
    let (errors, their_errors) = io::pipe()?;
    let theirs = [their_input.as_raw_fd(), their_output.as_raw_fd()];
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(their_errors);
    // SAFETY: only async-signal-safe calls run between fork and exec, on descriptors that outlive the spawn.
    unsafe {
        command.pre_exec(move || {
            // Either end may already be 3 or 4, so both move out of the way first.
            let spare = theirs.map(|descriptor| libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 10));
            if libc::dup2(spare[0], 3) < 0 || libc::dup2(spare[1], 4) < 0 {
                return Err(io::Error::last_os_error());
            }
            Ok(())
        });
    }
    piped(command, input.into(), output.into(), errors.into())
}

/// Starts a program that talks over its standard streams.
pub fn spawn_with_stdio(mut command: Command) -> io::Result<Piped> {
    let (their_input, input) = io::pipe()?;
    let (output, their_output) = io::pipe()?;
    let (errors, their_errors) = io::pipe()?;
    command.stdin(their_input).stdout(their_output).stderr(their_errors);
    piped(command, input.into(), output.into(), errors.into())
}

fn piped(mut command: Command, input: OwnedFd, output: OwnedFd, errors: OwnedFd) -> io::Result<Piped> {
    Ok(Piped {
        process: ProcessTree::spawn(&mut command)?,
        input: pipe::Sender::from_owned_fd(input)?,
        output: pipe::Receiver::from_owned_fd(output)?,
        errors: pipe::Receiver::from_owned_fd(errors)?,
    })
}

/// The field of `/proc/PID/stat` at this place after the program's name, which may hold spaces.
fn stat_field(pid: u32, index: usize) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(index).map(str::to_owned)
}

/// Tells a process from a later one with the same id, where the system says when each began.
pub fn start_mark(pid: u32) -> Option<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{}-{}", boot.get(..8)?, stat_field(pid, 19)?))
}

/// The id and program name of every process, where the system has `/proc`.
pub fn programs() -> Vec<(u32, String)> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        Some((pid, std::fs::read_to_string(entry.path().join("comm")).ok()?.trim_end().to_owned()))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

pub(crate) fn parent_of(pid: u32) -> Option<u32> {
    if cfg!(target_os = "linux") {
        return stat_field(pid, 1)?.parse().ok();
    }
    let listing = Command::new("ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
    String::from_utf8_lossy(&listing.stdout).trim().parse().ok()
}

/// Whether a process with this id is running. Ids are reused, so never signal one on this alone.
pub fn is_running(pid: u32) -> bool {
    let Some(pid) = i32::try_from(pid).ok().filter(|&pid| pid > 0) else { return false };
    // SAFETY: signal 0 only asks whether the process exists.
    let exists =
        unsafe { libc::kill(pid, 0) } == 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EPERM);
    let is_zombie = || stat_field(pid.unsigned_abs(), 0).is_some_and(|state| state == "Z");
    exists && !is_zombie()
}
