//! Pages that are far too large or say far too much.

use crate::support::{Firn, Response, assert_has, assert_lacks, reference, system};

const MEGABYTE: u64 = 1 << 20;

/// Only Linux tells how much of its memory a process has allocated itself.
#[track_caller]
fn assert_daemon_below(firn: &Firn, limit: u64) {
    if !system::IS_LINUX {
        return;
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", firn.daemon_pid())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    let bytes = line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024;
    assert!(bytes < limit, "{bytes}");
}

#[test]
fn a_hundred_thousand_elements_give_bounded_output_that_counts_the_rest() {
    let rows: String =
        (0..25_000).map(|row| format!("<li><b>Row</b> <i>{row}</i> <a href=#{row}>Open {row}</a>")).collect();
    let firn = Firn::new();
    firn.ok(&format!("open {} --timeout 120s", firn.site.page("/page", &format!("<ul>{rows}</ul>"))));
    firn.ok("eval \"document.readyState === 'complete' || new Promise((resolve) => (onload = resolve))\" --timeout 120s");
    let snapshot = firn.ok("snapshot --timeout 120s");
    assert!(snapshot.len() < 12_000, "{} bytes", snapshot.len());
    let lines_in = |line: &str| {
        line.split_once("[lines=").map_or(1, |(_, count)| count.trim_end_matches(']').parse().unwrap())
    };
    assert_eq!(snapshot.lines().map(lines_in).sum::<usize>(), 3 * 25_000);
    assert_has(&firn.ok("find Open --timeout 120s"), "more of 25000");
    let text = firn.ok("text --timeout 120s");
    assert!(text.len() < 101_000);
    assert_has(&text, "more bytes: add --all");
    let last = reference(&firn.ok("find 'Open 24999' --timeout 120s"), "Open 24999");
    assert_has(&firn.ok(&format!("click {last} --timeout 120s")), "#24999");
    assert_daemon_below(&firn, 150 * MEGABYTE);
}

#[test]
fn refs_follow_an_action_that_changes_six_thousand_alike_rows() {
    let row = |row| {
        format!(
            "<tr><td><label>Order {row} <input type=checkbox></label><td>Number {row}<td><b>Paid</b><td><button>Refund</button>"
        )
    };
    let rows: String = (0..6000).map(row).collect();
    let page = format!(
        "<button onclick=\"for (const b of document.querySelectorAll('b')) b.textContent = 'Sent'\">Send</button>
        <table onclick=\"document.title = event.target.closest('tr').rowIndex\">{rows}</table>"
    );
    let firn = Firn::new();
    firn.ok(&format!("open {} --timeout 120s", firn.site.page("/page", &page)));
    let snapshot = firn.ok("snapshot --all --timeout 120s");
    let last = reference(snapshot.split_once("checkbox \"Order 5999\"").unwrap().1, "button");
    let reply = firn.ok(&format!("click {} --timeout 120s", reference(&snapshot, "Send")));
    assert_has(&reply, "~ cell \"Number 0 | Sent\"");
    assert_lacks(&reply, "Refund");
    firn.ok(&format!("click {last} --timeout 120s"));
    assert_eq!(firn.eval("document.title"), "5999");
}

#[test]
fn fifty_thousand_errors_are_counted_in_the_reply() {
    let firn = Firn::showing(
        "<button onclick='for (let line = 0; line < 50000; line++) console.error(line, `x`.repeat(1000))'>Log</button>",
    );
    let reply = firn.ok("click text=Log --timeout 120s");
    assert!(reply.len() < 2_000, "{reply}");
    assert_has(&reply, "… 49997 more console errors");
    assert_daemon_below(&firn, 20 * MEGABYTE);
}

#[test]
fn five_thousand_failed_requests_are_counted_in_the_reply() {
    let firn = Firn::showing(
        "<button onclick='window.all = Promise.allSettled(Array.from({length: 5000}, (_, n) => fetch(`/missing/${n}`)))'>Ask</button>",
    );
    let changes = firn.data("click text=Ask --timeout 120s")["changes"].take();
    assert!(changes.to_string().len() < 2_000, "{changes}");
    let counted = |list: &str| {
        let lines = changes[list].as_array().into_iter().flatten().map(|line| line.as_str().unwrap());
        lines
            .map(|line| {
                line.strip_prefix("… ").map_or(1, |rest| rest.trim_end_matches(" more").parse().unwrap())
            })
            .sum::<u64>()
    };
    assert_eq!(counted("failed_requests") + counted("pending_requests"), 5000, "{changes}");
    firn.ok("eval all.then(()=>0) --timeout 120s");
    assert_daemon_below(&firn, 20 * MEGABYTE);
}

#[test]
fn a_flood_of_lines_and_requests_keeps_the_daemon_small_and_the_errors_known() {
    let firn = Firn::showing("<script>console.error('the first fault'); fetch('/missing')</script>");
    firn.site.serve(
        "/item",
        Response::new(200, "text/plain", "x".repeat(10_000)).with("X-Padding", &"x".repeat(2000)),
    );
    firn.ok("eval \"for (let n = 0; n < 50000; n++) console.log(n, 'x'.repeat(1000), {n})\" --timeout 180s");
    firn.ok("eval \"for (let n = 0; n < 100; n++) await Promise.all(Array.from({length: 50}, (_, m) => fetch('/item/' + n + '/' + m).then((r) => r.text()))); 0\" --timeout 180s");
    for (listing, least) in [("console", 50_001), ("network --include-static", 5002)] {
        let data = firn.data(&format!("{listing} --all"));
        assert!(data["total"].as_u64().unwrap() + data["dropped"].as_u64().unwrap() >= least, "{listing}");
        let text = firn.ok(listing);
        assert!(
            text.len() < 20_000 && text.contains(&format!("{} older ones were dropped", data["dropped"])),
            "{text}"
        );
    }
    let problems = firn.ok("diagnostics");
    assert!(problems.contains("the first fault") && problems.contains("404 GET"), "{problems}");
    assert_has(&firn.refuses("console m5", "RECORD_NOT_FOUND"), "dropped");
    assert_daemon_below(&firn, 30 * MEGABYTE);
}

#[test]
fn a_seventy_megabyte_result_is_cut_or_whole_as_asked() {
    let firn = Firn::showing("<p>Hi");
    let cut = firn.ok("eval \"'x'.repeat(7e7)\" --timeout 120s");
    assert!(cut.ends_with("… 69900002 more bytes: add --all"), "{}", &cut[100_000..]);
    assert_eq!(firn.ok("eval \"'x'.repeat(7e7)\" --all --timeout 120s").len(), 70_000_002);
    assert_eq!(firn.ok("text"), "Hi");
}

#[test]
fn a_tall_page_is_saved_whole_with_a_small_preview() {
    let bands =
        "<div style='height:19990px;background:#00f'></div><div style='height:10px;background:#f00'></div>";
    let firn = Firn::showing(&format!("<body style=margin:0>{bands}"));
    let picture = firn.data("screenshot tall.png --full-page --timeout 120s");
    let file = std::io::BufReader::new(std::fs::File::open(firn.folder().join("tall.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut firsts = Vec::new();
    while let Some(row) = reader.next_row().unwrap() {
        firsts.push(row.data()[..3].to_vec());
    }
    assert!(firsts == [vec![vec![0, 0, 255]; 19_990], vec![vec![255, 0, 0]; 10]].concat());

    let preview = std::fs::read(picture["preview"].as_str().unwrap()).unwrap();
    assert!(preview.len() <= 1_000_000);
    firn.site.serve("/preview", Response::new(200, "image/jpeg", preview));
    firn.show("<img src=/preview>");
    assert!((1900..=2000).contains(&firn.eval("document.images[0].naturalHeight").as_u64().unwrap()));
}

#[test]
fn the_deepest_nesting_that_markup_can_have_is_read() {
    let firn = Firn::showing(&("<div role=group aria-label=Level>".repeat(5000) + "<button>Deep</button>"));
    assert_has(&firn.ok("find Deep"), "button \"Deep\"");
    assert!(firn.ok("snapshot").len() < 12_000);
    assert_has(&firn.ok(&format!("read {}", firn.site.url("/page"))), "Deep");
    assert_has(&firn.ok("click text=Deep"), "clicked");
    firn.show("<body><script>let node = document.body; for (let n = 0; n < 1500; n++) node = node.appendChild(document.createElement('div'))</script>");
    assert_has(&firn.refuses("snapshot", "UNSUPPORTED"), "deeper than 512");
}
