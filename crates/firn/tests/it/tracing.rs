//! Traces of actions, opened in Playwright's own viewer.

use std::io::Read;

use crate::support::{Firn, Response, assert_has, assert_lacks, repository};

#[test]
fn a_trace_opens_in_the_viewer_and_holds_no_credential() {
    let firn = Firn::new();
    firn.site.serve("/style.css", Response::new(200, "text/css", "h1 { color: rgb(1, 2, 3) }"));
    firn.site.page("/frame", "<p>In the frame");
    firn.show(
        "<link rel=stylesheet href=/style.css><h1>Sign in</h1><input type=password aria-label=Password><iframe src={{AWAY}}/frame></iframe>
        <button onclick=\"const {value} = document.querySelector('input'); console.warn('sending');
          fetch('/session?token=' + value, {method: 'POST', body: JSON.stringify({password: value})}); this.after('Sent')\">Send</button>",
    );
    firn.refuses("trace-stop", "RECORDING_STATE");
    firn.ok("trace-start");
    firn.ok("batch 'fill label=Password planted' 'click text=Send'");
    firn.ok("trace-chunk 'Second {part}'");
    firn.refuses("click text=Nothing --timeout 100ms", "ELEMENT_NOT_FOUND");
    firn.ok("network-wait --url-contains session --reveal");
    firn.write("taken.zip", "mine");
    firn.refuses("trace-stop taken.zip", "FILE_EXISTS");
    assert_has(&firn.ok("trace-stop run"), "run.zip (4 commands");

    let bytes = std::fs::read(firn.folder().join("run.zip")).unwrap();
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(&bytes)).unwrap();
    for index in 0..archive.len() {
        let mut content = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut content).unwrap();
        assert_lacks(&String::from_utf8_lossy(&content), "planted");
    }

    let url = firn.site.serve("/run.zip", Response::new(200, "application/zip", bytes));
    let viewer = firn.site.route("/viewer/", |request| {
        let media_type = match request.path.rsplit('.').next().unwrap() {
            "js" => "text/javascript",
            "css" => "text/css",
            _ => "text/html",
        };
        let file = std::fs::read(
            repository()
                .join("node_modules/playwright-core/lib/vite/traceViewer")
                .join(&request.path["/viewer/".len()..]),
        );
        file.map_or(Response::html(404, ""), |body| Response::new(200, media_type, body))
    });
    firn.ok(&format!("open {viewer}index.html?trace={url}"));
    let text_of = |selector: &str, part: &str| {
        firn.until(
            &format!(
                "eval \"[...document.querySelectorAll('{selector}')].map((one) => one.innerText).join()\""
            ),
            part,
        )
    };
    let titles = text_of(".action-title", "click text=Send");
    assert!(titles.contains("fill label=Password") && titles.contains("Second {part}"), "{titles}");
    firn.until("eval \"document.querySelectorAll('.film-strip-frame').length > 0\"", "true");
    firn.ok("click 'text=click text=Send' --timeout 60s");
    firn.until(
        "eval \"const page = document.querySelector('iframe.snapshot-visible').contentWindow, title = page.document.querySelector('h1');
        title && page.getComputedStyle(title).color + page.frames[0]?.document.body?.innerText\"",
        "rgb(1, 2, 3)In the frame",
    );
    for (tab, selector, part) in [
        ("Console", ".console-line", "sending"),
        ("Network", ".grid-view", "session"),
        ("Errors", ".error-message", "ELEMENT_NOT_FOUND"),
    ] {
        firn.ok(&format!("click text={tab} --timeout 60s"));
        text_of(selector, part);
    }
}
