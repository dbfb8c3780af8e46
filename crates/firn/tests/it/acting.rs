//! What actions say, and the actions that the gauntlet has no step for.

use serde_json::json;

use crate::support::{Firn, Response, assert_has, reference};

/// Records the events of these types in `seen`, each as `describe` puts it.
fn recording(types: &str, describe: &str) -> String {
    format!(
        "<script>window.seen = []; for (const type of '{types}'.split(' ')) addEventListener(type, (e) => seen.push({describe}))</script>"
    )
}

#[test]
fn a_reply_says_what_changed() {
    let firn = Firn::new();
    firn.site.serve("/rows", Response::html(200, "<li>Paper lamp <a href=/next>Details</a>"));
    let next = firn.site.page("/next", "<title>Next</title><h1>Lamp</h1>");
    firn.show(
        r#"<button onclick="fetch('/rows').then((r) => r.text()).then((t) => (list.innerHTML = t))">Load</button>
        <button onclick="fetch('/gone'); missing()">Break</button><button>Idle</button>
        <a href=/next target=_blank>Aside</a><ul id=list></ul>"#,
    );
    assert_eq!(firn.ok("click text=Idle"), "clicked button \"Idle\" (no visible change)");
    let broken = firn.ok("click text=Break");
    assert_has(&broken, "\nconsole error \"Uncaught ReferenceError: missing is not defined\"");
    assert_has(&broken, &format!("\nfailed 404 GET {}", firn.site.url("/gone")));
    assert_has(&firn.ok("click text=Aside"), &format!("\nnew tab t2 {next}"));
    let loaded = firn.ok("click text=Load");
    assert_has(&loaded, "text \"Paper lamp\"");
    let arrived = firn.ok(&format!("click {}", reference(&loaded, "Details")));
    assert_eq!(
        arrived,
        format!("clicked link \"Details\"\nurl {next} 200 \"Next\"\n+ heading \"Lamp\" [level=1]")
    );
}

#[test]
fn a_refusal_gives_a_ref_for_what_is_in_the_way() {
    let firn = Firn::showing(
        "<button onclick='this.textContent = `Paid`'>Pay</button>
        <div role=dialog aria-label=Cookies style='position:fixed;inset:0' onclick='this.remove()'>We bake</div>",
    );
    let error = firn.refuses("click text=Pay --timeout 500ms", "TARGET_COVERED");
    let cover = reference(error.split_once("dialog \"Cookies\"").unwrap().1, "@e");
    firn.ok(&format!("click {cover}"));
    assert_has(&firn.ok("click text=Pay"), "Paid");
}

#[test]
fn a_row_whose_value_a_script_changed_is_another_row() {
    let row = |name| format!("<li><input aria-label=Task value={name}><button>Delete</button>");
    let firn = Firn::showing(&format!("<ul>{}{}</ul>", row("Milk"), row("Bread")));
    let first = reference(&firn.ok("snapshot"), "Delete");
    firn.eval("document.querySelector('input').value = 'Rent'");
    assert_has(&firn.refuses(&format!("click {first}"), "STALE_SNAPSHOT"), "Milk");
}

#[test]
fn fill_form_fills_every_kind_of_field_and_submits() {
    let firn = Firn::showing(
        "<form action=/sent><label>Name <input name=name></label><label>Day <input type=date name=day></label>
        <label><input type=checkbox name=terms> Terms</label>
        <label>Size <select name=size><option>S<option value=m>Medium</select></label><button>Send</button></form>",
    );
    assert_eq!(firn.ok("options label=Size"), "option \"S\" [selected]\noption \"Medium\" [value=\"m\"]");
    let fields = json!([
        {"ref": "label=Name", "text": "Adä 😀"}, {"ref": "label=Day", "text": "2031-04-09"},
        {"ref": "label=Terms", "text": true}, {"ref": "label=Size", "text": "Medium"},
    ]);
    firn.run_words(&["fill-form", "--fields", &fields.to_string(), "--submit"]).ok();
    let sent = json!(firn.site.await_request("/sent").query);
    assert_eq!(sent, json!({"name": "Adä 😀", "day": "2031-04-09", "terms": "on", "size": "m"}));
}

