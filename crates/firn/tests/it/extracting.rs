//! `firn extract`. The pages in `tests/extraction/` have one kind of collection each.

use serde_json::{Value, json};

use crate::support::project::{configure, evidence, page};
use crate::support::{Firn, Response, assert_has, assert_lacks, cases_in, reference};

/// Whether the cell is the expected text, as which a number may have been written.
fn is_same(cell: &Value, expected: &Value) -> bool {
    let as_number = expected.as_str().and_then(|text| text.replace(',', "").parse::<f64>().ok());
    cell == expected || (cell.is_number() && cell.as_f64() == as_number) || (cell.is_null() && expected == "")
}

fn fault_in(data: &Value, expected: &Value, origin: &str) -> Option<String> {
    let rows = data["rows"].as_array().unwrap();
    let holds = match expected["column"].as_str() {
        Some(column) => {
            rows.len() as u64 == expected["count"]
                && rows.iter().zip(1..).all(|(row, number)| row[column] == number)
        }
        None => {
            let actual: Vec<Value> =
                serde_json::from_str(&json!(rows).to_string().replace(origin, "")).unwrap();
            let wanted = expected["rows"].as_array().unwrap();
            let is_alike = |(row, wanted): (&Value, &Value)| {
                let (row, wanted) = (row.as_object().unwrap(), wanted.as_object().unwrap());
                row.keys().eq(wanted.keys()) && row.iter().all(|(name, cell)| is_same(cell, &wanted[name]))
            };
            actual.len() == wanted.len() && actual.iter().zip(wanted).all(is_alike)
        }
    };
    let says_it = data["reason"].as_str().unwrap().contains(expected["reason"].as_str().unwrap_or_default());
    (!holds || !says_it || data["stopped"] != expected["stopped"].as_str().unwrap_or("end"))
        .then(|| format!("{} {}", data["reason"], firn_core::text::shorten(&data["rows"].to_string(), 1500)))
}

