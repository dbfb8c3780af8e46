use serde_json::{Value, json};

use super::vite_project;
use crate::support::{Firn, assert_has, assert_lacks};

fn line_of(place: &Value) -> Value {
    place["file"].as_str().map(|file| format!("{file}:{}", place["line"])).into()
}

#[test]
fn an_element_leads_to_its_component_in_each_framework() {
    let firn = vite_project(json!([]));
    firn.ok("up");
    let cases: Vec<Value> = serde_json::from_str(&firn.read("cases.json")).unwrap();
    assert_eq!(cases.len(), 4);
    for case in cases {
        firn.ok(&format!("open /{}", case["page"].as_str().unwrap()));
        let found = firn.data(&format!("source '{}' --timeout 30", case["locator"].as_str().unwrap()));
        let owner = |one: &Value| json!({"name": one["name"], "usedAt": line_of(&one["used_at"])});
        let mut expected = case.clone();
        expected["props"]["apiToken"] = "[redacted]".into();
        let actual = json!({
            "page": case["page"], "locator": case["locator"], "framework": found["framework"], "element": line_of(&found["place"]),
            "component": found["component"]["name"], "usedAt": line_of(&found["component"]["used_at"]),
            "owners": Value::from_iter(found["owners"].as_array().unwrap().iter().map(owner)), "props": found["props"],
            "handler": {"event": found["listeners"][0]["event"], "place": line_of(&found["listeners"][0]["place"])},
        });
        assert_eq!(actual, expected);
    }
}

#[test]
fn any_page_has_its_listeners_and_no_compiled_place_passes_for_a_source() {
    let firn = Firn::new();
    // The one mapping puts the script's first line at line 7 of cart.ts.
    firn.site.script(
        "/a.js.map",
        r#"{"version": 3, "sources": ["src/cart.ts"], "names": [], "mappings": "AAMA"}"#,
    );
    firn.site.script("/a.js", "mapped.onclick = () => 1;\n//# sourceMappingURL=a.js.map");
    firn.site.script("/b.js", "lost.onclick = () => 1;\n//# sourceMappingURL=gone.js.map");
    firn.site.script("/c.js", "\nlist.addEventListener('keydown', () => 1);");
    firn.show(
        "<button id=mapped>A</button><button id=lost>B</button><ul id=list><li>Item</ul><p onclick=go()>Inline</p><i id=native>Native</i><script>native.onclick = Math.abs</script>
        <script src=a.js></script><script src=b.js></script><script src=c.js></script>",
    );
    let mapped = firn.ok("source css=#mapped");
    assert_has(&mapped, "\nlistener click src/cart.ts:7:1\nunknown: ");
    assert_lacks(&mapped, " component ");
    let lost = firn.ok("source css=#lost");
    assert_has(&lost, "unknown: the place of its listeners");
    assert_lacks(&lost, "b.js");
    assert_has(&firn.ok("source text=Item"), "listener keydown c.js:2:34 (on the enclosing ul)");
    let inline = firn.ok("source text=Inline");
    assert_has(&inline, &format!("listener click {}", firn.site.url("/")));
    assert_has(&inline, "in the HTML as it was served");
    assert_has(&firn.ok("source css=#native"), "unknown: the place of its listeners");
    firn.refuses("source css=#none --timeout 50ms", "ELEMENT_NOT_FOUND");
}
