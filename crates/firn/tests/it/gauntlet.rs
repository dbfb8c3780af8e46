//! Hard but ordinary pages, which report what really happened to them. `../gauntlet/README.md` has the format.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Chrome, Firn, Outcome, Request, Response, Site, assert_has, assert_lacks, eventually};

const FIRST_OF_THEIR_KIND: usize = 45;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gauntlet")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_array().into_iter().flatten().map(text).collect()
}

/// Each case is served under its own name.
fn serve(site: &Site, request: &Request) -> Response {
    let (case, name) = request.path[1..].split_once('/').unwrap_or_default();
    let delay = request.query.get("delay").map_or(0, |millis| millis.parse().unwrap());
    std::thread::sleep(Duration::from_millis(delay));
    match name {
        "kit.js" => Response::new(200, "text/javascript", std::fs::read(folder().join(name)).unwrap()),
        "signal" => {
            let released = |all: &[Request]| all.iter().any(|one| one.path == format!("/{case}/release"));
            Response::html(if site.await_requests(released) { 200 } else { 204 }, "")
        }
        "" | "ping" | "report" | "release" => Response::html(204, ""),
        _ => std::fs::read_to_string(folder().join("cases").join(name)).map_or(
            Response::html(404, ""),
            |page| {
                let base = format!("/{case}");
                Response::html(
                    200,
                    &page.replace("{{HOME}}", &site.url(&base)).replace("{{AWAY}}", &site.away(&base)),
                )
            },
        ),
    }
}

/// The keys and values that a case's pages have reported, in order.
fn reports(requests: &[Request], case: &str, kind: &str) -> Vec<(String, String)> {
    let path = format!("/{case}/report");
    let mut found: Vec<_> = requests
        .iter()
        .filter(|one| one.path == path && one.query["kind"] == kind)
        .map(|one| &one.query)
        .collect();
    found.sort_by_key(|query| ["time", "sequence"].map(|field| query[field].parse::<u64>().unwrap()));
    found.into_iter().map(|query| (query["key"].clone(), query["value"].clone())).collect()
}

struct Attempt<'a> {
    firn: &'a Firn,
    name: &'a str,
    expect: &'a Value,
    snapshot: String,
    earlier_snapshot: String,
}

