//! Snapshots, pictures, scripts, styles, and what a page is made to look like.

use std::path::Path;

use firn_core::text::inert;
use firn_core::{Error, Result, locked};
use serde_json::{Value, json};

use super::{OnPage, PAGE, UID, extensions, on_page};
use crate::session::{Turn, items, word};
use crate::tool::Access::{Acts, Changes, Reads};
use crate::tool::Kind::{Choice, Flag, List, Number, Text, Whole};
use crate::tool::{Answer, Param, Tool, optional, required};

const LARGEST_SCRIPT: u64 = 10_000_000;
const TO_FILE: Param = optional("filePath", Text, "Save it there instead.");
/// Each argument of `emulate`, firn's name for it, and how a reply calls it.
const SETTINGS: &[(&str, &str, &str)] = &[
    ("networkConditions", "network", "network conditions"),
    ("cpuThrottlingRate", "cpu", "CPU slowdown"),
    ("geolocation", "geolocation", "geolocation"),
    ("userAgent", "user_agent", "user agent"),
    ("colorScheme", "color_scheme", "color scheme"),
    ("forcedColors", "forced_colors", "forced colors"),
    ("prefersContrast", "contrast", "contrast"),
    ("prefersReducedMotion", "reduced_motion", "reduced motion"),
];

fn screenshot(page: &OnPage) -> Result<Answer> {
    let turn = page.turn;
    let format = turn.text("format").map(|format| if format == "jpeg" { "jpg" } else { format });
    let in_firn = || {
        turn.server().host.home().screenshots().join(format!(
            "{}-{}",
            std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros(),
            page.id
        ))
    };
    let mut path = turn.text("filePath").map_or_else(in_firn, Into::into);
    let has_it = |format: &str| {
        path.extension().is_some_and(|own| own == format || (own == "jpeg" && format == "jpg"))
    };
    if let Some(format) =
        format.filter(|format| !has_it(format)).or(path.extension().is_none().then_some("png"))
    {
        path.set_extension(format);
    }
    let element = turn.args.get("uid").map(|uid| page.target(uid)).transpose()?;
    let quality = turn.args["quality"].as_f64().map(|quality| quality.round() as i64);
    let saved = page.run("screenshot", json!({"path": path, "element": element, "full_page": turn.args["fullPage"], "quality": quality, "overwrite": true}))?.data;
    let what = match (element, turn.flag("fullPage")) {
        (Some(_), _) => format!("node with uid {}", turn.args["uid"]),
        (None, true) => "the full current page".into(),
        (None, false) => "the current page's viewport".into(),
    };
    let said = format!("Took a screenshot of {what}.");
    match (turn.text("filePath"), saved["preview"].as_str()) {
        (Some(_), preview) => {
            preview.inspect(|preview| _ = std::fs::remove_file(preview));
            Ok(format!("{said}\nSaved screenshot to {}.", word(&saved["path"])).into())
        }
        (None, Some(preview)) => {
            Answer::from(format!("{said} This is a smaller copy of {}.", word(&saved["path"])))
                .with_image(Path::new(preview))
        }
        (None, None) => Answer::from(said).with_image(&path).inspect(|_| _ = std::fs::remove_file(&path)),
    }
}

fn script_of(turn: &Turn) -> Result<String> {
    match (turn.text("function"), turn.text("sourcePath")) {
        (Some(code), None) => Ok(code.to_owned()),
        (None, Some(path)) => {
            firn_core::text::decode(&firn_os::files::read_bounded(&turn.file(path)?, LARGEST_SCRIPT)?)
                .ok_or_else(|| Error::invalid("the file is neither UTF-8 nor UTF-16", "save it as UTF-8"))
        }
        _ => Err(Error::invalid("it needs either function or sourcePath", "give one of them")),
    }
}

fn evaluate_in(page: &OnPage, code: &str) -> Result<String> {
    let targets = items(&page.turn.args["args"]).map(|uid| page.target(uid)).collect::<Result<Vec<_>>>()?;
    let answer = match page.turn.text("dialogAction").unwrap_or("accept") {
        action @ ("accept" | "dismiss") => json!({"action": action}),
        text => json!({"text": text}),
    };
    page.run("dialog-setup", answer)?;
    let outcome = match targets.split_first() {
        Some((first, others)) => {
            page.run("eval-on", json!({"target": first, "with": others, "code": code, "all": true}))
        }
        None => page.run("eval", json!({"code": code, "all": true})),
    };
    // It must go even if the call was cancelled, or it would answer later dialogs.
    _ = page.turn.server().host.call(
        &page.caller,
        crate::session::call("dialog-remove", json!({})),
        &Default::default(),
    );
    Ok(outcome?.text)
}

