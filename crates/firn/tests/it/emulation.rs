//! Devices, places, networks and permissions.

use serde_json::json;

use crate::routing::{assert_everywhere, page_with_workers};
use crate::support::{Firn, assert_has, system};

#[test]
fn place_and_identity_hold_in_frames_and_workers() {
    let firn = Firn::new();
    firn.site.route("/who", |request| {
        crate::support::Response::html(
            200,
            &format!("{} {}", request.header("user-agent"), &request.header("accept-language")[..5]),
        )
    });
    firn.ok("emulate --locale nb-NO --timezone Asia/Tokyo --user-agent Tester/1");
    page_with_workers(&firn);
    assert_everywhere(&firn, "`${new Date(0).getHours()} ${(1.5).toLocaleString()}`", "9 1,5");
    assert_everywhere(&firn, "fetch('/who').then((response) => response.text())", "Tester/1 nb-NO");
    assert_has(&firn.refuses("emulate --timezone Mars/Olympus --locale de", "INVALID_INPUT"), "time zone");
    assert_eq!(firn.ok("emulate"), "emulating locale=nb-NO timezone=Asia/Tokyo user-agent=\"Tester/1\"");
    assert_everywhere(&firn, "`${new Date(0).getHours()}`", "9");
    firn.ok(&format!("--agent other open {}", firn.site.url("/who")));
    assert_has(&firn.ok("--agent other text"), "Chrome/");
}

#[test]
fn a_device_has_its_screen_and_takes_taps() {
    let firn = Firn::showing(
        "<meta name=viewport content=width=device-width><script>seen = []</script>
        <button ontouchstart=\"seen.push('touch')\" onclick=\"seen.push(event.pointerType); this.after('Done')\">Go</button>",
    );
    firn.refuses("tap text=Go", "UNSUPPORTED");
    assert_eq!(firn.eval("matchMedia('(prefers-reduced-motion)').matches"), false);
    firn.ok("emulate --device 'Pixel 7' --color-scheme dark --reduced-motion reduce");
    firn.ok("reload");
    let facts = "[innerWidth, screen.height, devicePixelRatio, navigator.userAgentData.mobile,
        matchMedia('(pointer: coarse) and (prefers-color-scheme: dark) and (prefers-reduced-motion)').matches]";
    assert_eq!(firn.eval(facts), json!([412, 915, 2.625, true, true]));
    assert_eq!(firn.ok("tap text=Go"), "tapped button \"Go\"\n+ text \"Done\"");
    assert_eq!(firn.eval("seen"), json!(["touch", "touch"]));
    assert_has(&firn.ok("screenshot"), "(1082x2402)");
    firn.ok("resize 500 400");
    assert_eq!(firn.eval("[innerWidth, devicePixelRatio]"), json!([500, 2.625]));
    firn.ok("emulate --reset --viewport tablet --orientation landscape");
    firn.ok(&format!("new-tab {}", firn.site.url("/page")));
    assert_eq!(firn.eval(facts), json!([1112, 834, 1, false, false]));
    for (flags, remedy) in [
        ("--device nokia", "iphone-15"),
        ("--cpu 0", "1 to 20"),
        ("--geolocation 91,0", "LATITUDE"),
        ("--network 5g", "slow-3g"),
    ] {
        assert_has(&firn.refuses(&format!("emulate {flags}"), "INVALID_INPUT"), remedy);
    }
}

#[test]
fn throttling_delays_requests_and_scripts() {
    let firn = Firn::showing("<p>Hi");
    firn.ok("emulate --network 3600000,1000,1000");
    firn.eval("void fetch('/late')");
    firn.site.await_request("/late");
    assert_has(&firn.refuses("network-wait --url-contains late --timeout 500ms", "TIMEOUT"), "got no answer");
    if system::IS_LINUX {
        // The browser slows a page by a thread that keeps interrupting it.
        let throttlers = || {
            let tasks = firn
                .browser_processes()
                .into_iter()
                .flat_map(|(pid, _)| std::fs::read_dir(format!("/proc/{pid}/task")))
                .flatten()
                .flatten();
            tasks
                .filter(|task| {
                    std::fs::read_to_string(task.path().join("comm"))
                        .is_ok_and(|name| name.starts_with("CPUThrottling"))
                })
                .count()
        };
        assert_eq!(throttlers(), 0);
        firn.ok("emulate --cpu 2");
        crate::support::eventually("the throttling thread", || (throttlers() > 0).then_some(()));
    }
}

#[test]
fn permissions_hold_for_their_origin_and_take_the_profile() {
    let firn = Firn::showing("<p>Hi");
    let place = "new Promise((done) => navigator.geolocation.getCurrentPosition(({coords}) => done(coords.latitude), ({code}) => done(`error ${code}`)))";
    let state = "navigator.permissions.query({name: 'geolocation'}).then(({state}) => state)";
    assert_has(&firn.ok("emulate --geolocation -33.9,18.4"), "permissions grant geolocation");
    firn.ok("permissions deny geolocation");
    assert_eq!(firn.eval(place), "error 1");
    firn.ok(&format!("permissions grant {}", firn_protocol::commands::PERMISSIONS.join(" ")));
    assert_eq!(firn.eval(place), -33.9);
    firn.ok(&format!("open {}", firn.site.away("/page")));
    assert_eq!(firn.eval(state), "prompt");
    let other = format!("--agent other open {}", firn.site.url("/page"));
    assert_has(&firn.refuses(&other, "PROFILE_BUSY"), "agent public");
    firn.ok("permissions reset");
    firn.ok(&other);
    assert_has(&firn.refuses("permissions grant camera", "PROFILE_BUSY"), "agent other");
    firn.refuses("permissions grant everything", "INVALID_INPUT");
}
