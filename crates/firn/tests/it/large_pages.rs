//! A large page's outline is kept between commands. It must read as if the whole page had been walked.

use serde_json::Value;

use crate::support::{Firn, Response, Site, assert_has, assert_lacks, reference, repository};

/// The last three reach rare cases: a rule that is edited in place, and names that hold a hidden field's value.
const SEEDS: [u32; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 62, 177, 188];

fn serve_modules(site: &Site, path: &'static str, folder: &str) {
    let folder = repository().join(folder);
    site.route(path, move |request| {
        let source = std::fs::read(folder.join(&request.path[path.len()..])).unwrap();
        Response::new(200, "text/javascript", source)
    });
}

/// `../kept-outline/` makes the pages and the changes, and compares.
#[test]
fn after_random_changes_the_kept_outline_equals_a_whole_walk() {
    let firn = Firn::new();
    serve_modules(&firn.site, "/page/", "crates/firn-engine/page");
    serve_modules(&firn.site, "/trial/", "crates/firn/tests/kept-outline");
    firn.ok(&format!("open {}", firn.site.page("/", "<body>")));
    firn.ok("eval \"import('/trial/main.js').then(() => true)\"");
    let mut totals = Value::Null;
    for seed in SEEDS {
        firn.ok(&format!("eval trial.start({seed}) --timeout 120s"));
        for round in 1..=3 {
            firn.ok(&format!("mouse-move {} {}", 20 + round * 17, (seed * 53 + round * 190) % 700));
            totals = serde_json::from_str(&firn.ok("eval trial.run(20) --timeout 120s")).unwrap();
        }
    }
    // Walking the whole page each time would pass too.
    let share = |part: &str, whole: &str| totals[part].as_f64().unwrap() / totals[whole].as_f64().unwrap();
    assert!(share("keptLines", "lines") > 0.6 && share("keptIdentities", "identities") > 0.25, "{totals}");
}

fn orders(top: &str) -> String {
    let row = |row| {
        format!(
            "<tr><td><input type=checkbox><td><a href=/orders/{row}>Order {row}</a><td>Paid<td><button>Refund</button>"
        )
    };
    format!(
        "<main><h1>Orders</h1>{top}<table onclick=\"if (event.target.matches('button')) refund(event.target)\">
        <tr><th>Pick<th>Order<th>State<th>Action{}</table><p>Refunds: <output>0</output></main><script>
        refund = (button) => {{ button.parentNode.previousSibling.textContent = 'Refunded'; document.querySelector('output').value++ }}
        </script>",
        (0..400).map(row).collect::<String>()
    )
}

#[test]
fn a_reply_tells_what_no_mutation_shows() {
    let firn = Firn::new();
    let foreign = Response::new(200, "text/css", "#more:not(:checked) ~ .more { display: none }");
    firn.site.serve("/foreign.css", foreign);
    firn.show(&orders(
        "<link rel=stylesheet href={{AWAY}}/foreign.css><style>.sale { display: none } input:not(:focus) + .tip { display: none }</style>
        <div><input type=checkbox id=more aria-label=More><p class=more>Gift wrap</div>
        <div><input aria-label=Code><p class=tip>Six letters</div><p class=sale>Half price<div id=host></div><p id=plain>Details
        <p><button onclick=\"document.styleSheets[1].cssRules[0].style.display = 'block'\">Sale</button>
        <button onclick=\"document.querySelector('tr + tr input').checked = true\">First</button>
        <button onclick=\"host.attachShadow({mode: 'closed'}).innerHTML = '<b>Widget</b>'; plain.onclick = () => {}; this.title = 'Done'\">Load</button>",
    ));
    let snapshot = firn.ok("snapshot");
    let click = |name: &str| firn.ok(&format!("click {}", reference(&snapshot, &format!("\"{name}\""))));
    assert_has(&click("Sale"), "+ text \"Half price\"");
    assert_has(&click("First"), "[checked]");
    assert_has(&click("Code"), "+ text \"Six letters\"");
    assert_has(&click("More"), "\"Gift wrap\"");
    assert_has(&click("More"), "- text \"Gift wrap\"");
    let loaded = click("Load");
    assert_has(&loaded, "text \"Widget\"");
    assert_has(&loaded, "clickable \"Details\"");
}

#[test]
fn a_rule_that_a_script_edits_can_set_one_of_many_alike_elements_apart() {
    let firn = Firn::showing(&format!(
        "<style>p:last-of-type {{ color: red }}</style>{}<p>Draft",
        "<p>Note".repeat(500)
    ));
    assert_has(&firn.ok("snapshot --all"), "Draft");
    firn.ok("eval \"document.styleSheets[0].cssRules[0].style.color = 'transparent'\"");
    assert_lacks(&firn.ok("snapshot --all"), "Draft");
}

#[test]
fn replies_and_refs_are_those_of_a_whole_walk() {
    let replies = |tail: &str| {
        let firn = Firn::new();
        firn.show(&(orders("<input aria-label=Note><button onclick=\"document.querySelector('tr + tr').remove()\">Drop</button>") + tail));
        let all = firn.ok("snapshot --all");
        let after = |line: &str, name: &str| reference(&all[all.find(line).unwrap()..], name);
        let steps = [
            format!("click {}", after("Order 200", "Refund")),
            format!("check {}", after("Order 300", "checkbox")),
            format!("fill {} Urgent", after("Note", "Note")),
            format!("click {}", after("Drop", "Drop")),
            format!("click {}", after("Order 0", "Refund")),
            format!("click {}", after("Order 399", "Refund")),
            "snapshot".to_owned(),
            "snapshot --all".to_owned(),
        ];
        steps.map(|step| firn.run(&step)).map(|outcome| outcome.out + &outcome.err)
    };
    // A change of the root's attributes may restyle anything.
    let restless = "<script>for (const type of ['click', 'input']) addEventListener(type, () => document.documentElement.toggleAttribute('lang'))</script>";
    let kept = replies("");
    assert_has(&kept[0], "\"Refunded\" (in \"Order 200\")\n~ status \"1\"");
    assert_has(&kept[4], "STALE_SNAPSHOT");
    assert_has(&kept[6], "link \"Order 399\"");
    assert_lacks(&kept[6], "link \"Order 200\"");
    assert_eq!(kept, replies(restless));
}

#[test]
fn a_step_that_is_kept_names_its_row_and_minds_rivals_outside_the_outline() {
    let firn = Firn::new();
    firn.show(&orders(
        "<button>Save</button><nav style='height: 0; overflow: hidden'><button>Save</button></nav>",
    ));
    let all = firn.ok("snapshot --all");
    firn.ok(&format!("click {}", reference(&all, "Save")));
    firn.ok(&format!("click {}", reference(&all[all.find("Order 200").unwrap()..], "Refund")));
    firn.ok("verify-text Refunded");
    firn.ok("keep refund");
    assert_has(&firn.read("firn.config.json"), "Order 200");
    firn.ok("run");
}
