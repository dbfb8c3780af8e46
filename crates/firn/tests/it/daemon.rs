//! The daemon's life, and whose tabs are whose.

use serde_json::json;

use crate::support::{Firn, Outcome, assert_has, assert_lacks, await_exit, reference, signal, system};

#[cfg(target_os = "linux")] // It reads /proc.
#[test]
fn a_browser_outlives_the_daemon_s_idle_threads() {
    let firn = Firn::showing("<script>window.kept = 7</script>");
    // A child that is tied to the thread which started it would end with that thread.
    let threads = format!("/proc/{}/task", firn.daemon_pid());
    crate::support::eventually("only the main thread", || {
        (std::fs::read_dir(&threads).unwrap().count() == 1).then_some(())
    });
    assert_eq!(firn.eval("kept"), 7);
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn eight_first_commands_share_one_daemon_and_one_browser() {
    let mut firn = Firn::new();
    firn.use_browser(&format!("echo $PPID >> {}/launches", firn.folder().display()));
    let url = firn.site.page("/page", "<title>Here</title>");
    let started: Vec<_> = (0..8).map(|agent| firn.spawn(&format!("open {url} --agent a{agent}"))).collect();
    for child in started {
        assert_has(&Outcome::of(child).ok(), "200 \"Here\"");
    }
    assert_eq!(firn.read("launches"), format!("{}\n", firn.daemon_pid()));
    assert_eq!(firn.data("status")["browsers"][0]["tabs"].as_object().unwrap().len(), 8);
}

#[test]
fn the_daemon_holds_no_handle_of_the_command_that_started_it() {
    let firn = Firn::new();
    let line = r#""$0" open "$1" 2>&1 7>&1 | cat"#;
    let mut shell = firn.program("sh");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_firn"), &firn.site.page("/page", "<p>Hi")]);
    assert_has(&Outcome::of(shell.spawn().unwrap()).ok(), " 200");
    assert_has(&firn.ok("tabs"), "/page");
}

#[test]
fn a_killed_daemon_leaves_no_browser_and_the_next_command_says_so() {
    let firn = Firn::showing("<p>Hi");
    let browser = firn.browser_processes();
    let left_over = firn.write("home/daemon-scratch/profile-1/Cookies", "");
    signal("KILL", firn.daemon_pid());
    browser.iter().for_each(|(pid, _)| await_exit(*pid));
    assert_has(
        &firn.refuses("snapshot", "BROWSER_LOST"),
        &format!("gone; the last was at {}", firn.site.url("/page")),
    );
    assert!(!left_over.exists());
    firn.show("<p>Again");
    assert_eq!(firn.ok("text"), "Again");
}

#[test]
fn an_idle_daemon_exits_by_itself_and_the_next_command_says_so() {
    let mut firn = Firn::new();
    firn.set_env("FIRN_IDLE_TIMEOUT", "1s");
    // Its open connection keeps the daemon in use while the processes are looked up.
    let mut waiting =
        firn.spawn(&format!("batch 'open {}' 'wait 600'", firn.site.page("/page", "<img src=/loaded>")));
    firn.site.await_request("/loaded");
    let (daemon, browser) = (firn.daemon_pid(), firn.browser_pid());
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    await_exit(daemon);
    await_exit(browser);
    assert_has(&firn.refuses("snapshot", "BROWSER_LOST"), "was idle");
}

#[test]
fn agents_have_their_own_tabs_and_share_the_profile() {
    let mut firn = Firn::showing("<button>Mine</button><script>localStorage.note = 'shared'</script>");
    let (mine, tab) =
        (reference(&firn.ok("snapshot"), "Mine"), firn.data("tabs")["tabs"][0]["page_id"].take());
    firn.set_env("X_AGENT_ID", "other");
    assert_eq!(firn.ok("tabs"), "no tabs");
    firn.refuses("snapshot", "NO_ACTIVE_TAB");
    for command in ["switch-tab", "close-tab", "snapshot --tab"] {
        firn.refuses(&format!("{command} {}", tab.as_str().unwrap()), "TAB_NOT_FOUND");
    }
    firn.ok(&format!("open {}", firn.site.page("/theirs", "<button>Theirs</button>")));
    assert_has(&firn.ok("snapshot"), "Theirs");
    firn.refuses(&format!("click {mine}"), "REF_NOT_FOUND");
    assert_eq!(firn.eval("localStorage.note"), "shared");
    assert_lacks(&firn.ok("tabs --agent public"), "/theirs");

    firn.ok(&format!("open {} --profile work", firn.site.url("/theirs")));
    assert_eq!(firn.ok("eval localStorage.note --profile work"), "undefined");
}

#[test]
fn status_paths_restart_and_stop() {
    let firn = Firn::new();
    assert_eq!(firn.ok("status"), "stopped");
    assert_eq!(firn.data("paths")["profile"], json!(firn.home.join("profiles").join("general")));
    assert!(!firn.home.exists(), "looking starts nothing");

    firn.show("<p>Hi");
    system::assert_private(&firn.home);
    assert_has(&firn.ok("status"), "headless\n agent public: 1 tab");
    let (daemon, browser) = (firn.daemon_pid(), firn.browser_pid());
    assert_has(&firn.ok("restart"), "running: daemon");
    assert_ne!(firn.daemon_pid(), daemon);
    assert!(!firn_os::process::is_running(browser));
    firn.refuses("snapshot", "NO_ACTIVE_TAB");
    assert_eq!(
        [firn.ok("stop"), firn.ok("stop"), firn.ok("status")],
        ["stopped", "already stopped", "stopped"]
    );
}

#[cfg(unix)] // A named pipe's address has no path in it.
#[test]
fn a_home_may_be_longer_than_a_socket_address() {
    let mut firn = Firn::new();
    firn.set_env("FIRN_HOME", firn.folder().join("long-".repeat(30)).join("déjà vu ".repeat(15)));
    firn.show("<p>Hi");
    assert_eq!(firn.ok("text"), "Hi");
}

#[test]
fn a_home_that_cannot_be_written_is_named_with_the_remedy() {
    let mut firn = Firn::new();
    // Under a file, since permissions would not stop root.
    firn.set_env("FIRN_HOME", firn.write("file", "").join("home"));
    let error = firn.refuses("open about:blank", "DAEMON_UNAVAILABLE");
    let cause = if cfg!(windows) { "" } else { "Not a directory" };
    assert_has(&error, &format!("{} for the daemon's socket: {cause}", system::native("file/home")));
    assert_has(&error, "set FIRN_HOME");
}

#[test]
fn the_log_explains_a_failure_without_its_secrets() {
    let firn = Firn::showing("<input aria-label=Code disabled>");
    firn.refuses("fill label=Code planted-text --timeout 200ms", "TARGET_DISABLED");
    firn.run("open http://127.0.0.1:1/?token=planted-token");
    let log = firn.read("home/daemon.log");
    ["a command failed", "command=\"fill\"", "TARGET_DISABLED", "is disabled", "NAVIGATION_FAILED"]
        .iter()
        .for_each(|part| assert_has(&log, part));
    assert_lacks(&log, "planted");
}

#[test]
fn an_idle_agent_without_tabs_is_forgotten_unless_it_has_a_boundary() {
    let mut firn = Firn::new();
    firn.set_env("FIRN_IDLE_TIMEOUT", "3s");
    let url = firn.site.page("/page", "<p>Hi");
    for agent in ["--agent busy", "--agent gone", "--agent bounded --read-only"] {
        firn.ok(&format!("open {url} {agent}"));
    }
    firn.ok("close-tab --agent bounded");
    firn.ok("close-tab --agent gone");
    crate::support::eventually("the eviction", || {
        firn.ok("tabs --agent busy");
        firn.read("home/daemon.log").contains("evicted agent=\"gone\"").then_some(())
    });
    firn.refuses("keep flow --agent gone", "NOTHING_TO_KEEP");
    assert_eq!(firn.data("status")["browsers"][0]["read_only"], serde_json::json!(["bounded"]));
    assert_has(&firn.ok("tabs --agent busy"), "/page");
}