#[test]
fn every_kind_of_collection_gives_its_rows() {
    let (firn, mut faults) = (Firn::new(), Vec::new());
    for (name, html, expected) in cases_in("extraction") {
        firn.ok(&format!("open {}", firn.site.page(&format!("/{name}.html"), &html)));
        let arguments = expected["arguments"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let outcome =
            firn.run_words(&Vec::from_iter(["extract", "--all", "--json"].into_iter().chain(arguments)));
        let reply: Value = outcome.out.parse().unwrap();
        let fault = if outcome.status == 0 {
            fault_in(&reply["data"], &expected, &firn.site.url(""))
        } else {
            Some(reply["error"]["message"].to_string())
        };
        faults.extend(fault.map(|fault| format!("{name}: {fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Pages of two rows with numbered links. The page `broken` answers 500.
fn serve_pages(firn: &Firn, last: u32, broken: u32) -> String {
    firn.site.route("/orders", move |request| {
        let own: u32 = request.query.get("p").map_or(1, |number| number.parse().unwrap());
        let rows = String::from_iter([2 * own - 1, 2 * own].map(|id| format!("<tr><th>{id}<td>Lamp")));
        let link = |number| if number == own { format!("<span aria-current=page>{number}</span> ") } else { format!("<a href=?p={number}>{number}</a> ") };
        let pager = String::from_iter((1..=last).map(link));
        let html = format!("<h1>Orders</h1><table><thead><tr><th>Id<th>Item</thead>{rows}</table><p class=paginator>{pager}</p>");
        if own == broken { Response::html(500, "Oops") } else { Response::html(200, &html) }
    })
}

#[test]
fn the_list_of_candidates_leads_to_all_pages_and_a_part_says_that_it_is_one() {
    let firn = Firn::new();
    let open = format!("open {}", serve_pages(&firn, 3, 0));
    firn.ok(&open);
    let listed = firn.ok("extract");
    assert_has(&listed, "2 rows, more with --next auto\n columns \"Id\", \"Item\"");
    let table = listed.split_whitespace().find(|word| word.starts_with('@')).unwrap().trim_end_matches(':');
    let first = firn.run(&format!("extract {table}"));
    let verdict = "2 rows, INCOMPLETE: the page has a control for more rows: add --next auto";
    assert_has(&first.err, verdict);
    assert_eq!(first.ok(), format!("Id,Item\n1,Lamp\n2,Lamp\n… {verdict}"));

    let second = reference(&firn.ok("snapshot"), "link \"2\"");
    let saved = firn.ok(&format!("extract {table} --next {second} --output all.jsonl"));
    assert_has(&saved, "all.jsonl: 6 rows on 3 pages, complete: ");
    assert!(saved.ends_with("\nId,Item\n1,Lamp\n2,Lamp\n3,Lamp"), "{saved}");
    assert_eq!(
        firn.read("all.jsonl"),
        String::from_iter((1..=6).map(|id| format!("{{\"Id\":{id},\"Item\":\"Lamp\"}}\n")))
    );
    firn.refuses("extract --output all.jsonl", "FILE_EXISTS");

    firn.ok(&open);
    assert_has(&firn.refuses("extract role=table --next text=Nxet", "ELEMENT_NOT_FOUND"), "Nxet");
    let cut = firn.data("extract --next auto --limit 3");
    assert_eq!(
        (&cut["count"], &cut["complete"], &cut["stopped"]),
        (&json!(3), &json!(false), &json!("limit"))
    );
}

#[test]
fn a_walk_that_breaks_off_fails_and_its_rows_get_another_name() {
    let firn = Firn::new();
    firn.ok(&format!("open {}", serve_pages(&firn, 4, 3)));
    assert_has(
        &firn.refuses("extract role=table --next auto --output all.csv", "EXTRACTION_INCOMPLETE"),
        "4 rows on 2 pages, INCOMPLETE",
    );
    assert!(!firn.folder().join("all.csv").exists());
    assert_eq!(firn.read("all.partial.csv").lines().count(), 5);
    firn.ok(&format!("open {}", serve_pages(&firn, 4, 2)));
    firn.refuses("extract role=table --next auto --output all.csv", "EXTRACTION_INCOMPLETE");
    assert_eq!(["all.partial.csv", "all-2.partial.csv"].map(|name| firn.read(name).lines().count()), [5, 3]);

    firn.site.serve("/more", Response::html(503, ""));
    firn.show("<ul><li>One<li>Two<li>Three</ul><button onclick=\"fetch('/more')\">Load more</button>");
    assert_has(&firn.refuses("extract css=ul --next 'text=Load more'", "EXTRACTION_INCOMPLETE"), "503");
}

#[test]
fn rows_that_are_stale_or_come_again_never_pass_for_all() {
    let firn = Firn::new();
    let table = |cell: &str| format!("<tr><th>Id<th>Item<tr><td>1<td>{cell}<tr><td>2<td>{cell}");
    firn.show(&format!(
        "<table aria-busy=true id=found>{}</table><script>setTimeout(() => {{ found.innerHTML = '{}'; found.ariaBusy = false }}, 1000)</script>",
        table("Stale"), table("Fresh")
    ));
    assert_eq!(firn.ok("extract role=table"), "Id,Item\n1,Fresh\n2,Fresh");

    let last = firn.site.page("/last", &format!("<table>{}</table>", table("Lamp")));
    firn.show(&format!("<table>{}</table><a rel=next href={last}>Next</a>", table("Lamp")));
    let repeated = firn.data("extract role=table --next auto");
    assert_eq!((&repeated["count"], &repeated["stopped"]), (&json!(2), &json!("doubt")));
}

#[test]
fn no_cell_is_a_formula_and_only_numbers_are_numbers() {
    let firn = Firn::showing(
        "<table lang=de><tr><th>=Name<th>Sum<th>Zip<th>Version
        <tr><td>=HYPERLINK(\"x\")<td>-1.234,50<td>01234<td>1.9<tr><td>@a, b<td>7<td>20095<td>1.10<tr><td>-2+3<td><td>10115<td>2.0</table>",
    );
    assert_eq!(
        firn.ok("extract role=table"),
        "'=Name,Sum,Zip,Version\n\"'=HYPERLINK(\"\"x\"\")\",\"-1.234,50\",01234,1.9\n\"'@a, b\",7,20095,1.10\n'-2+3,,10115,2.0"
    );
    let rows: Value = firn.ok("extract role=table --format json").parse().unwrap();
    assert_eq!(
        rows[0],
        json!({"=Name": "=HYPERLINK(\"x\")", "Sum": -1234.5, "Zip": "01234", "Version": "1.9"})
    );
    assert_eq!((&rows[1]["Zip"], &rows[2]["Sum"]), (&json!("20095"), &Value::Null));
}

#[test]
fn a_stored_secret_is_in_no_file() {
    let firn = Firn::showing("<table><tr><th>User<th>Note<tr><td>Ada<td>it is hunter-2-hunter</table>");
    firn.store_secret("PASS", &firn.site.url(""), "hunter-2-hunter");
    firn.ok("extract role=table --output users.json");
    assert_has(&firn.read("users.json"), "Ada");
    assert_lacks(&firn.read("users.json"), "hunter");
}

#[test]
fn a_step_keeps_the_rows_as_a_value_and_as_evidence() {
    let firn = Firn::new();
    let url = serve_pages(&firn, 2, 0);
    firn.site.page("/import", "");
    let steps = |count: u32| {
        json!([
            {"action": "navigate", "url": url},
            {"action": "extract", "as": "orders", "locator": {"role": "table"}, "next": "auto", "count": count,
             "fields": [{"name": "id", "locator": {"css": "th"}}]},
            {"action": "request", "method": "POST", "url": firn.site.url("/import"), "body": {"all": "${{ orders }}"}},
        ])
    };
    configure(&firn, json!({"tests": [page("right", steps(4)), page("wrong", steps(5))]}));
    firn.refuses("run", "TEST_FAILED");
    assert_eq!(firn.site.await_request("/import").body, r#"{"all":[{"id":1},{"id":2},{"id":3},{"id":4}]}"#);
    let (folder, report) = evidence(&firn);
    assert_has(report["tests"][1]["error"]["message"].as_str().unwrap(), "expected 5 rows, found 4 rows");
    assert_eq!(std::fs::read_dir(folder.join("artifacts")).unwrap().count(), 2);
}
