//! The spellings that agents try first.

use serde_json::json;

use crate::support::{Firn, assert_has, reference};

const CLICKS: &str = "<script>window.seen = []; onclick = ({ target }) => seen.push(target.id)</script>";

#[test]
fn nth_counts_through_frames() {
    let firn = Firn::new();
    firn.site.page("/frame", "<button onclick='textContent = `Framed`'>Go</button>");
    firn.show(&format!("<p><button id=a>Go</button><p><button id=b>Go</button></p><iframe src={{{{AWAY}}}}/frame></iframe>{CLICKS}"));
    firn.ok("batch 'click \"text=Go >> nth=1\"' 'click \"css=p >> nth=0 >> text=Go\"' 'verify-count \"text=Go >> nth=3\" 0'");
    assert_eq!(firn.eval("seen"), json!(["b", "a"]));
    assert_has(&firn.ok("click 'text=Go >> nth=-1'"), "Framed");
    firn.refuses("click 'text=Go >> nth=2' --timeout 0", "ELEMENT_NOT_FOUND");
    assert_has(&firn.ok("help locators"), "nth=0");
}

#[test]
fn near_finds_what_belongs_to_a_text_and_never_another_records() {
    let firn = Firn::new();
    let card = |name: &str, button: &str| format!("<div class=card><div><b>{name}</b></div>{button}</div>");
    for (page, expected) in [
        (card("Adam", "<button id=a>Go</button>") + &card("Ada", "<button id=b>Go</button>"), Some("b")),
        ("<b>Bo</b><button id=a>Go</button><b>Ada</b><button id=b>Go</button><b>Cy</b><button id=c>Go</button>".into(), Some("b")),
        ("<table><tr><th>Bo<th>Ada<tr><td><button id=a>Go</button><td><button id=b>Go</button></table>".into(), Some("b")),
        ("<h2>Bo</h2><button id=a>Go</button><h2>Ada</h2><button id=b>Go</button>".into(), Some("b")),
        (card("Ada", "") + &card("Bo", "<button id=a>Go</button>"), None),
        ("<ul><li><b>Ada</b><li><b>Bo</b><button id=a>Go</button></ul>".into(), None),
        ("<header>Ada</header><ul><li><b>Bo</b><button id=a>Go</button></ul>".into(), None),
        ("<section><h2>Ada</h2><p>Locked</section><section class=danger><h2>Bo</h2><button id=a>Go</button></section>".into(), None),
        (card("Ada", "") + &card("Bo", "<button id=a>Go</button>").replace("<div><b>", "<img><div><b>"), None),
        ("<ul><li>Ada<li>jo.Ada <button id=a>Go</button></ul>".into(), None),
        ("<table><tr><td>Bo<td>Ada<td><button id=a>Go</button><tr><td>Ada<td>Cy<td></table>".into(), None),
        ("<table><tr><th colspan=2>User<th>Bo<th>Ada<tr><td>1<td>2<td><button id=a>Go</button><td><button id=b>Go</button></table>".into(), Some("b")),
        (card("Canada", "<button id=a>Go</button>"), None),
    ] {
        firn.show(&format!("{page}{CLICKS}"));
        firn.run("click 'text=Go >> near=Ada' --timeout 0");
        assert_eq!(firn.eval("seen"), json!(Vec::from_iter(expected)), "{page}");
    }
}

#[test]
fn test_ids_are_in_the_usual_attributes_or_in_the_projects() {
    let firn = Firn::showing(&format!(
        "<button id=a data-cy=save>A</button><button id=b data-hook=save>B</button>{CLICKS}"
    ));
    firn.ok("click testid=save");
    let steps = json!([{"action": "navigate", "url": firn.site.url("/page")}, {"action": "assert", "locator": {"testId": "save"}, "text": "B"}]);
    let config = json!({
        "version": 2, "project": {"name": "Shop"}, "browser": {"testIdAttributes": ["data-hook"]},
        "scenarios": {"main": {"steps": steps}}, "tests": [{"name": "main", "type": "page", "scenario": "main"}],
    });
    firn.write("firn.config.json", config.to_string());
    firn.ok("click testid=save");
    assert_eq!(firn.eval("seen"), json!(["a", "b"]));
    firn.ok("run");
}

