//! What a ref stands for: the rules of `docs/reference/refs.md`, on whole pages. `tests/page/` has them as pure functions.

use crate::support::{Firn, Outcome, assert_has, assert_lacks, reference, repository};

/// Clicks the ref that `text` had before the page ran `change`. `did` gets the text of what is clicked.
fn click_after(firn: &Firn, page: &str, text: &str, change: &str) -> Outcome {
    firn.show(&format!("{page}<script>onclick = (event) => {{ event.preventDefault(); window.did = event.target.outerHTML }}</script>"));
    let target = reference(&firn.ok("snapshot"), text);
    firn.eval(change);
    let outcome = firn.run(&format!("click {target} --timeout 300ms"));
    assert_eq!(firn.eval("'did' in window"), outcome.status == 0, "{page}: {outcome:?}");
    outcome
}

#[test]
fn the_pure_heuristics_pass_their_unit_tests() {
    let mut node = std::process::Command::new("node");
    let tests = std::fs::read_dir(repository().join("crates/firn/tests/page")).unwrap();
    node.arg("--test").args(tests.map(|test| test.unwrap().path()));
    Outcome::from(node.output().unwrap()).ok();
}

#[test]
fn a_control_whose_own_name_changed_is_refused_with_its_new_ref() {
    let firn = Firn::new();
    for (tag, before, after) in [
        ("button", "Buy Phone 5s", "Buy Phone 6s"),
        ("button", "Apply <b class=discount>10</b>% off", "Apply <b class=discount>90</b>% off"),
        ("button", "Delete selected (1)", "Delete selected (250)"),
        ("a href=/delete", "Delete selected (1)", "Delete selected (250)"),
        ("a href=#", "Archive (1)", "Archive (250)"),
        ("button", "Book 9:30 am", "Book 9:30 pm"),
        ("button", "<i class=icon-pencil></i>", "<i class=icon-trash></i>"),
    ] {
        let page = format!("<{tag} id=it>{before}</{}>", &tag[..tag.find(' ').unwrap_or(tag.len())]);
        let error =
            click_after(&firn, &page, "@e", &format!("it.innerHTML = '{after}'")).refused("STALE_SNAPSHOT");
        assert_has(&error, " is now ");
        firn.ok(&format!("click {}", reference(&error, "@e")));
    }
}

#[test]
fn a_count_on_what_navigates_and_a_tick_are_excused() {
    let firn = Firn::new();
    for (page, change) in [
        ("<a id=it href=/inbox>Inbox (2)</a>", "it.textContent = 'Inbox (3)'"),
        ("<div role=tab>Inbox <span id=it class=badge>2</span></div>", "it.textContent = 3"),
        ("<button id=it>Resend in 30s</button>", "it.textContent = 'Resend in 29s'"),
    ] {
        assert_has(&click_after(&firn, page, "@e", change).ok(), "(was \"");
    }
}

#[test]
fn what_is_acted_on_counts() {
    let firn = Firn::new();
    for (page, change, now) in [
        (
            "<table><tr><td id=it>2026-12-27 03:00<td>Nightly<td><button>Go</button></table>",
            "it.textContent = '2026-12-28 03:00'",
            "12-28",
        ),
        ("<div><a id=it href=/1>Ada</a><button>Go</button></div>", "it.textContent = 'Bo'", "Bo"),
        (
            "<div role=dialog><p>Remove <b id=it>Ada</b> from the team.<p><button>Go</button></div>",
            "it.textContent = 'Bo'",
            "Bo",
        ),
        (
            "<div><div><button>Archive</button></div><h2 id=it>From Ada</h2></div>",
            "it.textContent = 'From Bo'",
            "Bo",
        ),
        (
            "<h1>Applicant</h1><div><div>Name</div><div id=it>Ada</div></div><div><button>Reject</button></div>",
            "it.textContent = 'Bo'",
            "Bo",
        ),
        (
            "<form><label>Name <input id=it value=Ada></label><button>Delete</button></form>",
            "it.value = 'Bo'",
            "Bo",
        ),
        (
            "<div class=sidebar><h2 id=it>Ada</h2><div><button>Call</button><button>Mail</button><button>Text</button></div></div>",
            "it.textContent = 'Bo'",
            "Bo",
        ),
        (
            "<h1 id=it>Order 1</h1><div><button>Print</button><button>Copy</button><button>Order</button></div>",
            "location.hash = '/order/2'; it.textContent = 'Order 2'",
            "another route",
        ),
        ("<h1 id=it>Ada</h1><p><button>Go</button>", "it.textContent = 'Bo'", "Bo"),
        (
            "<div><p id=it>May 2031<table><tr><td><button >3</button></table></div>",
            "it.textContent = 'June 2031'",
            "June",
        ),
    ] {
        assert_has(&click_after(&firn, page, "button", change).refused("STALE_SNAPSHOT"), now);
    }
}