impl Attempt<'_> {
    fn run(&self, words: &[&str]) -> Outcome {
        let outcome = self.firn.run_words(words);
        println!("$ firn {}\n{}{}", words.join(" "), outcome.out, outcome.err);
        outcome
    }

    /// The ref that a reader would pick. The role is only a preference.
    fn reference(&self, target: &Value) -> String {
        let named = format!(" {} @", target["name"]);
        let snapshot = if target["earlier"] == true { &self.earlier_snapshot } else { &self.snapshot };
        let lines = snapshot.lines().filter_map(|line| line.trim_start().split_once(&named));
        let (with_role, others): (Vec<_>, Vec<_>) = lines.partition(|(role, _)| target["role"] == *role);
        let nth = target["nth"].as_u64().unwrap_or_default() as usize;
        let (_, rest) =
            with_role.get(nth).or(others.get(nth)).unwrap_or_else(|| panic!("no ref for {target}"));
        format!("@{}", rest.split(' ').next().unwrap())
    }

    fn look(&mut self) -> &str {
        let snapshot = self.run(&["snapshot"]).ok();
        self.earlier_snapshot = std::mem::replace(&mut self.snapshot, snapshot);
        &self.snapshot
    }

    fn await_tab(&self, page: &str) -> String {
        eventually(page, || {
            let tabs = self.run(&["tabs"]).ok();
            Some(tabs.lines().find(|line| line.contains(page))?.split(' ').next()?.to_owned())
        })
    }

    /// The command that the step comes to, unless it is only the runner's own work.
    fn prepare(&mut self, step: &Value) -> Option<Vec<String>> {
        let (action, value, site) = (text(&step["do"]), text(&step["value"]), &self.firn.site);
        let owned = |words: &[&str]| Some(words.iter().map(ToString::to_string).collect());
        match action {
            "click" | "check" | "hover" | "download" => return owned(&[action, &self.reference(step)]),
            "fill" => return owned(&[action, &self.reference(step), value]),
            "select" => {
                return owned(&[vec![action, &self.reference(step)], texts(&step["labels"])].concat());
            }
            "drag" => return owned(&[action, &self.reference(step), &self.reference(&step["onto"])]),
            "upload" => {
                self.firn.write(text(&step["file"]), text(&step["content"]));
                return owned(&[action, &self.reference(step), text(&step["file"])]);
            }
            "type" => return owned(&[action, value]),
            "press" => return owned(&[action, text(&step["key"])]),
            "dialog-accept" => {
                return owned(&["dialog", "accept", value][..if value.is_empty() { 2 } else { 3 }]);
            }
            "switch-tab" => return owned(&[action, &self.await_tab(text(&step["page"]))]),
            "snapshot" => _ = self.look(),
            "wait" => {
                eventually(text(&step["text"]), || self.look().contains(text(&step["text"])).then_some(()))
            }
            "await-report" => {
                let came = |all: &[Request]| {
                    reports(all, self.name, "state")
                        .contains(&(text(&step["key"]).to_owned(), value.to_owned()))
                };
                assert!(site.await_requests(came), "the page never reported {step}");
            }
            "signal" => {
                let release = site.url(&format!("/{}/release", self.name));
                firn_os::http::direct(crate::support::PATIENCE).get(release).call().unwrap();
                assert!(site.await_requests(|all| !reports(all, self.name, "ack").is_empty()));
            }
            other => panic!("unknown step {other}"),
        }
        None
    }

    fn play(mut self, steps: &[Value]) {
        self.run(&["open", &self.firn.site.url(&format!("/{0}/{0}.html", self.name))]).ok();
        let mut refused = false;
        for (index, step) in steps.iter().enumerate() {
            let Some(words) = self.prepare(step) else { continue };
            let may_refuse = index + 1 == steps.len() && self.expect["refusal"].is_string();
            let timeout = ["--timeout", if may_refuse { "1.5s" } else { "30s" }];
            let outcome = self.run(&words.iter().map(String::as_str).chain(timeout).collect::<Vec<_>>());
            refused = may_refuse && outcome.status != 0;
            if refused {
                let code = outcome.err.split(':').next().unwrap().to_owned();
                assert_eq!(outcome.status, 14, "a refusal is about the target");
                assert_lacks(&outcome.refused(&code), "PAGE_UNRESPONSIVE");
            } else {
                outcome.ok();
            }
        }
        assert!(refused || self.expect["refusal"] != "required", "it claimed success where it had to refuse");
        self.judge(if refused { &Value::Null } else { self.expect });
    }

    fn judge(&self, expect: &Value) {
        let facts = |requests: &[Request]| {
            let events: Vec<_> =
                reports(requests, self.name, "event").into_iter().map(|(key, _)| key).collect();
            let states = reports(requests, self.name, "state").into_iter();
            let states = states.filter(|(key, _)| expect["state"].get(key).is_some());
            json!({"events": events, "state": Value::from_iter(states)})
        };
        let wanted =
            json!({"events": texts(&expect["events"]), "state": expect.get("state").unwrap_or(&json!({}))});
        // Whatever the page has begun to report, it reports before this returns.
        let flush = || self.run(&["eval", "window.reported?.()"]);
        // The first action after a popup has closed is refused.
        let outcome = flush();
        if outcome.err.contains("closed itself") {
            flush().ok()
        } else {
            outcome.ok()
        };
        self.firn.site.await_requests(|all| facts(all) == wanted);
        assert_eq!(facts(&self.firn.site.requests()), wanted);
        texts(&expect["shows"]).iter().for_each(|part| assert_has(&self.snapshot, part));
        texts(&expect["hides"]).iter().for_each(|part| assert_lacks(&self.snapshot, part));
        if let Some(content) = expect["saved"].as_str() {
            let downloads = self.firn.data("downloads");
            let last = downloads["downloads"].as_array().unwrap().last().unwrap();
            assert_eq!(std::fs::read_to_string(text(&last["path"])).unwrap(), content);
        }
    }
}

fn cases() -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(folder().join("cases.json")).unwrap()).unwrap()
}

fn serve_cases(firn: &Firn) {
    let site = firn.site.clone();
    firn.site.route("/", move |request| serve(&site, request));
}

fn play(firn: &Firn, case: &Value) {
    let name = text(&case["name"]);
    println!("== {name}: {}", text(&case["what"]));
    let attempt = Attempt {
        firn,
        name,
        expect: &case["expect"],
        snapshot: String::new(),
        earlier_snapshot: String::new(),
    };
    attempt.play(case["steps"].as_array().unwrap());
}

/// A test for each case, by its name with underscores.
macro_rules! cases {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            let (firn, name) = (Firn::new(), stringify!($name).replace('_', "-"));
            serve_cases(&firn);
            play(&firn, cases().iter().find(|case| case["name"] == name).unwrap());
        })*

        #[test]
        fn every_case_has_a_test() {
            let names = Vec::from_iter(cases().iter().map(|case| text(&case["name"]).replace('-', "_")));
            assert_eq!(names, [$(stringify!($name)),*]);
        }
    };
}

