//! Nothing is lost without a word, and nothing grows or waits without a bound.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::project::*;
#[cfg(unix)]
use crate::support::signal;
use crate::support::{Firn, Outcome, Response, assert_has, eventually, system};

#[cfg(target_os = "linux")] // It writes to /dev/full.
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let firn = Firn::showing("<p>Hi");
    for line in ["snapshot", "snapshot --json", "help"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Outcome::from(firn.command(line).stdout(full).output().unwrap()).refused("FILE_UNUSABLE");
    }
}

#[test]
fn storage_save_has_the_profile_s_local_storage_after_a_restart() {
    let firn = Firn::showing("<script>localStorage.token = 'ada'</script>");
    firn.ok("restart");
    firn.ok("storage-save state.json");
    let state: serde_json::Value = serde_json::from_str(&firn.read("state.json")).unwrap();
    assert_eq!(
        state["origins"],
        json!([{"origin": firn.site.url(""), "localStorage": [{"name": "token", "value": "ada"}]}])
    );
}

#[cfg(unix)]
struct Frozen(u32);

#[cfg(unix)]
impl Frozen {
    fn new(pid: u32) -> Self {
        signal("STOP", pid);
        Self(pid)
    }
}

#[cfg(unix)]
impl Drop for Frozen {
    fn drop(&mut self) {
        signal("CONT", self.0);
    }
}

#[cfg(unix)] // It sends SIGSTOP.
#[test]
fn a_frozen_browser_or_daemon_is_named_when_the_timeout_ends() {
    let firn = Firn::showing("<p>Hi");
    let (daemon, browser) = (firn.daemon_pid(), firn.browser_pid());
    let frozen = Frozen::new(browser);
    for line in ["new-tab", "tabs", "cookies", "snapshot", "reload"] {
        assert_has(&firn.refuses(&format!("{line} --timeout 1"), "TIMEOUT"), "does not answer");
    }
    assert_has(&firn.run("doctor").out, "the browser of profile general does not answer");
    drop(frozen);

    let waiting = firn
        .spawn(&format!("open {} --agent other --timeout 3", firn.site.serve("/never", Response::never())));
    firn.site.await_request("/never");
    let _frozen = Frozen::new(daemon);
    assert_has(&firn.refuses("tabs --timeout 1", "DAEMON_UNAVAILABLE"), "does not answer");
    assert_has(&firn.run("doctor").out, "FAIL daemon");
    // On a slow machine, the page's own timeout may have come first.
    assert_ne!(Outcome::of(waiting).status, 0);
}

#[test]
fn doctor_names_a_corrupt_state_file_and_a_home_that_takes_no_data() {
    let firn = Firn::new();
    for name in [
        "secrets.json",
        "projects.json",
        "chrome-pairing.json",
        "policies/general.json",
        "automations.sqlite",
    ] {
        let path = firn.write(
            &format!("home/{name}"),
            "{\"version\": 1, half of a file, and then enough for a database's header",
        );
        let report = firn.run("doctor").out;
        assert_has(
            report.lines().find(|line| line.starts_with("FAIL state files")).unwrap(),
            &crate::support::system::native(name),
        );
        std::fs::remove_file(path).unwrap();
    }
    firn.ok("doctor");
    if cfg!(unix) {
        let limited = format!("trap '' XFSZ; ulimit -f 8; exec {} doctor", env!("CARGO_BIN_EXE_firn"));
        assert_has(
            &Outcome::from(firn.program("sh").args(["-c", &limited]).output().unwrap()).out,
            "FAIL home",
        );
    }
}

#[test]
fn a_download_fails_with_its_browser() {
    let firn = Firn::showing("<a href=/big>Get</a>");
    firn.site.serve("/big", Response::new(200, "application/zip", vec![1; 100_000]).stalling());
    firn.ok("click text=Get");
    firn.until("downloads", "downloading");
    system::kill_browser(firn.browser_pid());
    firn.until("downloads", "failed: the browser ended");
}