#[test]
fn a_rejected_fill_says_how_much_of_an_editor_came_back() {
    let editor = |name, content| {
        format!(
            "<div contenteditable aria-label={name} oninput='innerText.length > 9 && (innerText = `Full`)'>{content}</div>"
        )
    };
    let shy = "<input aria-label=Shy oninput='value = `x`; hidden = true'>";
    let firn = Firn::showing(&(editor("Plain", "<p>Old</p>") + &editor("Rich", "<b>Old</b>") + shy));
    let refusal = |name| firn.refuses(&format!("fill label={name} 'Far too long for it'"), "VALUE_REJECTED");
    assert_has(&refusal("Plain"), "and has its old value again");
    assert_has(&refusal("Rich"), "its old text again, but without formatting");
    assert_eq!(firn.ok("text"), "Old\nOld");
    assert_has(&firn.run("fill label=Shy Ada").err, "\"Shy\" did not keep the text, and then");
}

#[test]
fn text_that_shows_in_an_invisible_button_can_be_clicked() {
    let firn = Firn::showing(
        "<button style=visibility:hidden onclick=this.after('Saved')>Old <b style=visibility:visible>Save</b></button>",
    );
    assert_has(&firn.ok("click text=Save"), "Saved");
}

#[test]
fn fill_form_fails_if_a_later_field_undoes_an_earlier_one() {
    let firn = Firn::showing(
        "<input aria-label=City id=city><input aria-label=Country oninput=\"city.value = ''\">",
    );
    let fields = r#"[{"ref": "label=City", "text": "Paris"}, {"ref": "label=Country", "text": "France"}]"#;
    assert_has(
        &firn.run_words(&["fill-form", "--fields", fields]).refused("VALUE_REJECTED"),
        "reset textbox \"City\"",
    );
}

#[test]
fn fields_that_keep_their_text_elsewhere_are_typed_into_and_not_filled() {
    let firn = Firn::showing(
        "<div id=editor><div style='height:0;overflow:hidden'><textarea></textarea></div>old code</div>
        <p><input aria-label=Tags onkeyup='if (event.key === `,`) { this.before(this.value); this.value = `` }'>",
    );
    firn.refuses("fill css=div[id] new", "WRONG_ELEMENT");
    firn.ok("focus label=Tags");
    assert_has(&firn.ok("type red,blue,"), "+ text \"red,blue,\"");
}

#[test]
fn a_reply_waits_for_a_dialog_that_follows_its_backdrop() {
    let firn = Firn::showing(
        "<button onclick='shade.hidden = false; shade.animate({opacity: [0, 1]}, 100).onfinish = () => ask.show()'>Open</button>
        <div id=shade hidden style='position:fixed;inset:0'></div><dialog id=ask>Sure?</dialog>",
    );
    assert_has(&firn.ok("click text=Open"), "Sure?");
}

#[test]
fn a_text_locator_names_the_control_around_the_text_and_a_move_is_told() {
    let firn = Firn::showing(
        "<button onclick='document.body.append(this)'><b>Last</b></button><a href=/>A</a><a href=/>B</a>",
    );
    assert_eq!(
        firn.ok("click text=Last"),
        "clicked button \"Last\"\n~ button \"Last\" @e1 (now after \"B\")"
    );
}

#[test]
fn every_native_input_type_takes_its_value_or_keeps_the_old_one() {
    let fields = [
        ("text", "-5", None),
        ("search", "a b", None),
        ("email", "a@b.test", None),
        ("tel", "+1 2", None),
        ("url", "https://a.test/", None),
        ("password", "p w", None),
        ("number", "-1.5", Some("many")),
        ("range", "40", Some("101")),
        ("color", "#3366ff", Some("blue-ish")),
        ("date", "2031-04-09", Some("2031-02-30")),
        ("time", "13:45", Some("25:00")),
        ("month", "2031-04", Some("April")),
        ("week", "2031-W15", Some("15")),
        ("datetime-local", "2031-04-09T13:45", Some("2031-04-09")),
    ];
    let inputs: String =
        fields.iter().map(|(kind, ..)| format!("<input type={kind} aria-label={kind}>")).collect();
    let firn = Firn::showing(&(inputs + &recording("input", "e.target.type")));
    for (kind, good, bad) in fields {
        let target = format!("label={kind}");
        firn.run_words(&["fill", &target, good]).ok();
        bad.inspect(|bad| _ = firn.run_words(&["fill", &target, bad]).refused("VALUE_REJECTED"));
        assert_eq!(firn.eval(&format!("document.querySelector('[type={kind}]').value")), good);
    }
    assert_eq!(firn.eval("seen"), json!(fields.map(|(kind, ..)| kind)));
}

#[test]
fn check_uncheck_focus_and_double_click() {
    let firn = Firn::showing(
        "<label><input type=checkbox checked> News</label><input aria-label=Name>
        <p ondblclick='this.textContent = `Editing`'>Title",
    );
    assert_eq!(firn.ok("check label=News"), "checkbox \"News\" is already checked");
    assert_eq!(firn.ok("uncheck label=News"), "unchecked checkbox \"News\"");
    firn.ok("focus label=Name");
    assert_eq!(
        firn.eval("[document.querySelector('input').checked, document.activeElement.ariaLabel]"),
        json!([false, "Name"])
    );
    assert_has(&firn.ok("double-click text=Title"), "Editing");
}

