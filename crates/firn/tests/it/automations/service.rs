use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;

use super::runs;
use crate::support::task::{write_manifest, write_task};
use crate::support::{Firn, Outcome, assert_has, await_exit, signal};
#[cfg(target_os = "linux")]
use crate::support::{eventually, write_script};

fn service_pid(firn: &Firn) -> u32 {
    firn.data("automation start")["service"]["pid"].as_u64().unwrap() as u32
}

#[test]
fn twenty_kills_at_random_moments_lose_nothing_and_double_nothing() {
    let firn = Firn::new();
    let trail = firn.write("trail", "");
    write_task(&firn, "tick", "return {'done': flow.artifacts_dir.name}");
    let hook = if cfg!(windows) {
        format!(r#"for %f in ("%FIRN_RUN_DIR%") do @>>"{}" echo %~nxf"#, trail.display())
    } else {
        format!("basename $FIRN_RUN_DIR >> {}", trail.display())
    };
    write_manifest(
        &firn,
        "tick",
        &format!("[schedule]\nmode = 'cron'\ncron = '* * * * * *'\n[hooks]\nbefore_run = '{hook}'"),
    );
    firn.ok("automation publish tick");
    let (mut seed, mut versions, mut finished) = (7u64, vec![1], BTreeMap::new());
    let mut note_finished = |all: &[Value]| {
        let by_id: BTreeMap<_, _> = all.iter().map(|run| (run["run_id"].to_string(), run.clone())).collect();
        assert!(
            finished.iter().all(|(id, run)| by_id.get(id) == Some(run)),
            "{finished:#?} became {by_id:#?}"
        );
        finished.extend(by_id.into_iter().filter(|(_, run)| run["finished_at"].is_string()));
    };
    for kill in 0..20 {
        let pid = service_pid(&firn);
        let publishing = (kill % 5 == 0).then(|| firn.spawn("--json automation publish tick"));
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // The pause is the random moment, and waits for nothing.
        std::thread::sleep(Duration::from_millis((seed >> 33) % 900));
        note_finished(&runs(&firn, "tick"));
        signal("KILL", pid);
        await_exit(pid);
        let published =
            publishing.map(|child| serde_json::from_str::<Value>(&Outcome::of(child).out).unwrap());
        versions.extend(published.and_then(|reply| reply["data"]["published"]["version"].as_u64()));
    }
    firn.ok("automation run tick");
    firn.ok("automation stop");

    let all = runs(&firn, "tick");
    note_finished(&all);
    let slots: Vec<_> = all.iter().filter_map(|run| run["slot"].as_str()).collect();
    assert!(slots.len() > 2 && slots.is_sorted_by(|one, other| one < other), "{slots:?}");
    let begun: Vec<_> = firn.read(&trail).lines().map(str::to_owned).collect();
    assert_eq!(BTreeSet::from_iter(&begun).len(), begun.len());
    assert!(
        begun.iter().all(|id| all.iter().any(|run| run["run_id"] == **id && run["finished_at"].is_string()))
    );
    for run in &all {
        match run["status"].as_str().unwrap() {
            "success" => assert_has(
                &firn.read(run["result_json_path"].as_str().unwrap()),
                run["run_id"].as_str().unwrap(),
            ),
            status => assert!(["interrupted", "queued"].contains(&status), "{run:#}"),
        }
    }
    let listed = firn.data("automation versions tick")["versions"].take();
    let is_whole = |number: &u64| {
        listed
            .as_array()
            .unwrap()
            .iter()
            .any(|one| one["version"] == *number && one["snapshot_config_error"].is_null())
    };
    assert!(versions.iter().all(is_whole), "{versions:?} in {listed:#}");
}

#[test]
fn a_run_that_loses_its_service_ends_and_is_marked() {
    let firn = Firn::new();
    let url = firn.site.page("/begun", "");
    write_task(
        &firn,
        "hang",
        &format!(
            "import os, time, urllib.request\nurllib.request.urlopen('{url}?pid=%d' % os.getpid())\ntime.sleep(600)"
        ),
    );
    firn.ok("automation publish hang --every 12h");
    for (round, cause) in [(1, "the service ended during it"), (2, "the service was stopped during it")] {
        let (service, waiting) = (service_pid(&firn), firn.spawn("automation run hang"));
        assert!(firn.site.await_requests(|all| all.len() == round));
        firn.refuses("automation remove hang", "PROFILE_BUSY");
        if round == 1 {
            signal("KILL", service)
        } else {
            drop(firn.ok("automation stop"))
        }
        assert_has(&Outcome::of(waiting).refused("CANCELLED"), cause);
        await_exit(firn.site.await_request("/begun").query["pid"].parse().unwrap());
        assert_eq!(runs(&firn, "hang").pop().unwrap()["status"], "interrupted");
    }
    assert_has(&firn.run("automation list").err, "the service is not running");
}

#[test]
fn each_system_gets_a_file_that_starts_this_home_s_service() {
    let mut firn = Firn::new();
    firn.home = firn.folder().join("a <home> 100%");
    let read = |manager: &str, script: &str| {
        let path = firn.write("service", firn.ok(&format!("automation install --print --manager {manager}")));
        Outcome::from(firn.program("python3").args(["-c", script]).arg(path).output().unwrap()).ok()
    };
    let home = firn.home.to_str().unwrap().to_owned();
    assert_eq!(
        read(
            "launchd",
            "import plistlib, sys; print(plistlib.load(open(sys.argv[1], 'rb'))['ProgramArguments'][4])"
        ),
        home
    );
    let arguments = read(
        "task-scheduler",
        "import sys, xml.etree.ElementTree as tree; print(tree.fromstring(open(sys.argv[1]).read()).find('.//{*}Arguments').text)",
    );
    assert_eq!(arguments, format!("automation serve --home \"{home}\""));

    #[cfg(target_os = "linux")]
    {
        // This stand-in starts the unit's command, as systemd would.
        let start = r#"exec >/dev/null 2>&1; case $2 in enable) eval "env -i $(sed -n 's/%%/%/; s/^ExecStart=//p' ~/.config/systemd/user/$4)" & ;; esac"#;
        firn.write("bin/.made", "");
        write_script(&firn.folder().join("bin/systemctl"), start);
        firn.put_on_path(&firn.folder().join("bin"));
        let unit = firn.data("automation install --manager systemd")["path"].take();
        eventually("the service", || (firn.data("automation status")["running"] == true).then_some(()));
        firn.ok("automation install --manager systemd --uninstall");
        assert!(!std::path::Path::new(unit.as_str().unwrap()).exists());
    }
}