#[test]
fn downloads_that_nobody_asked_for_stop_at_the_bound() {
    let firn = Firn::new();
    firn.site.serve("/part", Response::new(200, "application/zip", vec![1; 20_000_000]));
    firn.site.serve("/whole", Response::new(200, "application/zip", vec![1; 60_000_000]));
    let stored = || {
        firn_os::files::walk(&firn.home.join("downloads"), &|_| true)
            .iter()
            .map(|(_, about)| about.len())
            .sum::<u64>()
    };
    // The page goes on until the server has sent more than twice the bound, however many requests Chrome makes of a click.
    let site = firn.site.clone();
    firn.site.route("/is-enough", move |_| {
        let parts = site.requests().iter().filter(|request| request.path == "/part").count();
        Response::new(200, "application/json", (parts >= 6).to_string())
    });
    firn.show(
        "<a href=/whole>Get</a><script type=module>
        while (!await (await fetch('/is-enough')).json()) {
          Object.assign(document.createElement('a'), {href: '/part', download: ''}).click();
          await new Promise(resolve => setTimeout(resolve, 300));
        }
        document.body.append('Done')</script>",
    );
    firn.until("downloads", "50 MB unasked");
    firn.until("text", "Done");
    assert!(stored() <= 50_000_000);
    assert_has(&firn.ok("download text=Get"), "60000000 bytes");
    firn.ok(&format!("open {}", firn.site.url("/whole")));
    eventually("both whole files", || (stored() >= 120_000_000).then_some(()));
}

#[test]
fn only_old_files_that_firn_named_and_nobody_changed_are_pruned() {
    let firn = Firn::showing("<p>Hi");
    let shot = |line: &str| std::path::PathBuf::from(firn.data(line)["path"].as_str().unwrap());
    let [old, edited, recent, named] =
        ["screenshot", "screenshot", "screenshot", "screenshot home/screenshots/1-t1.png"].map(shot);
    let (earlier, list) =
        (firn.write("home/screenshots/2-t1.png", "from before"), firn.home.join("unnamed-files.jsonl"));
    eventually("the list", || (std::fs::read_to_string(&list).ok()?.lines().count() == 3).then_some(()));
    firn.ok("stop");
    let then = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
    [&old, &edited, &named, &earlier].iter().for_each(|path| {
        std::fs::File::options().write(true).open(path).unwrap().set_modified(then).unwrap()
    });
    let backdate = |line: &str| {
        let mut entry: serde_json::Value = serde_json::from_str(line).unwrap();
        if old.ends_with(entry["path"].as_str().unwrap()) {
            entry["modifiedMs"] = 1_000_000.into();
        }
        format!("{entry}\n")
    };
    std::fs::write(&list, firn.read(&list).lines().map(backdate).collect::<String>()).unwrap();
    firn.ok("restart");
    eventually("the pruning", || (firn.read(&list).lines().count() == 1).then_some(()));
    assert_eq!(
        [old, edited, recent, named, earlier].map(|path| path.exists()),
        [false, true, true, true, true]
    );
}

#[test]
fn only_the_oldest_runs_that_nobody_has_touched_are_pruned() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("any", "true")]}));
    let run = || {
        firn.ok("run");
        last_run(&firn)
    };
    let [oldest, earlier, annotated, renamed] = [(); 4].map(|()| run());
    let events = earlier.join("events.jsonl");
    std::fs::write(&events, firn.read(&events).replace(",\"prunable\":true", "")).unwrap();
    std::fs::write(annotated.join("notes.txt"), "mine").unwrap();
    let release = renamed.with_file_name("1.0-release");
    std::fs::rename(renamed, &release).unwrap();
    let newer: Vec<_> = (0..100).map(|_| run()).collect();
    assert_eq!([oldest, earlier, annotated, release].map(|path| path.exists()), [false, true, true, true]);
    assert!(newer.iter().all(|folder| folder.exists()));
}

#[test]
fn a_huge_result_or_message_does_not_swell_the_daemon() {
    let firn = Firn::showing("<p>Hi");
    let objects = "'Array.from({length: 1e6}, (_, id) => ({id, name: `n${id}`}))'";
    assert_has(&firn.ok(&format!("eval {objects} --timeout 60")), "more bytes: add --all");
    assert_eq!(
        firn.data(&format!("eval {objects} --all --timeout 60"))["result"][999_999]["name"],
        "n999999"
    );
    assert_eq!(firn.data("eval '\"x\".repeat(5e7)' --timeout 60")["dropped_bytes"], 50_000_002 - 100_000);
    firn.ok("eval 'console.log(\"y\".repeat(5e7))' --timeout 60");
    assert_has(&firn.ok("console"), "yyyy");
    if system::IS_LINUX {
        let status = std::fs::read_to_string(format!("/proc/{}/status", firn.daemon_pid())).unwrap();
        let kilobytes = |name| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
                .unwrap()
        };
        // How much of the binary's code is mapped depends on its size and on the system's cache.
        let peak = kilobytes("VmHWM:") - kilobytes("RssFile:");
        assert!(peak < 120_000, "{peak} kB");
    }
}
