//! Performance traces and heap snapshots.

use std::time::Duration;

use serde_json::Value;

use crate::support::{Firn, Response, assert_has, assert_lacks, run_peer};

/// Noise, since an image with little in it is never the LCP.
fn photo() -> Vec<u8> {
    let (mut bytes, mut seed) = (Vec::new(), 1u32);
    let noise = (0..300 * 200).map(|_| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 24) as u8
    });
    png::Encoder::new(&mut bytes, 300, 200)
        .write_header()
        .unwrap()
        .write_image_data(&noise.collect::<Vec<_>>())
        .unwrap();
    bytes
}

/// A script that blocks rendering, a slow main image, and a banner that pushes the page down once that is shown.
fn slow_page(firn: &Firn) -> String {
    let slowly = |path, millis, response: Response| {
        firn.site.route(path, move |_| {
            std::thread::sleep(Duration::from_millis(millis));
            response.clone()
        })
    };
    slowly(
        "/blocking.js",
        600,
        Response::new(200, "text/javascript", "for (const start = Date.now(); Date.now() - start < 120;);"),
    );
    slowly("/hero.png", 1500, Response::new(200, "image/png", photo()));
    firn.site.page(
        "/slow",
        "<script src=/blocking.js?token=planted></script><div id=slot></div><main id=content style=display:flow-root><h1>Shop</h1>
        <img id=hero src=/hero.png width=600 height=400></main><script>
        new PerformanceObserver((list) => list.getEntries().some(({id}) => id === 'hero') && (slot.style.height = '250px'))
          .observe({type: 'largest-contentful-paint', buffered: true})</script>",
    )
}

#[test]
fn the_planted_faults_are_each_named() {
    let firn = Firn::with_packs();
    firn.ok(&format!("open {}", slow_page(&firn)));
    let report = firn.ok("perf load.json");
    let line = |start: &str| {
        report
            .lines()
            .find(|line| line.trim().starts_with(start))
            .unwrap_or_else(|| panic!("no {start} in {report}"))
    };
    assert_has(line("LCP "), "/hero.png");
    assert_has(line("RenderBlocking"), "/blocking.js");
    assert_has(&report, "\"MAIN id='content'\" moved 250px down");
    assert_has(&firn.data("perf-report")["sets"][0]["long_tasks"].to_string(), "/blocking.js");
    assert_lacks(&(report.clone() + &firn.read("load.json")), "planted");
    assert!(serde_json::from_str::<Value>(&firn.read("load.json")).unwrap()["traceEvents"].is_array());

    let refusal = firn.refuses("perf-insight Speed", "INVALID_INPUT");
    let names: Vec<_> = refusal.split("use one of ").nth(1).unwrap().split(", ").collect();
    assert_eq!(names.len(), 19);
    for name in ["LCPBreakdown", "CLSCulprits", "SlowCSSSelector"] {
        assert!(firn.ok(&format!("perf-insight {name}")).starts_with(&format!("{name}: ")));
    }
    firn.write("other.json", "{}");
    assert_has(&firn.refuses("perf-report other.json", "FILE_UNUSABLE"), "not a trace");
    assert_eq!(firn.ok("tabs").lines().count(), 1);
}

#[test]
fn lcp_and_cls_equal_those_of_chrome_devtools_mcp_on_its_trace() {
    let firn = Firn::with_packs();
    let path = firn.folder().join("theirs.json");
    let theirs: Value = serde_json::from_str(&run_peer(
        &firn,
        "devtools-trace.js",
        &[&slow_page(&firn), path.to_str().unwrap()],
    ))
    .unwrap();
    let ours = firn.data("perf-report theirs.json")["sets"][0].take();
    for (name, rounding) in [("lcp_ms", 0.5), ("cls", 0.005)] {
        let (ours, theirs) = (ours[name].as_f64().unwrap(), theirs[name].as_f64().unwrap());
        assert!(theirs > 0.0 && (ours - theirs).abs() <= rounding, "{name}: {ours} and {theirs}");
    }
}

#[test]
fn a_slow_click_is_the_inp_even_if_it_draws_nothing() {
    let firn = Firn::with_packs();
    firn.show("<p onclick='for (const start = Date.now(); Date.now() - start < 300;);'>Go</p>");
    firn.refuses("perf-stop", "RECORDING_STATE");
    for _ in 0..2 {
        firn.ok("perf-start");
        firn.ok("click text=Go");
        let set = firn.data("perf-stop")["sets"][0].take();
        assert!(set["inp_ms"].as_f64() >= Some(295.0) && set["lcp_ms"].is_null(), "{set}");
    }
}

#[test]
fn a_heap_snapshot_holds_the_objects_of_the_page() {
    let firn = Firn::showing("<script>class LeakedLamp {}; kept = new LeakedLamp()</script>");
    firn.ok("heap-snapshot page.heapsnapshot");
    let heap: Value = serde_json::from_str(&firn.read("page.heapsnapshot")).unwrap();
    assert!(heap["strings"].as_array().unwrap().contains(&"LeakedLamp".into()));
}
