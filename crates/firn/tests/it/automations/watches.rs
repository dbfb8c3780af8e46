//! Watches, and the messages of all automations.

use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::support::project::{configure, shell};
#[cfg(unix)]
use crate::support::task::{write_manifest, write_task};
use crate::support::{Firn, Response, assert_has, assert_lacks, await_exit, eventually, signal};
#[cfg(unix)]
use crate::support::{system, write_script};

fn bodies(firn: &Firn, path: &str) -> Vec<String> {
    firn.site
        .requests()
        .into_iter()
        .filter(|request| request.path == path)
        .map(|request| request.body)
        .collect()
}

/// The messages that the webhook has got, once none is waiting.
fn delivered(firn: &Firn) -> Vec<Value> {
    eventually("the deliveries", || {
        (firn.data("automation status")["undelivered"] == json!([])).then_some(())
    });
    bodies(firn, "/hook").iter().map(|body| body.parse().unwrap()).collect()
}

fn events(firn: &Firn) -> Vec<String> {
    delivered(firn).iter().map(|message| message["event"].as_str().unwrap().to_owned()).collect()
}

/// A watch `w` that runs only when it is asked to.
fn watch(firn: &Firn, arguments: &str) -> String {
    firn.ok(&format!("watch {arguments} --id w --every 24h --webhook {}", firn.site.page("/hook", "")))
}

fn kill_service(firn: &Firn) {
    let pid = firn.data("automation status")["service"]["pid"].as_u64().unwrap() as u32;
    signal("KILL", pid);
    await_exit(pid);
}

#[test]
fn one_change_is_one_message_across_kills_of_the_service() {
    let firn = Firn::new();
    let show = |price: u32| {
        firn.site.serve(
            "/lamp",
            Response::html(200, &format!("<p id=price>{price}</p>")).with("Cache-Control", "max-age=3600"),
        )
    };
    let (answer, may_answer) = mpsc::channel();
    let may_answer = Mutex::new(may_answer);
    let hook = firn
        .site
        .route("/hook", move |_| Response::html(may_answer.lock().unwrap().recv().unwrap_or(200), ""));
    assert_has(
        &firn.ok(&format!("watch {} css=#price --id w --every 1s --webhook {hook}", show(30))),
        "it now reads \"30\"",
    );

    // The change comes while the service is dead, and the next service dies while the message is on its way.
    kill_service(&firn);
    show(25);
    firn.ok("automation start");
    firn.site.await_request("/hook");
    kill_service(&firn);
    firn.ok("automation start");
    firn.ok("automation run w");
    drop(answer);
    firn.ok("automation run w");
    let [message] = &delivered(&firn)[..] else { panic!("{:?}", bodies(&firn, "/hook")) };
    assert_eq!(
        (&message["event"], &message["difference"], &message["after"]),
        (&json!("changed"), &json!("- 30\n+ 25"), &json!("25"))
    );
}

#[test]
fn a_failed_delivery_shows_and_is_made_after_a_restart() {
    let firn = Firn::new();
    watch(&firn, &firn.site.page("/news", "News <input value=One>"));
    firn.site.serve("/hook", Response::html(503, ""));
    firn.site.page("/news", "News <input value=Two>");
    firn.ok("automation run w");
    assert_has(&firn.until("automation status", "503"), "w: 1 message not delivered to its webhook");
    firn.ok("automation stop");
    assert_has(&firn.ok("automation status"), "not delivered");
    assert_lacks(&firn.ok("automation inspect w"), "/hook");
    firn.site.page("/hook", "");
    firn.ok("automation start");
    let attempts = delivered(&firn);
    assert!(attempts.len() > 1 && attempts.iter().all(|message| *message == attempts[0]), "{attempts:?}");
}