#[test]
fn neighbours_do_not() {
    let firn = Firn::new();
    for (page, change) in [
        ("<div><span id=it>3 online</span><button>Go</button></div>", "it.textContent = '4 online'"),
        ("<div><button>Go</button><span id=it>A tip</span></div>", "it.textContent = 'Another'"),
        (
            "<ul><li><h3 id=it>Bo Berg</h3><button>Go</button><li><h3>Cy</h3><button>Go</button></ul>",
            "it.innerHTML = 'Bo <mark>Be</mark>rg'",
        ),
        ("<div><span id=it>All changes saved</span><button>Go</button></div>", "it.textContent = 'Saving…'"),
        ("<div><button id=it>Small</button><button>Go</button></div>", "it.textContent = 'Large'"),
        (
            "<ul><li>Backup <b id=it>Running</b><button>Go</button><li>Index <b>Queued</b><button>Go</button></ul>",
            "it.textContent = 'Done'",
        ),
        (
            "<header><button>Go</button></header><main id=it><h1>Bills</h1></main>",
            "history.pushState(0, '', '/offers'); it.innerHTML = '<h1>Offers</h1>'",
        ),
    ] {
        click_after(&firn, page, "Go", change).ok();
    }
}

#[test]
fn a_menu_that_is_redrawn_keeps_its_refs_and_is_not_printed_again() {
    let firn = Firn::new();
    for menu in ["nav", "div"] {
        firn.show(&format!(
            "<style>b {{ cursor: pointer; display: block }}</style><div><div id=view></div><{menu} id=menu></{menu}></div><script>
            const draw = () => {{
              menu.innerHTML = ['Home', 'Bills', 'Offers'].map((name, at) => `<b onclick=\"location.hash = '/${{at}}'\">${{name}}</b>`).join('');
              view.innerHTML = `<h1>View ${{location.hash}}</h1><p>First of ${{location.hash}}<p>Second of ${{location.hash}}`;
            }};
            onhashchange = draw; draw()</script>"
        ));
        let page = firn.ok("snapshot");
        for (name, route) in [("Bills", "#/1"), ("Offers", "#/2"), ("Home", "#/0")] {
            let reply = firn.ok(&format!("click {}", reference(&page, name)));
            assert_has(&reply, &format!("+ text \"Second of {route}\""));
            assert_lacks(&reply, "@e");
        }
    }
}

#[test]
fn twins_keep_their_refs_over_a_redraw_by_their_sections() {
    let firn = Firn::showing(
        "<style>.switch { width: 40px; height: 20px; cursor: pointer }</style><div id=all></div><script>window.seen = [];
        function draw() { all.innerHTML = ['Phone', 'Post'].map((way) => `<div><div>${way}</div><div>` + ['Offers', 'Bills'].map((kind) =>
          `<div><span>${kind}</span><div class=switch onclick=\"seen.push('${way} ${kind}'); draw()\"></div></div>`).join('') + '</div></div>').join('') }
        draw()</script>",
    );
    let page = firn.ok("snapshot -i");
    for kind in ["Offers", "Bills"] {
        firn.ok(&format!("click {}", reference(&page, &format!("[near=\"Post\"] [near=\"{kind}\"]"))));
    }
    firn.ok("click 'css=.switch >> near=Phone >> near=Bills'");
    assert_eq!(firn.eval("seen.join()"), "Post Offers,Post Bills,Phone Bills");
}

#[test]
fn a_card_stays_itself_while_a_filter_leaves_it_alone_and_no_longer() {
    let firn = Firn::showing(
        "<input aria-label=Filter oninput=draw(value)><div id=all></div><script>
        function draw(text) {
          const names = ['Ada', 'Bo', 'Cy'].filter((name) => name.includes(text));
          while (all.children.length > names.length) all.lastChild.remove();
          while (all.children.length < names.length) all.insertAdjacentHTML('beforeend', '<div><b></b><button onclick=\"document.title = previousSibling.textContent\">Delete</button></div>');
          names.forEach((name, at) => (all.children[at].firstChild.textContent = name));
        }
        draw('')</script>",
    );
    let of_bo = reference(&firn.ok("snapshot -i"), "Bo");
    for filter in ["B", "''"] {
        firn.ok(&format!("fill label=Filter {filter}"));
        firn.eval("document.title = ''");
        firn.ok(&format!("click {of_bo}"));
        assert_eq!(firn.eval("document.title"), "Bo");
    }
}

