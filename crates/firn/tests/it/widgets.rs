//! Editors, drop-downs, grids and sortable lists, built as the common libraries build them.

use serde_json::json;

use crate::support::{Firn, assert_has};

/// Keeps its text in `text`, draws only the last lines, and takes no "!".
const LONG_EDITOR: &str = r#"<div id=editor contenteditable aria-label=Code></div><script>
    let text = "";
    const draw = () => {
        const lines = text.split("\n");
        const spacer = lines.length > 5 ? `<div style="height: ${lines.length * 18}px"></div>` : "";
        editor.innerHTML = spacer + lines.slice(-5).map((line) => `<div>${line}</div>`).join("");
    };
    editor.onbeforeinput = (event) => { event.preventDefault(); text = event.data.replaceAll("!", ""); draw(); };
    editor.oncopy = (event) => event.clipboardData.setData("text/plain", text);
    </script>"#;

/// Shows `chosen` as tags before its input, and offers the other fruits. It acts on the press, and moves the focus then.
fn tag_list(is_multiple: bool, remover: &str) -> String {
    format!(
        r#"<select id=backing {multiple} hidden><option>Apple<option selected>Banana<option>Cherry</select>
        <div><div id=box tabindex=-1 style="border: 1px solid; display: flex"><span id=tags></span>
        <input id=field role=combobox aria-label=Fruit aria-controls=list aria-expanded=false style="border: 0"><kbd>F2</kbd></div>
        <div id=list role=listbox hidden></div></div><script>
        let chosen = ["Banana"];
        const draw = () => {{
            for (const option of backing.options) option.selected = chosen.includes(option.text);
            tags.innerHTML = chosen.map((name) => `<span class=tag data-name=${{name}}>${{name}}{remover}</span>`).join("");
            const offered = [...backing.options].filter((option) => !option.selected);
            list.innerHTML = offered.map((option) => `<div role=option>${{option.text}}</div>`).join("");
        }};
        const show = (open) => {{ list.hidden = !open; field.ariaExpanded = open; }};
        field.onclick = () => show(true);
        list.onmousedown = (event) => {{
            chosen = [...(backing.multiple ? chosen : []), event.target.textContent];
            box.focus();
            show(false);
            draw();
        }};
        tags.onclick = ({{ target }}) => {{ chosen = chosen.filter((name) => name != target.parentNode.dataset.name); draw(); }};
        draw();
        </script>"#,
        multiple = if is_multiple { "multiple" } else { "" }
    )
}

/// Two lists in which the dragged item goes wherever the pointer passes, and below them one that takes nothing.
fn sortable_lists(row_height: u8) -> String {
    format!(
        r#"<style>li {{ height: {row_height}px; font-size: 10px }}</style>
        <ul><li>One<li>Two<li>Three</ul><ul><li>Four<li>Five</ul><ol><li>Locked</ol><script>
        let held;
        onpointerdown = (event) => {{ held = event.target; event.preventDefault(); }};
        onpointerup = () => (held = null);
        onpointermove = ({{ target }}) => held && target != held && target.matches("ul li") && target.after(held);
        const order = () => [...document.querySelectorAll("ul")].map((list) => list.innerText.replaceAll("\n", " "));
        </script>"#
    )
}

#[test]
fn an_editor_that_draws_only_part_of_its_text_is_filled_and_restored_whole() {
    let firn = Firn::showing(LONG_EDITOR);
    let lines = Vec::from_iter((1..=40).map(|line| line.to_string())).join("\n");
    firn.run_words(&["fill", "label=Code", &lines]).ok();
    let error = firn.run_words(&["fill", "label=Code", &format!("!{lines}")]).refused("VALUE_REJECTED");
    assert_has(&error, "has its old value again");
    firn.run_words(&["fill", "label=Code", "no!\nno"]).refused("VALUE_REJECTED");
    assert_eq!(firn.eval("text"), lines);
}

#[test]
fn an_editor_that_takes_no_input_keeps_its_formatting() {
    let firn = Firn::showing(
        "<div id=editor contenteditable aria-label=Note onbeforeinput='event.data != `Old` && event.preventDefault()'><b>O</b>ld</div>",
    );
    assert_has(&firn.refuses("fill label=Note New", "VALUE_REJECTED"), "has its old value again");
    assert_eq!(firn.eval("editor.innerHTML"), "<b>O</b>ld");
}

#[test]
fn an_editors_paragraphs_are_lines() {
    let firn = Firn::showing(
        "<div contenteditable aria-label=Note><p>one</p><p><br></p><p>two</p><p>three</p></div>",
    );
    firn.run_words(&["verify-value", "label=Note", "one\n\ntwo\nthree"]).ok();
}

