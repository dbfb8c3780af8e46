//! Runs side by side, their limit, and stopping them.

use super::runs;
use crate::support::project::{configure, scenarios};
use crate::support::task::{write_manifest, write_task};
use crate::support::{Firn, Outcome, assert_has, await_exit};

/// Publishes a task that opens a page, tells the site its process id, and never ends.
fn publish_hanging(firn: &Firn, id: &str, flags: &str) {
    let url = firn.site.page(&format!("/{id}"), "");
    write_task(
        firn,
        id,
        &format!("import os, time\nflow.open('{url}?pid=%d' % os.getpid())\ntime.sleep(600)"),
    );
    write_manifest(firn, id, "[runtime]\nretry_attempts = 2");
    firn.ok(&format!("automation publish {id} {flags}"));
}

fn statuses(firn: &Firn, id: &str) -> Vec<String> {
    runs(firn, id).iter().map(|run| run["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_hung_task_holds_up_no_other_automation_and_can_be_stopped() {
    let firn = Firn::new();
    publish_hanging(&firn, "hang", "");
    publish_hanging(&firn, "guarded", "--deny-host ads.test");
    configure(&firn, scenarios(&firn.site.page("/", ""), serde_json::json!({"home": []})));
    firn.ok("automation publish .");
    let waiting = firn.spawn("automation run hang");
    let pid = firn.site.await_request("/hang").query["pid"].parse().unwrap();
    assert_has(&firn.ok("automation run shop-checks"), "passed");
    assert_has(
        &firn.run("automation run guarded --no-wait").err,
        "which uses profile general with other browser settings",
    );
    assert_has(&firn.run("automation run hang --no-wait").err, "one run at a time");

    let first = runs(&firn, "hang")[0]["run_id"].as_str().unwrap().to_owned();
    firn.ok("automation stop guarded");
    assert_eq!(firn.ok("automation stop hang").matches("interrupted").count(), 2);
    assert_has(&Outcome::of(waiting).refused("CANCELLED"), "it was stopped");
    await_exit(pid);
    assert_eq!([statuses(&firn, "hang"), statuses(&firn, "guarded")].concat(), ["interrupted"; 3]);
    assert_eq!(firn.ok(&format!("automation stop {first}")), "no run was queued or running");
    assert_has(&firn.refuses("automation stop hnag", "AUTOMATION_NOT_FOUND"), "did you mean \"hang\"");
    assert_eq!(firn.data("automation status")["running"], true);
}

#[test]
fn a_run_beyond_the_limit_waits_for_a_place() {
    let firn = Firn::new();
    publish_hanging(&firn, "hang", "");
    write_task(&firn, "quick", "return {}");
    firn.ok("automation publish quick");
    firn.refuses("automation start --max-parallel 0", "INVALID_INPUT");
    firn.ok("automation start --max-parallel 1");
    firn.ok("automation stop");
    let hung = firn.data("automation run hang --no-wait")["run"]["run_id"].take();
    firn.site.await_request("/hang");
    let waiting = firn.spawn("automation run quick");
    firn.until("automation runs quick", "waits for \"hang\" to end, since the limit is 1 run at once");
    firn.ok(&format!("automation stop {}", &hung.as_str().unwrap()[..12]));
    assert_eq!(Outcome::of(waiting).ok(), "{}");
}

#[test]
fn a_new_version_has_a_timeout_unless_its_manifest_asks_for_none() {
    let firn = Firn::new();
    write_task(&firn, "job", "return {}");
    let timeout = || firn.data("automation inspect job")["live_config"]["timeout_seconds"].take();
    firn.ok("automation publish job");
    assert_eq!(timeout(), 3600.0);
    write_manifest(&firn, "job", "[runtime]\ntimeout_seconds = 0");
    firn.ok("automation publish job");
    firn.ok("automation export job --output exported.toml");
    firn.ok("automation import exported.toml");
    assert!(timeout().is_null());
}