cases! {
    frame_cross_origin frame_nested frame_covered shadow_open shadow_closed div_listener div_pointer
    identical_buttons list_rerendered list_rows_moved list_rows_recycled row_removed button_relabelled
    page_replaced overlay_stays overlay_leaves partly_covered moving_button disabled_until_fetch
    disabled_for_good sticky_header inner_scroll controlled_input masked_input contenteditable
    readonly_input input_date input_range select_by_label select_multiple checkbox_styled checkbox_vetoed
    combobox_debounced password_field unicode_text upload_hidden_input hover_menu drag_html5 download_blob
    popup_link dialog_confirm route_late_content never_idle patched_builtins hidden_text frame_transformed
    frame_same_site_nested frame_inline frame_under_header frame_without_scripts frame_reloaded page_zoomed
    smooth_scroll link_wrapped modal_click_behind modal_fill_behind modal_answered strict_csp input_types
    input_bad_date input_not_a_number input_too_long input_reverted input_drops_decimals input_keys_only
    input_emptied input_focus_stolen input_code_boxes blur_shifts_layout menu_opens_on_press
    hover_brings_cover aria_disabled fieldset_disabled pointer_events_none card_with_button label_with_link
    slots shadow_closed_nested delegated_rows hover_plain_text rows_plain_sorted rows_plain_recycled
    rows_flat_recycled rows_numbers_recycled rows_times_recycled rows_identical_rebuilt row_clock_ticks
    badge_count price_in_name price_in_group dialog_reused route_replaced question_rewritten stepper
    own_delete_recycles counter_beside_button rebuilt_constantly select_custom select_disabled_option
    check_already dialog_prompt drag_pointer drag_refused upload_label popup_scripted form_navigates
    hidden_by_style password_revealed accordion_with_headings select_redrawn_on_blur card_around_one_button
    drag_sortable_live select_custom_several hidden_text_by_position price_changes_on_blur disabled_on_blur
    rebuilt_on_press select_rebuilt_and_reverted question_replaced column_replaced link_repointed
    record_replaced_by_route price_under_a_label appointment_moved targets_without_boxes
    sticky_parts_leave_a_gap select_drawn_over_its_input field_rebuilt_on_focus icon_in_the_middle
    choices_under_one_pointer select_filtered editor_ends_in_a_picture button_in_the_middle parent_item_open
    select_beside_another_list select_keeps_a_longer_choice
}

/// Plays the cases that are each of another kind, and the later ones in which the browser does more than run our script.
/// `GAUNTLET=all` plays every case.
fn play_those_that_depend_on_the_transport(firn: &Firn) {
    serve_cases(firn);
    let lacks_downloads = firn.ok("status").contains("unsupported: downloads");
    let depends = |(index, case): &(usize, Value)| {
        *index < FIRST_OF_THEIR_KIND
            || ["frame-", "popup-", "upload-"].iter().any(|kind| text(&case["name"]).starts_with(kind))
            || std::env::var_os("GAUNTLET").is_some()
    };
    let fails = |case: &Value| {
        if lacks_downloads && case["expect"]["saved"].is_string() {
            return !firn.run("download css=button").err.starts_with("UNSUPPORTED");
        }
        let has_failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(firn, case))).is_err();
        // A new tab costs more than most cases do, so one that is in good order serves the next case too.
        let own = firn.ok("tabs").lines().filter(|line| !line.contains("[foreign]")).count();
        (0..own).filter(|_| has_failed || own > 1).for_each(|_| _ = firn.ok("close-tab"));
        has_failed
    };
    let chosen = cases().into_iter().enumerate().filter(depends).map(|(_, case)| case);
    let failed: Vec<_> = chosen.filter(fails).map(|case| case["name"].clone()).collect();
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

#[test]
fn over_a_websocket() {
    let (chrome, mut firn) = (Chrome::start(&[]), Firn::new());
    firn.set_env("FIRN_BROWSER_URL", &chrome.ws);
    firn.set_env("FIRN_BROWSER", "none");
    play_those_that_depend_on_the_transport(&firn);
}

#[test]
fn through_the_extension() {
    let mut firn = Firn::new();
    firn.set_env("FIRN_BROWSER", "none");
    let chrome = Chrome::paired_with(&firn);
    chrome.user.ok("close-tab");
    play_those_that_depend_on_the_transport(&firn);
}
