//! Screenshots of parts, baselines, PDFs and videos.

use serde_json::json;

use crate::support::{Firn, Response, assert_has, assert_lacks, reference, system};

/// The size, and the colours of its pixels row by row.
fn pixels(firn: &Firn, name: &str) -> ((u32, u32), Vec<[u8; 3]>) {
    let file = std::io::Cursor::new(std::fs::read(firn.folder().join(name)).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let step = reader.next_frame(&mut samples).unwrap().color_type.samples();
    (reader.info().size(), samples.chunks(step).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect())
}

#[test]
fn an_element_is_cut_out_wherever_it_is() {
    let firn = Firn::new();
    firn.site.page(
        "/frame",
        "<div style=height:500px></div><div id=framed style='width:30px;height:20px;background:#0f0'></div>",
    );
    firn.show(
        "<div style=height:2000px></div><iframe src={{AWAY}}/frame style='padding:7px;border:3px solid'></iframe>
        <div id=tall style='width:40px;height:1500px;background:#00f'></div><p id=gone hidden>Gone",
    );
    for (id, size, colour) in [("framed", (30, 20), [0, 255, 0]), ("tall", (40, 1500), [0, 0, 255])] {
        firn.ok(&format!("screenshot {id}.png --element css=#{id}"));
        let (found, colours) = pixels(&firn, &format!("{id}.png"));
        assert!(found == size && colours.iter().all(|other| *other == colour), "{id} is {found:?}");
    }
    firn.refuses("screenshot --element css=#gone --timeout 200ms", "TARGET_HIDDEN");
}

#[test]
fn a_baseline_does_not_depend_on_the_scroll_or_pass_for_a_hidden_part() {
    let firn = Firn::showing(
        "<header style='position:fixed;inset:0 0 auto;height:60px;background:#000'></header><div style=height:1500px></div>
        <p id=small>Small</p><div id=tall style=height:1000px>Tall</div>
        <div style='height:100px;overflow:auto'><div id=cut style=height:300px></div></div>",
    );
    for (name, flags) in
        [("page", "--full-page"), ("small", "--element css=#small"), ("tall", "--element css=#tall")]
    {
        firn.eval("scrollTo(0, 0)");
        firn.ok(&format!("baseline save {name}.png {flags} --timeout 60s"));
        firn.eval("scrollTo(0, 1490)");
        firn.ok(&format!("baseline compare {name}.png {flags} --timeout 60s"));
        assert_eq!(firn.eval("scrollY"), 1490);
    }
    firn.eval("tall.textContent = 'Changed'");
    firn.refuses("baseline compare tall.png --element css=#tall --timeout 60s", "BASELINE_DIFFERS");
    assert_has(
        &firn.refuses("baseline save cut.png --element css=#cut", "UNSUPPORTED"),
        "x100 of the element's",
    );
    assert_has(&firn.run("screenshot --element css=#cut").err, "x100 of the element's");
}

#[test]
fn refs_and_masks_are_drawn_and_leave_no_trace() {
    let firn = Firn::new();
    let html = "<!doctype html><button>Save</button><p>1<p>2<dialog open><a href=#>Near</a></dialog><button hidden>Gone</button>";
    firn.ok(&format!(
        "open {}",
        firn.site.serve(
            "/strict",
            Response::html(200, html).with("Content-Security-Policy", "default-src 'none'")
        )
    ));
    let before = firn.ok("html");
    let reply = firn.ok("screenshot marked.png --annotate --mask css=p");
    assert_lacks(&reply, "Gone");
    let (_, colours) = pixels(&firn, "marked.png");
    assert!(colours.contains(&[0xdd, 0, 0]));
    assert!(colours.iter().filter(|colour| **colour == [255, 0, 255]).count() > 2 * 1264 * 15);
    assert_eq!(firn.ok("html"), before);
    assert_has(&firn.ok(&format!("click {}", reference(&reply, "Save"))), "clicked button \"Save\"");
    firn.refuses("screenshot --mask css=.none", "ELEMENT_NOT_FOUND");
}

#[test]
fn twenty_pictures_of_a_restless_page_are_the_same() {
    let firn = Firn::new();
    let font = std::fs::read_dir(
        crate::support::repository().join("node_modules/playwright-core/lib/vite/traceViewer"),
    )
    .unwrap()
    .flatten();
    let font = std::fs::read(
        font.map(|file| file.path()).find(|path| path.extension().is_some_and(|one| one == "ttf")).unwrap(),
    )
    .unwrap();
    firn.site.serve("/font", Response::new(200, "font/ttf", font));
    firn.site.page(
        "/frame",
        "<style>@keyframes go { to { margin: 50px } }</style><p style='animation: go 1s infinite'>Framed",
    );
    firn.show(
        "<style>@font-face { font-family: late; src: url(/font); font-display: swap } @keyframes spin { to { rotate: 1turn } }
        b { display: inline-block; animation: spin 1s infinite } i { display: inline-block; animation: spin 1000s }</style>
        <input autofocus><b>Endless</b><i>Slow</i><h1 id=icons>&#xea60;&#xea61;</h1><iframe src={{AWAY}}/frame></iframe>",
    );
    firn.ok("route /font --delay 1s");
    firn.eval("icons.style.fontFamily = 'late'");
    firn.ok("baseline save page.png --timeout 60s");
    assert_eq!(firn.eval("[...document.fonts][0].status"), "loaded");
    let saved = pixels(&firn, "page.png");
    for _ in 0..20 {
        firn.ok("screenshot now.png --overwrite");
        assert!(pixels(&firn, "now.png") == saved);
    }
    assert_eq!(firn.ok("baseline compare page.png --threshold 0 --timeout 60s"), "matches the baseline");
    assert_eq!(firn.eval("document.getAnimations().map((one) => one.playState)"), json!(["running"]));
}

#[test]
fn a_difference_fails_unless_it_is_allowed_or_masked() {
    let firn = Firn::showing(
        "<body style=margin:0><div id=box style='margin:20px;width:100px;height:10px;background:#000'></div>",
    );
    firn.ok("baseline save page.png");
    firn.refuses("baseline save page.png", "FILE_EXISTS");
    firn.eval("box.style.background = '#555'");
    assert_has(
        &firn.refuses("baseline compare page.png --diff diff.png", "BASELINE_DIFFERS"),
        "1000 pixels (ratio 0.001085) within 100x10 at 20,20",
    );
    assert_eq!(pixels(&firn, "diff.png").1.iter().filter(|colour| **colour == [255, 0, 0]).count(), 1000);
    firn.refuses("baseline compare page.png --max-diff-ratio 0.001", "BASELINE_DIFFERS");
    for flags in ["--max-diff-ratio 0.002", "--threshold 0.5", "--mask css=#box"] {
        firn.ok(&format!("baseline compare page.png {flags}"));
    }
    assert_has(
        &firn.ok("baseline compare page.png --threshold 0.5"),
        "1000 pixels changed within the threshold",
    );
    firn.ok("resize 1280 721");
    assert_has(&firn.refuses("baseline compare page.png --max-diff-ratio 1", "BASELINE_DIFFERS"), "1280x721");

    let (folder, saved) = (firn.folder(), std::fs::read(firn.folder().join("page.png")).unwrap());
    system::link("page.png", folder.join("soft.png"));
    system::link("new.png", folder.join("dangling.png"));
    system::link(".", folder.join("here"));
    std::fs::hard_link(folder.join("page.png"), folder.join("hard.png")).unwrap();
    for flags in [
        "--diff soft.png",
        "--current hard.png",
        "--diff new.png --current dangling.png",
        "--diff new.png --current here/new.png",
    ] {
        assert_has(
            &firn.refuses(&format!("baseline compare page.png --overwrite {flags}"), "INVALID_INPUT"),
            "one file",
        );
    }
    assert_eq!(std::fs::read(folder.join("page.png")).unwrap(), saved);
    firn.write("text.png", "no picture");
    firn.refuses("baseline compare text.png", "FILE_UNUSABLE");
    assert_has(&firn.refuses("baseline compare none.png", "FILE_NOT_FOUND"), "baseline save");
}

#[test]
fn a_pdf_has_its_pages_and_a_video_plays() {
    let firn = Firn::showing("<body style=background:#00f><p style=break-after:page>One<p>Two");
    firn.ok("pdf page.pdf --paper a4");
    let pdf = String::from_utf8_lossy(&std::fs::read(firn.folder().join("page.pdf")).unwrap()).into_owned();
    assert!(pdf.starts_with("%PDF") && pdf.contains("/Count 2"));

    firn.refuses("video-stop", "RECORDING_STATE");
    firn.ok("video-start --width 640 --height 360");
    firn.refuses("video-start", "RECORDING_STATE");
    firn.eval(
        "for (let n = 0; n < 60; n++) await new Promise(requestAnimationFrame), document.body.append(n)",
    );
    firn.refuses("video-stop film.webm", "INVALID_INPUT");
    firn.ok("video-stop film.mp4");
    firn.site.serve(
        "/film",
        Response::new(200, "video/mp4", std::fs::read(firn.folder().join("film.mp4")).unwrap()),
    );
    firn.show("<video src=/film muted></video>");
    let seen = firn.eval(
        "const video = document.querySelector('video'), pen = new OffscreenCanvas(9, 9).getContext('2d');
        await new Promise((ended) => { video.onended = ended; video.play() }); pen.drawImage(video, 0, 0, 9, 9);
        [video.videoWidth, ...pen.getImageData(4, 6, 1, 1).data.map((level) => level > 200)]",
    );
    assert_eq!(seen, json!([640, 0, 0, 1, 1]));
    firn.ok("video-start");
    assert!(std::path::Path::new(firn.data("close-tab")["video_path"].as_str().unwrap()).is_file());
}
