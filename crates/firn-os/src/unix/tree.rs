//! A child process and everything it starts, ended together.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// Marks descendants, so that one which left the process group and lost its parent is still known as ours.
const MARKER: &str = "FIRN_PROCESS_TREE";
/// The marker's value for a process that belongs to no tree.
const FREE: &str = "none";
const POLL: Duration = Duration::from_millis(5);

/// Dropping it kills whatever is left.
pub struct ProcessTree {
    /// Not reaped until the end, so that its id, which is also the group's, cannot be reused.
    child: Child,
    marker: String,
    /// Whether this process adopts the tree's orphans, so that all its children belong to the tree.
    has_orphans: bool,
    ended: bool,
}

impl ProcessTree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        static SPAWNED: AtomicU32 = AtomicU32::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let marker = format!("{}-{}-{now}", std::process::id(), SPAWNED.fetch_add(1, Ordering::Relaxed));
        let child = command.process_group(0).env(MARKER, &marker).spawn()?;
        Ok(Self { child, marker, has_orphans: false, ended: false })
    }

    /// For a caller with no other children. On Linux it becomes a subreaper, so that no orphan escapes.
    pub(crate) fn spawn_as_only_child(command: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        // SAFETY: both calls only set a flag of the calling process, which is allowed between fork and exec.
        unsafe {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let mut tree = Self::spawn(command)?;
        tree.has_orphans = true;
        Ok(tree)
    }

    /// Whether the process is the program, or one that it started and that has not left its group.
    pub fn has(&self, pid: u32) -> bool {
        // SAFETY: getpgid only reads.
        unsafe { libc::getpgid(pid as i32) == self.id() as i32 }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        ended_child(libc::P_PID, self.child.id(), libc::WNOHANG).map(|(_, status)| status)
    }

    /// Sends SIGTERM to every process, and SIGKILL after `grace`. Returns the ids of any survivors.
    pub fn terminate(mut self, grace: Duration) -> Vec<u32> {
        self.signal(libc::SIGTERM);
        self.wait_until(grace, Self::is_gone);
        self.kill()
    }

    /// Interrupts only the first process, which then ends the others in good order. A browser needs this to save.
    pub fn terminate_leader_first(mut self, grace: Duration) {
        // SAFETY: the child is unreaped, so the id is still its own.
        unsafe { libc::kill(self.child.id() as i32, libc::SIGINT) };
        self.wait_until(grace, Self::is_gone);
        self.kill();
    }

    fn kill(&mut self) -> Vec<u32> {
        if std::mem::replace(&mut self.ended, true) {
            return Vec::new();
        }
        // Signal repeatedly, since a process may have forked meanwhile.
        let is_gone = self.wait_until(Duration::from_secs(1), |tree| {
            tree.signal(libc::SIGKILL);
            tree.is_gone()
        });
        let survivors = if is_gone { Vec::new() } else { self.members() };
        _ = self.child.try_wait();
        survivors.iter().map(|member| member.pid as u32).collect()
    }

    fn is_gone(&self) -> bool {
        self.status().is_some() && self.members().is_empty()
    }

    fn wait_until(&self, limit: Duration, condition: impl Fn(&Self) -> bool) -> bool {
        let deadline = Instant::now() + limit;
        while !condition(self) {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(POLL);
        }
        true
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
        let adopter = self.has_orphans.then(|| std::process::id() as i32);
        let (mut ours, mut others): (Vec<_>, Vec<_>) =
            everyone.filter(|process| process.marker.as_deref() != Some(FREE)).partition(|process| {
                process.group == leader
                    || process.marker.as_ref() == Some(&self.marker)
                    || Some(process.parent) == adopter
            });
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
pub(crate) fn leave_tree(command: &mut Command) -> &mut Command {
    command.env(MARKER, FREE)
}

/// A child that has ended, and how. It is left unreaped.
fn ended_child(kind: libc::idtype_t, id: u32, flags: i32) -> Option<(u32, ExitStatus)> {
    // SAFETY: `info` is plain data that waitid fills.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        if libc::waitid(kind, id, &mut info, libc::WEXITED | libc::WNOWAIT | flags) != 0 || info.si_pid() == 0
        {
            return None;
        }
        let shift = if info.si_code == libc::CLD_EXITED { 8 } else { 0 };
        Some((info.si_pid() as u32, ExitStatus::from_raw(info.si_status() << shift)))
    }
}

/// Reaps the orphans that exit before `leader` does, and returns the leader's status.
pub(crate) fn reap_until(leader: u32) -> Option<ExitStatus> {
    loop {
        match ended_child(libc::P_ALL, 0, 0)? {
            (pid, status) if pid == leader => return Some(status),
            // SAFETY: the child has ended, and its status is not wanted.
            (orphan, _) => _ = unsafe { libc::waitpid(orphan as i32, std::ptr::null_mut(), 0) },
        }
    }
}

struct Member {
    pid: i32,
    parent: i32,
    group: i32,
    marker: Option<String>,
}

impl Member {
    fn read(pid: i32) -> Option<Self> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        let variables = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let mut variables = variables.split(|&byte| byte == 0);
        let marker = variables.find_map(|entry| entry.strip_prefix(MARKER.as_bytes())?.strip_prefix(b"="));
        let marker = marker.map(|marker| String::from_utf8_lossy(marker).into_owned());
        Some(Self { pid, parent: fields.next()?.parse().ok()?, group: fields.next()?.parse().ok()?, marker })
    }
}
