//! A child process and everything it starts, ended together.
#![expect(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// Marks descendants, so that one which left the process group and lost its parent is still known as ours.
const MARKER: &str = "FIRN_PROCESS_TREE";
const POLL: Duration = Duration::from_millis(5);

/// Dropping it kills whatever is left.
pub struct ProcessTree {
    /// Not reaped until the end, so that its id, which is also the group's, cannot be reused.
    child: Child,
    marker: String,
    ended: bool,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        static SPAWNED: AtomicU32 = AtomicU32::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let marker = format!("{}-{}-{now}", std::process::id(), SPAWNED.fetch_add(1, Ordering::Relaxed));
        let child = command.process_group(0).env(MARKER, &marker).spawn()?;
        Ok(Self { child, marker: format!("{MARKER}={marker}"), ended: false })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        // SAFETY: `info` is plain data that waitid fills; WNOWAIT leaves the child unreaped.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
            if libc::waitid(libc::P_PID, self.child.id(), &mut info, flags) != 0 || info.si_pid() == 0 {
                return None;
            }
            let shift = if info.si_code == libc::CLD_EXITED { 8 } else { 0 };
            Some(ExitStatus::from_raw(info.si_status() << shift))
        }
    }

    /// Asks every process to end, and kills those still there after `grace`.
    pub fn terminate(mut self, grace: Duration) {
        self.signal(libc::SIGTERM);
        self.wait_until_gone(grace);
        self.kill();
    }

    /// Interrupts only the first process, which then ends the others in good order. A browser needs this to save.
    pub fn terminate_leader_first(mut self, grace: Duration) {
        // SAFETY: the child is unreaped, so the id is still its own.
        unsafe { libc::kill(self.child.id() as i32, libc::SIGINT) };
        self.wait_until_gone(grace);
        self.kill();
    }

    fn kill(&mut self) {
        if !std::mem::replace(&mut self.ended, true) {
            self.signal(libc::SIGKILL);
            self.wait_until_gone(Duration::from_secs(1));
            _ = self.child.wait();
        }
    }

    fn wait_until_gone(&self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while (self.status().is_none() || !self.members().is_empty()) && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
    }

    fn signal(&self, signal: i32) {
        let group = self.child.id() as i32;
        let strays =
            self.members().into_iter().filter(|member| member.group != group).map(|member| member.pid);
        for pid in strays.chain([-group]) {
            // SAFETY: the group's leader is unreaped, and the others were seen to be ours a moment ago.
            unsafe { libc::kill(pid, signal) };
        }
    }

    /// The running processes of the tree. Empty where there is no `/proc`, which leaves only the group.
    fn members(&self) -> Vec<Member> {
        let leader = self.child.id() as i32;
        let everyone = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let everyone = everyone.filter_map(|entry| Member::read(entry.file_name().to_str()?.parse().ok()?));
        let (mut ours, mut others): (Vec<_>, Vec<_>) =
            everyone.partition(|process| process.group == leader || process.has_variable(&self.marker));
        while let Some(at) = others.iter().position(|other| ours.iter().any(|our| our.pid == other.parent)) {
            ours.push(others.swap_remove(at));
        }
        ours
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Keeps a process that outlives its starter on purpose, such as the daemon, out of the starter's tree.
pub fn leave_tree(command: &mut Command) -> &mut Command {
    command.env_remove(MARKER)
}

struct Member {
    pid: i32,
    parent: i32,
    group: i32,
}

impl Member {
    fn read(pid: i32) -> Option<Self> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        Some(Self { pid, parent: fields.next()?.parse().ok()?, group: fields.next()?.parse().ok()? })
    }

    fn has_variable(&self, variable: &str) -> bool {
        std::fs::read(format!("/proc/{}/environ", self.pid))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes()))
    }
}
