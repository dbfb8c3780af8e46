//! What a reply says of the page: what the next step needs, once.

use crate::support::{Firn, assert_has, assert_lacks, reference};

#[test]
fn a_new_view_is_shown_in_order_and_what_left_is_one_line() {
    let firn = Firn::showing(
        "<nav><a href=/a>Stock</a></nav><main id=view><h1>Stock</h1><p>Aspirin<p>Codeine</p><button onclick=\"view.innerHTML =
        '<h1>Requests</h1><p>From Ada<p>Codeine</p><button>Approve</button><p>From Bo<p>Aspirin</p><button>Approve</button>'\">Requests</button></main>",
    );
    let expected = r#"clicked button "Requests"
- heading "Stock" and 2 more lines
+ heading "Requests" [level=1]
+ text "From Ada"
+ text "Codeine"
+ button "Approve" @e1
+ text "From Bo"
+ text "Aspirin"
+ button "Approve" @e2"#;
    assert_eq!(firn.ok("click text=Requests"), expected);
}

#[test]
fn a_long_list_is_folded_and_hides_no_pager() {
    let firn = Firn::new();
    let rows: String = (0..200)
        .map(|row| format!("<tr><td><button>Star</button><td>Parcel {row}<td>waiting at the depot"))
        .collect();
    firn.site.page(
        "/parcels",
        &format!(
            "<main><h1>Parcels</h1><table>{rows}</table><p><a href=?p=2>Next page</a> 400 parcels</main>"
        ),
    );
    firn.show("<a href=/parcels>Parcels</a>");
    let reply = firn.ok("click text=Parcels");
    assert!(reply.len() < 1000, "{reply}");
    for text in [&reply, &firn.ok("snapshot")] {
        assert_has(text, "link \"Next page\" @e");
        assert_has(text, "– Parcel 199");
        assert_lacks(text, "folded \"Star");
    }
    assert_has(&firn.ok(&format!("snapshot --in {}", reference(&reply, "folded"))), "Parcel 20 | waiting");
}

#[test]
fn the_page_behind_a_modal_is_one_line_and_is_not_printed_when_that_closes() {
    let firn = Firn::new();
    let content = "<h1>Orders</h1><p>Brass lamp<p>Paper lamp</p><button onclick=ask(true)>Ask</button>";
    let question = "<p>Sure?</p><button onclick=ask(false)>No</button>";
    for page in [
        format!("{content}<dialog id=box>{question}</dialog><script>const ask = (is) => is ? box.showModal() : box.close()</script>"),
        format!(
            "<div id=root>{content}</div><div id=box hidden style='position:fixed;inset:0'><div role=dialog style='margin:40vh 40vw'>{question}</div></div>
            <script>const ask = (is) => {{ box.hidden = !is; root.ariaHidden = is }}</script>"
        ),
    ] {
        firn.show(&page);
        firn.ok("snapshot");
        assert_lacks(&firn.ok("click text=Ask"), "\n-");
        let snapshot = firn.ok("snapshot");
        assert_lacks(&snapshot, "lamp");
        assert_has(&firn.ok(&format!("snapshot --in {}", reference(&snapshot, "folded \"the page behind\""))), "Brass lamp");
        assert_eq!(firn.ok("click text=No"), "clicked button \"No\"\n- text \"Sure?\" and 2 more lines");
    }
    firn.show(&format!(
        "{content}<div role=dialog aria-modal=true style='position:fixed;bottom:0'>Cookies</div>"
    ));
    assert_has(&firn.ok("snapshot"), "Brass lamp");
}

#[test]
fn a_batch_reports_its_net_change_once() {
    let firn = Firn::showing("<button onclick='total.textContent++'>Add</button><p id=total>0</p>");
    let added = "clicked button \"Add\"";
    assert_eq!(firn.ok("batch 'click text=Add' 'click text=Add'"), format!("{added}\n{added}\n~ text \"2\""));
    assert_eq!(firn.ok("click text=Add --no-report"), added);
    assert_eq!(firn.ok("batch 'click text=Add' --no-report"), added);
    assert_eq!(
        firn.run("batch 'click text=Add' 'click text=None --timeout 0'").out,
        format!("{added}\n~ text \"5\"")
    );
}

