//! The clock, archives and init scripts, and a failed test's video.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has};

#[test]
fn the_clock_stands_still_advances_its_timers_and_outlasts_a_reload() {
    let firn = Firn::new();
    firn.show("<script>ticks = 0; setInterval(() => ticks++, 60000); setTimeout(() => document.body.append('Expired'), 3600e3)</script><body>");
    firn.ok("clock 2030-01-31T09:00Z");
    firn.ok("reload");
    let now = || firn.eval("[new Date().toISOString(), ticks]");
    assert_eq!(now(), json!(["2030-01-31T09:00:00.000Z", 0]));
    assert_has(&firn.ok("clock --advance 1h"), "Expired");
    assert_eq!(now(), json!(["2030-01-31T10:00:00.000Z", 60]));
    firn.ok("reload");
    assert_eq!(now(), json!(["2030-01-31T10:00:00.000Z", 0]));
    firn.ok("clock --off");
    assert_eq!(firn.eval("new Date().getFullYear() == 2030 && new Date().getMonth() == 0"), false);
    firn.refuses("clock tomorrow", "INVALID_INPUT");
}

#[test]
fn a_recorded_archive_answers_in_place_of_the_server() {
    let firn = Firn::new();
    firn.site.route("/price", |request| Response::html(200, &format!("old {}", request.body)));
    firn.show("<p>Shop");
    let price = |of: &str| {
        firn.eval(&format!(
            "fetch('/price', {{method: 'POST', body: '{of}'}}).then((r) => r.text(), () => 'refused')"
        ))
    };
    assert_eq!([price("tea"), price("milk")], ["old tea", "old milk"]);
    firn.ok("har shop.har");
    firn.site.serve("/price", Response::html(200, "new"));
    firn.ok("route-har shop.har --url /price");
    assert_eq!([price("milk"), price("tea"), price("eggs")], ["old milk", "old tea", "refused"]);
    firn.write("other.har", "{}");
    assert_has(&firn.refuses("route-har other.har", "FILE_UNUSABLE"), "other.har");
}

#[test]
fn an_init_script_is_cited_and_only_a_failed_test_leaves_a_video() {
    let firn = Firn::new();
    let url = firn.site.page("/page", "<body><script>document.body.append(window.flag, ' ', innerWidth)</script><meta name=viewport content='width=device-width'>");
    firn.write("flag.js", "window.flag = 'on'");
    let test = |name: &str, text: &str| json!({"name": name, "type": "page", "url": url, "text": text, "stepTimeoutMs": 300});
    let mut sized = test("sized", "on");
    sized["devices"] = json!(["500x400", "pixel-7"]);
    configure(
        &firn,
        json!({
            "browser": {"capabilities": {"requests": [{"type": "initScript", "file": "flag.js", "tests": ["sized"]}]}},
            "artifacts": {"video": "on-failure"}, "tests": [sized, test("plain", "on")],
        }),
    );
    firn.run("run");
    let (folder, report) = evidence(&firn);
    assert_eq!(
        (column(&report["tests"], "name"), statuses(&report)),
        (vec!["sized [500x400]", "sized [pixel-7]", "plain"], vec!["failed", "passed", "passed", "failed"])
    );
    assert_has(
        &report["capabilities"].to_string(),
        "5fca663b31777f1cc826bafa62cfcef8f187409e6fcedefc3c4584840cd37672",
    );
    let videos = Vec::from_iter(
        firn_os::files::walk(&folder, &|_| true)
            .into_iter()
            .filter(|(file, _)| file.to_string_lossy().contains("video")),
    );
    assert_eq!(videos.len(), 1, "{videos:?}");
    firn.write("flag.js", "\nlet flag: string");
    let refused = firn.run("run --test sized");
    assert_has(&(refused.out + &refused.err), "line 2 of the script: SyntaxError");
    assert_has(&report["tests"][2].to_string(), &videos[0].0.file_name().unwrap().to_string_lossy());
}