fn evaluate(turn: &Turn) -> Result<Answer> {
    let code = script_of(turn)?;
    let result = match turn.text("serviceWorkerId") {
        Some(worker) if turn.text("format") == Some("script") => extensions::evaluate(turn, worker, &code)?,
        Some(worker) => {
            extensions::evaluate(turn, worker, &format!("await ({}\n)()", code.trim().trim_end_matches(';')))?
        }
        None => on_page(turn, |page| evaluate_in(page, &code).map(Into::into))?.text,
    };
    Ok(match turn.text("filePath") {
        Some(path) => format!(
            "Script ran on page. Saved its result to {}.",
            turn.write(path, result.as_bytes())?.display()
        ),
        None => format!("Script ran on page and returned:\n```json\n{}\n```", inert(&result)),
    }
    .into())
}

/// `WIDTHxHEIGHT[xSCALE][,mobile][,touch][,landscape]`.
fn add_viewport(text: &str, settings: &mut Value) -> Result<()> {
    let mut parts = text.split(',').map(str::trim);
    let size: Vec<_> = parts.next().unwrap_or_default().splitn(3, 'x').collect();
    (settings["viewport"], settings["scale"]) =
        (size[..size.len().min(2)].join("x").into(), json!(size.get(2)));
    let example = "write it like 390x844x3,mobile,touch,landscape";
    for part in parts {
        match part {
            "mobile" | "touch" => settings["touch"] = "on".into(),
            // The sides stay as they were given.
            "landscape" => {}
            _ => return Err(Error::invalid("the viewport is malformed", example)),
        }
    }
    Ok(())
}