#[test]
fn a_waiting_message_follows_its_channel_when_that_is_mended_or_moved() {
    let firn = Firn::new();
    let (url, broken) = (firn.site.page("/news", "One"), firn.site.serve("/broken", Response::html(503, "")));
    let first = firn.site.page("/first", "");
    firn.ok(&format!("watch {url} --id w --every 24h --webhook {first} --slack {broken}"));
    firn.site.page("/news", "Two");
    firn.ok("automation run w");
    firn.until("automation status", "503");
    firn.site.await_request("/first");
    watch(&firn, &format!("{url} --webhook {first}"));
    assert_eq!((events(&firn), bodies(&firn, "/first").len()), (vec!["changed".to_owned()], 1));
}

#[test]
fn a_watch_is_refused_if_its_desktop_notification_could_not_be_shown() {
    let mut firn = Firn::new();
    let (url, empty) = (firn.site.page("/lamp", "<h1>Lamp</h1>"), firn.folder().join("no-programs"));
    firn.set_env("PATH", empty);
    assert_has(&firn.refuses(&format!("watch {url} --desktop"), "UNSUPPORTED"), "which is not on PATH");
    assert_eq!(firn.ok("automation list"), "no automations");
}

#[test]
fn a_lost_login_or_element_is_a_failure_that_is_told_once_and_no_change() {
    let firn = Firn::new();
    let login = firn.site.page("/login", "<h1>Welcome</h1><input type=password>");
    let url = firn.site.serve("/account", Response::html(302, "").with("Location", &login));
    assert_has(&firn.refuses(&format!("watch {url} --hook true"), "AUTH_FAILED"), "nothing is watched");
    firn.site.page("/account", "<h1>Balance 5</h1>");
    watch(&firn, &format!("{url} css=h1"));

    firn.site.serve("/account", Response::html(302, "").with("Location", &login));
    firn.refuses("automation run w", "AUTH_FAILED");
    firn.site.page("/account", "<h1>Hello, stranger</h1><a href=/login>Sign in</a>");
    firn.refuses("automation run w", "AUTH_FAILED");
    firn.site.page("/account", "<h1>Balance 5</h1>");
    firn.ok("automation run w");
    assert_eq!(events(&firn), ["failing", "recovered"]);
    assert_has(delivered(&firn)[0]["text"].as_str().unwrap(), "it seems logged out");
    firn.site.page("/account", "<p>Gone</p>");
    firn.refuses(&format!("watch {url} css=h1 --hook true --timeout 100ms"), "ELEMENT_NOT_FOUND");
}

#[test]
fn ignored_parts_and_a_number_on_one_side_of_its_threshold_are_no_news() {
    let firn = Firn::new();
    let show = |price: &str, noise: u32| {
        firn.site.page(
            "/lamp",
            &format!("<html lang=de><p>Preis {price} € um 10:{noise}</p><aside>Ad {noise}</aside>"),
        )
    };
    let said = watch(
        &firn,
        &format!(r"{} --ignore css=aside --ignore '\d+:\d+' --below 1000", show("1.299,00", 11)),
    );
    assert_has(&said, "taken as 1299");
    for (price, noise) in [("1.100", 12), ("999,50", 13), ("900", 14), ("1.000", 15)] {
        show(price, noise);
        firn.ok("automation run w");
    }
    let titles = Vec::from_iter(
        delivered(&firn)
            .iter()
            .map(|message| message["title"].as_str().unwrap().split_once(" is ").unwrap().1.to_owned()),
    );
    assert_eq!(titles, ["below 1000: 999.5", "no longer below 1000: 1000"]);
}

