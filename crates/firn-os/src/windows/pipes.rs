//! Named pipes that only this user can open, under names that nobody can guess.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::FILE_FLAGS_AND_ATTRIBUTES;
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::access::OnlyThisUser;
use super::{owned, succeeded, wide};

pub const PREFIX: &str = r"\\.\pipe\firn-";
const BUFFER: u32 = 64 * 1024;

pub fn new_name() -> String {
    let [high, low] = [0, 1].map(|part| RandomState::new().hash_one((std::process::id(), part)));
    format!("{PREFIX}{high:016x}{low:016x}")
}

/// The server's end of one more connection.
pub fn instance(name: &str, mode: FILE_FLAGS_AND_ATTRIBUTES) -> io::Result<OwnedHandle> {
    let (security, most) = (OnlyThisUser::new()?, PIPE_UNLIMITED_INSTANCES);
    // SAFETY: the name and the descriptor outlive the call.
    unsafe {
        owned(CreateNamedPipeW(
            wide(name).as_ptr(),
            mode,
            PIPE_REJECT_REMOTE_CLIENTS,
            most,
            BUFFER,
            BUFFER,
            0,
            &security.attributes(),
        ))
    }
}

/// Waits for the overlapped operation that `begin` starts, and returns its count of bytes.
///
/// # Safety
/// Whatever `begin` hands to the system must stay valid until this returns.
pub unsafe fn finish(
    pipe: &OwnedHandle,
    limit: Option<Duration>,
    begin: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
) -> io::Result<usize> {
    let (pipe, mut count) = (pipe.as_raw_handle(), 0);
    // SAFETY: the operation has ended, or was never begun, before `state` and the event go.
    unsafe {
        let done = owned(CreateEventW(null(), 1, 0, null()))?;
        let mut state = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
        match succeeded(begin(pipe, &mut state)) {
            Err(cause) if cause.raw_os_error() != Some(ERROR_IO_PENDING as i32) => return Err(cause),
            _ => {}
        }
        let limit = limit.map_or(INFINITE, |limit| limit.as_millis() as u32);
        if WaitForSingleObject(done.as_raw_handle(), limit) == WAIT_TIMEOUT {
            CancelIoEx(pipe, &state);
        }
        // The operation may have finished just before it was cancelled, and those bytes count.
        match succeeded(GetOverlappedResult(pipe, &state, &mut count, 1)) {
            Err(cause) if cause.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32) => {
                Err(io::ErrorKind::TimedOut.into())
            }
            outcome => outcome.map(|()| count as usize),
        }
    }
}
