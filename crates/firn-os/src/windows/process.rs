//! Starting processes that must inherit exactly the handles we choose.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient};
use windows_sys::Win32::Foundation::{
    FILETIME, GetHandleInformation, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX};
use windows_sys::Win32::System::Threading::*;

use super::tree::{ProcessTree, spawn_alone};
use super::{owned, pipes, succeeded};

pub use std::env::current_exe as own_program;

pub type PipeReader = NamedPipeClient;
pub type PipeWriter = NamedPipeClient;

const LARGEST_HANDLE: usize = 1 << 16;

/// Stops children from inheriting this process's inherited handles. A daemon that held the calling shell's
/// output would make the shell wait for ever. Call this before any thread starts.
pub fn keep_handles_private() {
    let (mut open, mut flags) = (0, 0);
    // SAFETY: a number that is no handle only makes these calls fail.
    unsafe {
        GetProcessHandleCount(GetCurrentProcess(), &mut open);
        // Handles are multiples of four, and inherited ones keep their parent's numbers.
        let handles = (4..LARGEST_HANDLE).step_by(4).map(|number| number as HANDLE);
        let handles = handles.filter(|handle| GetHandleInformation(*handle, &mut flags) != 0);
        for handle in handles.take(if open == 0 { usize::MAX } else { open as usize }) {
            SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
        }
    }
}

/// Starts a daemon, which outlives its starter's console and, where that is allowed, its job.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    let apart = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    spawn_alone(command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB), &[])
        .or_else(|_| spawn_alone(command.creation_flags(apart), &[]))
}

pub struct Piped {
    pub process: ProcessTree,
    pub input: PipeWriter,
    pub output: PipeReader,
    pub errors: PipeReader,
}

/// Our end of a pipe, and the child's. It is named, since an anonymous pipe cannot be read asynchronously.
fn pipe() -> io::Result<(NamedPipeClient, OwnedHandle)> {
    let name = pipes::new_name();
    let theirs = pipes::instance(&name, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE)?;
    Ok((ClientOptions::new().open(name)?, theirs))
}

/// Chromium takes the two handles of its debugging pipe by number.
pub fn spawn_with_debugging_pipe(mut command: Command) -> io::Result<Piped> {
    let ((input, their_input), (output, their_output), (errors, their_errors)) = (pipe()?, pipe()?, pipe()?);
    let [reads, writes] = [&their_input, &their_output].map(|handle| handle.as_raw_handle() as usize);
    command.arg(format!("--remote-debugging-io-pipes={reads},{writes}"));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(their_errors);
    Ok(Piped {
        process: ProcessTree::spawn_with(&mut command, &[&their_input, &their_output])?,
        input,
        output,
        errors,
    })
}

/// Starts a program that talks over its standard streams.
pub fn spawn_with_stdio(mut command: Command) -> io::Result<Piped> {
    let ((input, their_input), (output, their_output), (errors, their_errors)) = (pipe()?, pipe()?, pipe()?);
    command.stdin(their_input).stdout(their_output).stderr(their_errors);
    Ok(Piped { process: ProcessTree::spawn(&mut command)?, input, output, errors })
}

fn to_look_at(pid: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, 0, pid)) }
}

/// Tells a process from a later one with the same id.
pub fn start_mark(pid: u32) -> Option<String> {
    let (process, [mut began, mut ended, mut kernel, mut user]) =
        (to_look_at(pid).ok()?, [FILETIME::default(); 4]);
    // SAFETY: the handle is open.
    succeeded(unsafe {
        GetProcessTimes(process.as_raw_handle(), &mut began, &mut ended, &mut kernel, &mut user)
    })
    .ok()?;
    Some(format!("{:x}-{:x}", began.dwHighDateTime, began.dwLowDateTime))
}

/// Whether a process with this id is running. Ids are reused, so never end one on this alone.
pub fn is_running(pid: u32) -> bool {
    match to_look_at(pid) {
        // SAFETY: the handle is open.
        Ok(process) => unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT },
        Err(cause) => cause.kind() == io::ErrorKind::PermissionDenied,
    }
}

/// Not needed here, since Windows names the process of every listener.
pub fn programs() -> Vec<(u32, String)> {
    Vec::new()
}