#[test]
fn fill_form_takes_pairs_and_objects() {
    let firn =
        Firn::showing("<input placeholder=Name id=who><label><input type=checkbox id=terms>Terms</label>");
    let name = reference(&firn.ok("snapshot"), "Name");
    for (words, expected) in [
        ("placeholder=Name 'Ada L' label=Terms true".to_owned(), json!(["Ada L", true])),
        (format!("{name}=a=b label=Terms false"), json!(["a=b", false])),
        (r#"--fields '{"placeholder=Name": 7, "label=Terms": true}'"#.to_owned(), json!(["7", true])),
        (r#"'{"placeholder=Name": "Cy"}'"#.to_owned(), json!(["Cy", true])),
    ] {
        firn.ok(&format!("fill-form {words}"));
        assert_eq!(firn.eval("[who.value, terms.checked]"), expected);
    }
    assert_has(&firn.refuses("fill-form placeholder=Name Ada label=Terms", "INVALID_INPUT"), "field 2");
}

#[test]
fn scroll_takes_a_direction_and_info_a_target() {
    let firn = Firn::showing(
        "<body style=margin:0><main><p style='margin:0;width:90px;height:2000px'>Top<p>Bottom</main>",
    );
    assert_eq!(
        firn.data("info text=Top")["box"],
        json!({"x": 0.0, "y": 0.0, "width": 90.0, "height": 2000.0})
    );
    assert_eq!(firn.ok("snapshot --in css=main -F"), "main\n text \"Top\"");
    assert_has(&firn.ok("scroll down"), "y=700");
    assert_has(&firn.ok("scroll up 200"), "y=500");
    assert_has(&firn.ok("info text=Top"), "y=-500 width=90");
    firn.ok("scroll bottom");
    assert_has(&firn.ok("snapshot -F"), "Bottom");
    firn.refuses("scroll down --dy 5", "INVALID_INPUT");
}

#[test]
fn drag_takes_an_offset() {
    let firn = Firn::showing(
        "<div id=knob style='position:absolute;left:100px;top:100px;width:40px;height:40px'>Knob</div><script>
        onmousemove = ({ buttons, x }) => buttons && (knob.style.left = `${Math.min(x - 20, 300)}px`)</script>",
    );
    assert_eq!(firn.ok("drag text=Knob --dx 120"), "dragged div \"Knob\" by 120,0");
    assert_has(&firn.ok("drag text=Knob --dx 500"), "(it moved by 80,0)");
    firn.refuses("drag text=Knob --dx -5000", "INVALID_INPUT");
    firn.refuses("drag text=Knob", "INVALID_INPUT");
}

#[test]
fn select_works_a_drop_down_of_plain_elements_and_reads_it_back() {
    let firn = Firn::showing(
        "<p>Large</p><div id=box></div><button onclick='window.deleted = true'>Delete</button><script>let size = 'Small', isOpen = false;
        function draw() { box.innerHTML = `<div id=face style=cursor:pointer onclick='isOpen = !isOpen; draw()'>${size} ▾</div>` + (isOpen ?
          ['Small', 'Large', 'Huge'].map((name) => `<div onclick=\"if ('${name}' != 'Huge') size = '${name}'; isOpen = false; draw()\">${name}</div>`).join('') : '') }
        draw()</script>",
    );
    assert_has(&firn.ok("select css=#face Large"), "selected \"Large\" in");
    assert_eq!(firn.eval("size"), "Large");
    firn.refuses("select css=#face Huge", "VALUE_REJECTED");
    assert_has(&firn.refuses("select css=#face Tiny --timeout 300ms", "OPTION_NOT_FOUND"), "\"Huge\"");
    firn.ok("select css=#face Small");
    firn.refuses("select text=Delete Large", "WRONG_ELEMENT");
    assert_eq!(firn.eval("[size, 'deleted' in window]"), json!(["Small", false]));
}

#[test]
fn a_plain_drop_down_that_ignores_the_choice_fails_whatever_part_of_it_shows() {
    let firn = Firn::new();
    for (face, wanted, reaction, is_taken) in [
        ("Plan B", "Plan", "", false),
        ("10.5", "10", "", false),
        ("5", "1", "face.textContent = 10", false),
        ("Red", "Blue", "face.textContent = `Blue`; setTimeout(() => face.textContent = `Red`, 200)", false),
        ("Red, Blue", "Blue", "face.textContent = `Red`", false),
        ("Sort by Red", "Blue", "face.textContent = `Sort by Blue`", true),
    ] {
        firn.show(&format!(
            "<div id=face style=cursor:pointer onclick='choice.hidden = false'>{face}</div>
            <div id=choice hidden onclick='hidden = true; {reaction}'>{wanted}</div>"
        ));
        let outcome = firn.run(&format!("select css=#face '{wanted}' --timeout 1s"));
        assert_eq!(outcome.status == 0, is_taken, "{face}: {outcome:?}");
    }
}

#[test]
fn a_diagrams_label_is_clicked_on_its_shape() {
    let firn = Firn::showing(&format!(
        "<svg><g><rect id=node width=200 height=60 /><g><text x=20 y=30 style=pointer-events:none>Timer</text></g></g></svg>{CLICKS}"
    ));
    firn.ok("click text=Timer");
    assert_eq!(firn.eval("seen"), json!(["node"]));
    assert_has(&firn.refuses("wait text=Timer", "INVALID_INPUT"), "wait --text");
}