#[test]
fn a_part_of_a_date_is_filled_without_touching_the_next() {
    let firn = Firn::showing(
        r#"<span id=month role=spinbutton contenteditable aria-label=Month aria-valuetext=June>06</span> /
        <span id=year role=spinbutton contenteditable aria-label=Year>2030</span><script>
        month.oninput = () => {
            if (month.innerText > 12) month.innerText = "01";
            if (month.innerText > 1) year.focus();
        };
        </script>"#,
    );
    firn.ok("fill label=Month 03");
    assert_has(&firn.refuses("fill label=Month 45", "VALUE_REJECTED"), "has its old value again");
    assert_eq!(firn.eval("[month.innerText, year.innerText]"), json!(["03", "2030"]));
}

#[test]
fn a_choice_that_is_drawn_beside_its_input_is_the_value() {
    let firn = Firn::showing(&tag_list(false, ""));
    assert_has(&firn.refuses("verify-value label=Fruit '' --timeout 100ms", "ASSERTION_FAILED"), "Banana");
    firn.ok("select label=Fruit Banana");
    firn.ok("select label=Fruit Cherry");
    firn.ok("verify-value label=Fruit Cherry");
}

#[test]
fn select_takes_out_the_former_tags_or_says_that_it_cannot() {
    let firn = Firn::showing(&tag_list(true, "<b>×</b>"));
    firn.ok("select label=Fruit Apple Cherry");
    assert_eq!(firn.eval("chosen"), json!(["Apple", "Cherry"]));
    firn.ok("select label=Fruit Cherry");
    assert_eq!(firn.eval("chosen"), json!(["Cherry"]));

    firn.show(&tag_list(true, ""));
    assert_has(&firn.refuses("select label=Fruit Apple", "VALUE_REJECTED"), "also keeps \"Banana\"");
}

#[test]
fn a_hidden_select_is_chosen_in_through_the_list_that_stands_in_for_it() {
    let firn = Firn::showing(&tag_list(false, ""));
    firn.ok("select css=#backing Cherry");
    assert_eq!(firn.eval("[chosen, backing.value]"), json!([["Cherry"], "Cherry"]));
}

#[test]
fn a_highlighted_option_is_not_taken_for_a_chosen_one() {
    let firn = Firn::showing(
        "<style>.lit::after { content: ' Press to select' }</style>
        <div role=combobox aria-label=Fruit><div role=listbox id=chosen></div><input>
        <div role=listbox aria-multiselectable=true onclick='chosen.append(event.target)'>
        <div role=option class=lit aria-selected=true>Apple</div><div role=option>Cherry</div></div></div>",
    );
    firn.ok("select label=Fruit Apple");
    assert_eq!(firn.eval("chosen.textContent"), "Apple");
}

#[test]
fn a_grid_is_listed_in_the_order_that_it_declares() {
    let firn = Firn::showing(
        "<div role=grid><div role=rowgroup>
        <div role=row aria-rowindex=10><p role=gridcell aria-colindex=2>d</p><p role=gridcell aria-colindex=1>c</p></div>
        <div role=row aria-rowindex=9><p role=gridcell aria-colindex=1>a</p><p role=gridcell aria-colindex=2>b</p></div>",
    );
    let snapshot = firn.ok("snapshot");
    assert_eq!(String::from_iter(snapshot.split('"').skip(1).step_by(2)), "abcd", "{snapshot}");
}

#[test]
fn a_drag_leaves_its_item_in_no_list_that_lies_on_the_way() {
    let firn = Firn::showing(&sortable_lists(40));
    assert_has(&firn.ok("drag text=One text=Locked"), "no visible change");
    firn.ok("drag text=One text=Five");
    assert_eq!(firn.eval("order()"), json!(["Two Three", "Four Five One"]));

    firn.show(&sortable_lists(14));
    assert_has(&firn.refuses("drag text=One text=Locked", "VALUE_REJECTED"), "its own list moved on the way");
}

#[test]
fn an_item_is_dragged_by_its_grip() {
    let firn = Firn::showing(
        "<ul><li id=one><button style=cursor:grab onpointerdown='window.held = one'>::</button> One
        <li id=two onpointerup='window.held && this.after(held)'>Two</ul>",
    );
    firn.ok("drag css=#one css=#two");
    assert_eq!(firn.eval("two.nextElementSibling?.id"), "one");
}

#[test]
fn a_button_that_the_press_hides_is_not_said_to_be_clicked() {
    let firn = Firn::showing(
        "<input aria-label=Name><p onmousedown='hidden = true'><button onclick='document.title = `Saved`'>Save</button></p>",
    );
    firn.ok("fill label=Name Ada");
    firn.refuses("click text=Save", "ACTION_UNCONFIRMED");
}