#[cfg(unix)] // Its hook and its notifier are written for sh.
#[test]
fn rows_and_a_flow_s_outputs_are_watched_and_every_channel_gets_text() {
    let mut firn = Firn::new();
    let show = |second: &str, seen: u32| {
        firn.site.page("/stock", &format!("<table><tr><th>Item<th>Seen<tr><td>Lamp<td>{seen}<tr><td id=second>{second}<td>{seen}</table>"))
    };
    let (url, slack, ntfy) = (show("Rug", 1), firn.site.page("/slack", ""), firn.site.page("/ntfy", ""));
    let (notifier, shown) = if system::IS_LINUX {
        ("bin/notify-send", "+ Item: &lt;!channel&gt;")
    } else {
        ("bin/osascript", "+ Item: <!channel>")
    };
    let programs = firn.write("bin/.made", "").parent().unwrap().to_owned();
    write_script(
        &firn.folder().join(notifier),
        &format!("printf '%s\\n' \"$@\" > {}/shown", firn.folder().display()),
    );
    firn.put_on_path(&programs);
    firn.ok(&format!("batch 'open {url}' 'text css=#second'"));
    firn.ok("keep second --as flow");
    watch(
        &firn,
        &format!(
            r#"{url} --extract --ignore Seen --slack {slack} --ntfy {ntfy} --desktop --hook 'printf %s "$FIRN_DIFFERENCE" > hooked'"#
        ),
    );
    firn.ok(&format!("watch --flow second --id f --webhook {}", firn.site.url("/hook")));

    let table = "<table><tr><th>Item<th>Seen<tr><td>Lamp<td>2<tr><td id=second>&lt;!channel> $(touch ran)<td>2</table>";
    firn.site.page("/stock", table);
    firn.ok("automation run w");
    let difference = "- Item: Rug\n+ Item: <!channel> $(touch ran)";
    assert_eq!(delivered(&firn)[0]["difference"], difference);
    assert_eq!([bodies(&firn, "/ntfy").concat(), firn.read("hooked")], [difference; 2]);
    assert_has(&firn.site.await_request("/ntfy").query["title"], "has changed");
    assert_has(&bodies(&firn, "/slack").concat(), "+ Item: &lt;!channel&gt;");
    assert_has(&firn.read("shown"), shown);
    firn.ok("automation run f");
    assert_eq!(delivered(&firn)[1]["difference"], "- second: Rug\n+ second: <!channel> $(touch ran)");

    firn.ok("automation export w --output w.toml");
    firn.ok("automation import w.toml");
    firn.ok("automation run w");
    assert_eq!((delivered(&firn).len(), firn.folder().join("ran").exists()), (2, false));
}

#[test]
fn a_monitor_tells_once_that_it_fails_and_once_that_it_works_again() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("up", "test ! -e down")]}));
    firn.ok(&format!("automation publish . --id m --webhook {}", firn.site.page("/hook", "")));
    firn.ok("automation run m");
    let down = firn.write("down", "");
    (0..2).for_each(|_| drop(firn.refuses("automation run m", "TEST_FAILED")));
    std::fs::remove_file(down).unwrap();
    (0..2).for_each(|_| drop(firn.ok("automation run m")));
    assert_eq!(events(&firn), ["failing", "recovered"]);
    assert_has(delivered(&firn)[0]["error"]["message"].as_str().unwrap(), "\"up\"");
}

#[cfg(unix)] // Its hooks are written for sh.
#[test]
fn hooks_get_the_error_and_the_result_and_a_task_s_state_outlasts_its_versions() {
    let firn = Firn::new();
    let body = "tally = flow.state_dir / 'tally'\ntally.open('a').write('x')\nassert not inputs, 'no inputs, please'\nreturn {'runs': len(tally.read_text())}";
    write_task(&firn, "count", body);
    let trail = firn.write("trail", "").display().to_string();
    write_manifest(
        &firn,
        "count",
        &format!(
            "[hooks]\nafter_success = 'echo \"$FIRN_RESULT\" $(ls \"$FIRN_STATE_DIR\") >> {trail}'\nafter_failure = 'echo \"$FIRN_ERROR_CODE $FIRN_ERROR\" >> {trail}'"
        ),
    );
    for _ in 0..2 {
        firn.ok(&format!("automation publish count --webhook {}", firn.site.page("/hook", "")));
        firn.ok("automation run count");
    }
    firn.refuses("automation run count --set a=b", "TASK_FAILED");
    assert!(delivered(&firn).is_empty(), "a run with other inputs says nothing of the task");
    let trail = firn.read("trail");
    assert!(
        trail.starts_with("{\"runs\":1} tally\n{\"runs\":2} tally\nTASK_FAILED ")
            && trail.contains("no inputs, please"),
        "{trail}"
    );
    firn.ok("automation remove count");
    assert!(!firn.home.join("automations/count").exists());
}