#[test]
fn the_second_click_of_two_never_reaches_what_the_first_revealed() {
    let firn = Firn::showing(
        "<p onclick='cover.hidden = false'>File</p>
        <button id=cover hidden style='position:fixed;inset:0;width:100%;height:100%' onclick='window.deleted = true'>Delete</button>",
    );
    firn.refuses("double-click text=File", "ACTION_UNCONFIRMED");
    assert_eq!(firn.ok("eval window.deleted"), "undefined");
}

#[test]
fn a_mangled_number_or_date_and_a_field_in_a_shut_box_are_refused() {
    let firn = Firn::showing(
        "<input type=number aria-label=Count><input type=date aria-label=Day>
        <div style='height:0;overflow:hidden'><input aria-label=Shut></div>",
    );
    for (field, text) in [("Count", "1x5"), ("Day", "2025-03-04")] {
        firn.ok(&format!("focus label={field}"));
        firn.refuses(&format!("type {text}"), "VALUE_REJECTED");
    }
    firn.refuses("fill label=Shut x --timeout 0", "TARGET_HIDDEN");
}

#[test]
fn keys_go_to_the_focus_and_held_ones_last() {
    let page = "<input aria-label=Name><button>Go</button>".to_owned() + &recording("click", "e.shiftKey");
    let firn = Firn::showing(&page);
    firn.refuses("type lost", "WRONG_ELEMENT");
    for line in ["focus label=Name", "type old", "press ControlOrMeta+A", "type 'Né €!'", "press Backspace"]
    {
        firn.ok(line);
    }
    assert_eq!(firn.eval("document.activeElement.value"), "Né €");
    firn.eval("document.activeElement.maxLength = 5");
    assert_has(&firn.refuses("type Né", "VALUE_REJECTED"), "it holds \"Né €N\"");
    assert_has(&firn.ok("press Tab"), "the focus is on button \"Go\" @e");
    for line in ["key-down Shift", "click text=Go", "key-up Shift", "click text=Go"] {
        firn.ok(line);
    }
    assert_eq!(firn.eval("seen"), json!([true, false]));
}

#[test]
fn the_mouse_works_by_coordinates() {
    let events = recording("mousedown mouseup dblclick", "`${e.type} ${e.button} ${e.x},${e.y}`");
    let firn = Firn::showing(&format!("<body style='height:3000px;user-select:none'>{events}"));
    for line in [
        "mouse-click 5 6 --button middle",
        "mouse-drag 10 20 110 120",
        "mouse-move 7 8",
        "mouse-down",
        "mouse-up",
    ] {
        firn.ok(line);
    }
    firn.refuses("mouse-click 5000 5", "INVALID_INPUT");
    let expected = [
        "mousedown 1 5,6",
        "mouseup 1 5,6",
        "mousedown 0 10,20",
        "mouseup 0 110,120",
        "mousedown 0 7,8",
        "mouseup 0 7,8",
    ];
    assert_eq!(firn.eval("seen.splice(0)"), json!(expected));
    firn.ok("mouse-click 1 2 --count 2");
    assert_eq!(firn.eval("seen.at(-1)"), "dblclick 0 1,2");
    assert_has(&firn.ok("scroll"), "scrolled to y=700");
    assert_has(&firn.ok("scroll --dy -9999"), "scrolled to y=0");
    assert_has(&firn.ok("scroll --dy -1"), "cannot scroll further");
}

#[test]
fn eval_takes_expressions_functions_and_promises() {
    let firn = Firn::new();
    firn.site.page("/frame", "<button id=inner>Go</button>");
    firn.show("<iframe src={{AWAY}}/frame></iframe><script>const own = 7</script>");
    for (code, result) in [
        ("own * 6", "42"),
        ("() => ({a: [1, null]})", r#"{"a":[1,null]}"#),
        ("async () => 'late'", "\"late\""),
        ("await Promise.resolve(1)", "1"),
        ("({a: 1})", r#"{"a":1}"#),
        ("void 0", "undefined"),
    ] {
        assert_eq!(firn.run_words(&["eval", code]).ok(), result, "{code}");
    }
    assert_has(&firn.refuses("eval nothing.here", "SCRIPT_FAILED"), "nothing is not defined");
    assert_eq!(firn.ok("eval-on text=Go '(el) => [el.id, location.hostname]'"), r#"["inner","localhost"]"#);
}