fn emulate(page: &OnPage) -> Result<Answer> {
    let turn = page.turn;
    let (mut settings, mut lines) = (
        json!({"reset": true, "viewport": turn.server().options.viewport}),
        vec!["Emulation configured successfully".to_owned()],
    );
    for (name, ours, title) in SETTINGS {
        let Some(value) =
            turn.args.get(name).map(word).filter(|value| !["", "auto"].contains(&value.as_str()))
        else {
            continue;
        };
        lines.push(format!("Emulating {title}: {value}"));
        settings[ours] =
            if *ours == "network" { value.to_lowercase().replace(' ', "-") } else { value }.into();
    }
    if let Some(viewport) = turn.text("viewport").filter(|text| !text.is_empty()) {
        add_viewport(viewport, &mut settings)?;
        lines.push(format!("Emulating viewport: {viewport}"));
    }
    if let Some(text) = turn.text("extraHttpHeaders") {
        let headers: serde_json::Map<_, _> = serde_json::from_str(if text.is_empty() { "{}" } else { text })
            .map_err(|_| {
                Error::invalid("extraHttpHeaders is no JSON object", r#"write it like {"X-Name": "value"}"#)
            })?;
        let headers: Vec<_> =
            headers.iter().map(|(name, value)| format!("{name}: {}", word(value))).collect();
        page.run("headers", json!({"clear": true, "headers": headers}))?;
    }
    if locked(&turn.session.pages).count() > 1 {
        lines.push("This holds for all pages of this context, and replaces what any of them had.".into());
    }
    page.run("emulate", settings).map(|_| lines.join("\n").into())
}

fn stop_screencast(page: &OnPage) -> Result<Answer> {
    let path = locked(&page.turn.session.pages).videos.remove(&page.id);
    let saved = page.run("video-stop", json!({"path": path, "overwrite": true}))?.data;
    Ok(format!("The screencast was saved to {}.", word(&saved["path"])).into())
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "take_snapshot",
        about: "List the page's elements, each with a uid. Prefer it to a screenshot.",
        params: &[PAGE, optional("verbose", Flag, "Has no effect: every snapshot is complete."), TO_FILE],
        access: Changes,
        run: |turn| {
            on_page(turn, |page| match (page.snapshot()?, turn.text("filePath")) {
                (snapshot, Some(path)) => {
                    let tree = snapshot.split_once('\n').unwrap_or_default().1;
                    Ok(format!("Saved snapshot to {}.", turn.write(path, tree.as_bytes())?.display()).into())
                }
                (snapshot, None) => Ok(snapshot.into()),
            })
        },
    },
    Tool {
        name: "take_screenshot",
        about: "Take a picture of the viewport, the whole page or an element.",
        params: &[
            PAGE,
            optional("format", Choice(&["png", "jpeg", "webp"]), "The default is png."),
            optional("quality", Number, "For jpeg and webp, from 0 to 100."),
            optional("uid", Text, "Only this element."),
            optional("fullPage", Flag, "Not with uid."),
            TO_FILE,
        ],
        access: Changes,
        run: |turn| on_page(turn, screenshot),
    },
    Tool {
        name: "evaluate_script",
        about: "Run JavaScript in the page, and get its result as JSON.",
        params: &[
            PAGE,
            optional("function", Text, "Such as () => document.title, or (el) => el.id. It may be async."),
            optional("sourcePath", Text, "A file with the code, instead of function."),
            optional("format", Choice(&["function", "script"]), "The default is function."),
            optional("args", List(&Text), "The uids of the elements that the function gets."),
            TO_FILE,
            optional("dialogAction", Text, "accept (the default), dismiss, or the answer to a prompt."),
            optional("waitForStableDom", Flag, "Has no effect: the next call waits for what it needs."),
            extensions::WORKER,
        ],
        access: Acts,
        run: evaluate,
    },
    Tool {
        name: "get_css_styles",
        about: "List the CSS rules that apply to an element, the strongest first.",
        params: &[
            PAGE,
            UID,
            optional("pageSize", Whole, "The default is 10."),
            optional("pageIdx", Whole, "From 0."),
        ],
        access: Reads,
        run: |turn| {
            on_page(turn, |page| {
                let [size, index] = [("pageSize", 10), ("pageIdx", 0)]
                    .map(|(name, default)| turn.args[name].as_u64().unwrap_or(default));
                let listed = page.run(
                    "styles",
                    json!({"target": page.target(&turn.args["uid"])?, "limit": size, "page": index + 1}),
                )?;
                Ok(page
                    .translated(&listed.text)
                    .replace(&format!("--page {}", index + 2), &format!("pageIdx {}", index + 1))
                    .into())
            })
        },
    },
    Tool {
        name: "emulate",
        about: "Set what your pages emulate. Whatever is left out is reset, except the headers.",
        params: &[
            PAGE,
            optional(
                "networkConditions",
                Choice(&["Offline", "Slow 3G", "Fast 3G", "Slow 4G", "Fast 4G"]),
                "",
            ),
            optional("cpuThrottlingRate", Number, "From 1 to 20."),
            optional("geolocation", Text, "LATITUDE,LONGITUDE"),
            optional("userAgent", Text, ""),
            optional("colorScheme", Choice(&["dark", "light", "auto"]), ""),
            optional("forcedColors", Choice(&["active", "none", "auto"]), ""),
            optional("prefersContrast", Choice(&["more", "less", "custom", "no-preference", "auto"]), ""),
            optional("prefersReducedMotion", Choice(&["reduce", "no-preference", "auto"]), ""),
            optional("viewport", Text, "Such as 390x844x3,mobile,touch,landscape."),
            optional("extraHttpHeaders", Text, "A JSON object. Empty text removes them."),
        ],
        access: Changes,
        run: |turn| on_page(turn, emulate),
    },
    Tool {
        name: "resize_page",
        about: "Set the size of the page's viewport.",
        params: &[PAGE, required("width", Whole, ""), required("height", Whole, "")],
        access: Changes,
        run: |turn| {
            on_page(turn, |page| {
                page.run("resize", json!({"width": turn.args["width"], "height": turn.args["height"]}))?;
                super::pages::listing(turn).map(Into::into)
            })
        },
    },
    Tool {
        name: "screencast_start",
        about: "Begin a video of the page.",
        params: &[PAGE, optional("filePath", Text, "An .mp4 file; the default is a new one.")],
        access: Changes,
        run: |turn| {
            on_page(turn, |page| {
                let path = turn.text("filePath").map(|path| turn.output(path)).transpose()?;
                page.run("video-start", json!({}))?;
                locked(&turn.session.pages).videos.extend(path.map(|path| (page.id, path)));
                Ok("The screencast has started. End it with screencast_stop.".into())
            })
        },
    },
    Tool {
        name: "screencast_stop",
        about: "End the video, and save it.",
        params: &[PAGE],
        access: Changes,
        run: |turn| on_page(turn, stop_screencast),
    },
];