#[test]
fn an_action_waits_for_an_expected_text_and_a_wait_tells_what_came() {
    let firn = Firn::showing(
        "<button onclick='setTimeout(() => document.body.append(`Saved`), 1500)'>Save</button>
        <button onclick='setTimeout(() => document.body.insertAdjacentHTML(`beforeend`, `<p>Ready <a href=/f>Get</a>`), 4000)'>Export</button>",
    );
    assert_eq!(firn.ok("click text=Save --expect Saved"), "clicked button \"Save\"\n+ text \"Saved\"");
    assert_has(&firn.ok("click text=Export"), "\npending timer, due in ");
    assert_has(&firn.ok("wait --text Ready"), "+ link \"Get\" @e");
    assert_has(
        &firn.refuses("click text=Save --expect Paid --timeout 300ms", "TIMEOUT"),
        "clicked button \"Save\", but then",
    );
    firn.refuses("click text=Save --expect ''", "INVALID_INPUT");
}

#[test]
fn a_reply_waits_for_a_debounced_search_and_for_a_slide() {
    let firn = Firn::showing(
        "<input aria-label=Town oninput='clearTimeout(window.timer); timer = setTimeout(() => setTimeout(() => found.innerHTML = `<button>${value}lo</button>`, 100), 200)'>
        <div id=found></div><button onclick=slide(0)>Open</button><div id=panel style='overflow:hidden;height:0px'>Details</div>
        <script>function slide(step) { panel.style.height = `${step < 5 ? step / 10 : 30}px`; if (step < 5) requestAnimationFrame(() => slide(step + 1)) }</script>",
    );
    assert_has(&firn.ok("fill label=Town Os"), "+ button \"Oslo\" @e");
    assert_has(&firn.ok("click text=Open"), "+ text \"Details\"");
}

#[test]
fn no_visible_change_is_said_only_when_nothing_looks_different() {
    let firn = Firn::new();
    for (handler, rest) in [
        ("document.body.style.background = `black`", ""),
        ("picture.src = `data:,`", "<img id=picture width=9 height=9>"),
        ("paper.getContext(`2d`).fillRect(0, 0, 9, 9)", "<canvas id=paper></canvas>"),
        ("document.styleSheets[0].insertRule(`body { background: black }`)", "<style></style>"),
        ("note.animate({ opacity: 0.2 }, { fill: `forwards` })", "<p id=note>Note"),
        ("window.scrollTo(0, 500)", "<div style=height:3000px></div>"),
    ] {
        firn.show(&format!("<button onclick='{handler}'>Go</button>{rest}"));
        assert_eq!(firn.ok("click text=Go"), "clicked button \"Go\" (only its look may have changed)");
    }
    firn.show("<button onclick='classList.add(`a`); removeAttribute(`class`)'>Go</button>");
    assert_has(&firn.ok("click text=Go"), "(no visible change)");
}

#[test]
fn a_submit_that_a_required_choice_blocks_names_the_choice() {
    let form = "<form><p><label><input type=checkbox required>Terms</label><p><label><input type=radio name=size required>Small</label>
        <p><button>Join</button></form>";
    for rest in [String::new(), "<p>Filler".repeat(1600)] {
        let firn = Firn::showing(&format!("{form}{rest}"));
        let reply = firn.ok(&format!("click {}", reference(&firn.ok("snapshot"), "Join")));
        assert_has(&reply, "~ checkbox \"Terms\" @e1 [required] [invalid]");
        assert_has(&reply, "~ radio \"Small\" @e2 [required] [invalid]");
    }
}

#[test]
fn a_move_names_what_moved_and_a_reversal_names_each_row() {
    let firn = Firn::showing(
        "<button onclick='list.append(...[...list.children].reverse())'>Sort</button><ul id=list><li>Ada<li>Bo<li>Cy<li>Di</ul>
        <button onclick='done.after(task)'>Finish</button><h2>Todo</h2><p id=task>Paint</p><h2 id=done>Done</h2>",
    );
    assert_eq!(firn.ok("click text=Sort").matches("(now after").count(), 3);
    assert_eq!(
        firn.ok("click text=Finish"),
        "clicked button \"Finish\"\n~ text \"Paint\" (now after \"Done\")"
    );
}

#[test]
fn nothing_is_lost_to_a_wait_or_to_a_batch() {
    let firn = Firn::showing(
        "<button onclick='note.textContent = `Quota exceeded`; setTimeout(() => note.textContent = ``, 380)'>Save</button><p id=note role=alert></p>
        <input aria-label=Town id=town><button onclick='town.value += `lo`'>Complete</button>",
    );
    assert_has(&firn.ok("click text=Save"), "\"Quota exceeded\"");
    assert_has(&firn.ok("batch 'fill label=Town Os' 'click text=Complete'"), "[value=\"Oslo\"]");
}