#[test]
fn a_panel_that_comes_back_about_another_record_has_other_refs() {
    let firn = Firn::showing(
        "<button onclick=edit('Ada')>One</button><button onclick=edit('Bo')>Two</button><aside id=tray></aside><script>
        const edit = (name) => (tray.innerHTML = `<button>Edit ${name}</button><button>Delete</button><button onclick='tray.replaceChildren()'>Close</button>`)</script>",
    );
    let delete = reference(&firn.ok("click text=One"), "Delete");
    firn.ok("batch 'click text=Close' 'click text=Two'");
    firn.refuses(&format!("click {delete}"), "STALE_SNAPSHOT");
}

#[test]
fn a_link_keeps_its_ref_in_the_next_document_and_a_button_names_its_like() {
    let firn = Firn::new();
    let page = |title: &str| {
        format!(
            "<nav><a href=/bills>Bills</a><a href=/offers>Offers</a></nav><main><h1>{title}</h1><button>Save</button></main>"
        )
    };
    firn.site.page("/bills", &page("All bills"));
    firn.site.page("/offers", &page("All offers"));
    firn.show(&page("Home"));
    let first = firn.ok("snapshot");
    assert_lacks(&firn.ok(&format!("click {}", reference(&first, "Bills"))), "Offers");
    let reply = firn.ok(&format!("click {}", reference(&first, "Offers")));
    assert_has(&reply, "All offers");
    let error = firn.refuses(&format!("click {}", reference(&first, "Save")), "STALE_SNAPSHOT");
    assert_has(&error, &format!("this one has button \"Save\" {}", reference(&reply, "Save")));
}

#[test]
fn the_agents_own_action_ends_a_ref_if_it_brings_another_record() {
    let firn = Firn::new();
    let rows = |first: &str| {
        format!(
            "<table><tr><td id=it>{first}<td>Acme<td><button>Refund</button><tr><td>7<td>Brig<td><button>Refund</button></table>"
        )
    };
    let next = |text: &str| format!("<p><button onclick=\"it.textContent = '{text}'\">Next</button>");
    let menu = "<div role=menu id=it hidden><div role=menuitem>Refund</div></div>";
    let more = |name: &str| format!("<li>{name} <button onclick='it.hidden = false'>More</button>");
    for (page, first, then) in [
        (rows("1001") + &next("1004"), "", "click text=Next"),
        (rows("staging") + &next("production"), "", "click text=Next"),
        (rows("2031-03-03").replacen("<button", "<button onclick=\"it.textContent = '2031-03-02'\"", 1), "", "click 'text=Refund >> nth=0'"),
        ("<input aria-label=Search oninput='it.textContent = value'><div><h3 id=it>Ada</h3><button>Refund</button></div>".into(), "", "fill label=Search Bo"),
        (next("Bo") + "<div><b id=it>Ada</b><button>Refund</button></div>", "", "click text=Next"),
        (format!("<ul>{}{}</ul>{menu}", more("Ada"), more("Bo")), "click 'text=More >> near=Ada'", "click 'text=More >> near=Bo'"),
    ] {
        firn.show(&page);
        (!first.is_empty()).then(|| firn.ok(first));
        let refund = reference(&firn.ok("snapshot"), "Refund");
        firn.ok(then);
        assert_has(&firn.refuses(&format!("click {refund} --timeout 0"), "STALE_SNAPSHOT"), "\"Refund\" @e");
    }
}

#[test]
fn an_empty_row_keeps_its_refs_as_it_is_filled() {
    let row = "<tr><td><input><td><input type=checkbox>";
    let firn = Firn::showing(&format!("<table><tr><th>Shelf<th>On loan{row}{row}</table>"));
    let page = firn.ok("snapshot");
    firn.ok(&format!(
        "batch 'fill {} C3' 'check {}'",
        reference(&page, "[near=\"Shelf"),
        reference(&page, "[near=\"On loan")
    ));
}

#[test]
fn a_refusal_names_no_sibling_that_was_there_before() {
    let firn = Firn::new();
    let page = "<p><button>draft-1.txt</button><p><button id=it>draft-3.txt</button>";
    assert_lacks(&click_after(&firn, page, "draft-3", "it.remove()").refused("STALE_SNAPSHOT"), "draft-1");
    let page = "<p>Colour <button id=it>Red</button>";
    assert_has(
        &click_after(&firn, page, "Red", "it.outerHTML = '<button>Blue</button>'").refused("STALE_SNAPSHOT"),
        "is now button \"Blue\" @e",
    );
}
