//! A child process and everything it starts, in a Job Object that ends them when its last handle closes.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

use super::{owned, succeeded};

const POLL: Duration = Duration::from_millis(5);
const LISTED_MEMBERS: usize = 256;

/// Spawns under a lock, with `inherited` inheritable only meanwhile: a child gets every inheritable handle.
pub(super) fn spawn_alone(command: &mut Command, inherited: &[&OwnedHandle]) -> io::Result<Child> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the handles are open.
    let mark = |flags| {
        inherited.iter().try_for_each(|handle| {
            succeeded(unsafe { SetHandleInformation(handle.as_raw_handle(), HANDLE_FLAG_INHERIT, flags) })
        })
    };
    let child = mark(HANDLE_FLAG_INHERIT).and_then(|()| command.spawn());
    _ = mark(0);
    child
}

/// Dropping it kills whatever is left, and so does the death of this process.
pub struct ProcessTree {
    child: Child,
    job: OwnedHandle,
}

fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // A daemon that a task starts must be able to leave.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    // SAFETY: the size given is that of `limits`.
    unsafe {
        let job = owned(CreateJobObjectW(null(), null()))?;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        succeeded(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))
            .map(|()| job)
    }
}

/// Resumes a suspended process. Its thread is looked up, since the standard library does not expose the handle.
fn resume(pid: u32) -> io::Result<()> {
    let mut thread = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..THREADENTRY32::default() };
    // SAFETY: the entry states its size, and the handles are open.
    unsafe {
        let snapshot = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut found = Thread32First(snapshot.as_raw_handle(), &mut thread);
        while found != 0 && thread.th32OwnerProcessID != pid {
            found = Thread32Next(snapshot.as_raw_handle(), &mut thread);
        }
        succeeded(found)?;
        let first = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, thread.th32ThreadID))?;
        succeeded((ResumeThread(first.as_raw_handle()) != u32::MAX).into())
    }
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with(command, &[])
    }

    /// The child starts suspended until it is in the job, so that nothing it starts can escape.
    pub(super) fn spawn_with(command: &mut Command, inherited: &[&OwnedHandle]) -> io::Result<Self> {
        let job = new_job()?;
        let mut child = spawn_alone(command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW), inherited)?;
        // SAFETY: both handles are open.
        let joined =
            succeeded(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) });
        joined.and_then(|()| resume(child.id())).inspect_err(|_| _ = child.kill())?;
        Ok(Self { child, job })
    }

    /// Whether the process is the program, or one that it started.
    pub fn has(&self, pid: u32) -> bool {
        self.members().contains(&pid)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        let (process, mut code) = (self.child.as_raw_handle(), 0);
        // SAFETY: the handle is open.
        let has_ended = unsafe {
            WaitForSingleObject(process, 0) == WAIT_OBJECT_0 && GetExitCodeProcess(process, &mut code) != 0
        };
        has_ended.then(|| ExitStatus::from_raw(code))
    }

    /// Kills the tree at once, since Windows has no SIGTERM. Returns the ids of any survivors.
    pub fn terminate(self, _grace: Duration) -> Vec<u32> {
        self.kill()
    }

    /// Closes the first process's windows, which then ends the others in good order. A browser needs this to save.
    pub fn terminate_leader_first(self, grace: Duration) {
        // The child's handle is held, so the id is still its own.
        let mut closing = Command::new("taskkill.exe");
        closing.args(["/PID", &self.id().to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
        let _closing = self.status().is_none().then(|| Self::spawn(&mut closing));
        self.survivors_after(grace);
    }

    fn kill(&self) -> Vec<u32> {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        self.survivors_after(Duration::from_secs(2))
    }

    fn survivors_after(&self, limit: Duration) -> Vec<u32> {
        let deadline = Instant::now() + limit;
        while !self.members().is_empty() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        self.members()
    }

    pub(super) fn members(&self) -> Vec<u32> {
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            ids: [usize; LISTED_MEMBERS],
        }
        let mut list = List { assigned: 0, listed: 0, ids: [0; LISTED_MEMBERS] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
        // SAFETY: this is JOBOBJECT_BASIC_PROCESS_ID_LIST with room for more ids.
        unsafe {
            QueryInformationJobObject(
                self.job.as_raw_handle(),
                class,
                (&raw mut list).cast(),
                size,
                null_mut(),
            )
        };
        list.ids.iter().take(list.listed as usize).map(|id| *id as u32).collect()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
    }
}
