//! History, tabs and search.

use crate::support::{Firn, Response, assert_has, reference};

#[test]
fn back_forward_and_reload_say_where_they_arrive() {
    let firn = Firn::new();
    let [first, second] = ["First", "Second"]
        .map(|name| firn.site.page(&format!("/{name}"), &format!("<title>{name}</title>")));
    let redirect = firn.site.serve("/moved", Response::html(302, "").with("Location", "/Second"));
    firn.ok(&format!("open {}", first.trim_start_matches("http://")));
    firn.refuses("back", "NAVIGATION_FAILED");
    let arrived = format!("t1 {second} 200 \"Second\"");
    assert_eq!(firn.ok(&format!("open {redirect}")), arrived);
    assert_eq!(firn.ok("back"), format!("t1 {first} 200 \"First\""));
    assert_eq!(firn.ok("forward"), arrived);
    firn.refuses("forward", "NAVIGATION_FAILED");
    firn.eval("window.before = 1");
    assert_eq!(firn.ok("reload"), arrived);
    assert_eq!(firn.ok("eval window.before"), "undefined");
    assert_has(&firn.ok(&format!("open {second}#part")), "/Second#part");
}

#[test]
fn back_also_undoes_the_navigation_of_a_frame() {
    let firn = Firn::new();
    firn.site.page("/first", "<a href=/second>Next</a>");
    firn.site.page("/second", "<p>Second");
    firn.show("<iframe src={{AWAY}}/first></iframe>");
    for line in ["click text=Next", "verify-text Second", "back", "verify-text Next"] {
        firn.ok(line);
    }
}

#[test]
fn a_ref_ends_with_its_document_and_is_never_given_again() {
    let firn = Firn::showing("<button>Delete</button>");
    let former = reference(&firn.ok("snapshot"), "Delete");
    firn.ok("reload");
    assert_ne!(reference(&firn.ok("snapshot"), "Delete"), former);
    firn.refuses(&format!("click {former}"), "STALE_SNAPSHOT");
}

#[test]
fn tabs_are_listed_switched_and_closed() {
    let firn = Firn::showing("<title>One</title>");
    let (one, two) = (firn.site.url("/page"), firn.site.page("/two", "<title>Two</title>") + "?a=1");
    firn.ok(&format!("new-tab {two}"));
    assert_eq!(firn.ok("tabs"), format!("t1 {one} \"One\"\nt2 {two} \"Two\" [current]"));
    firn.ok("switch-tab t1");
    assert_eq!(firn.eval("document.title"), "One");
    assert_eq!(firn.ok("close-tab"), format!("closed t1; now on t2 {two}"));
    firn.refuses("switch-tab t1", "TAB_NOT_FOUND");
    assert_eq!(firn.ok("close-tab t2"), "closed t2");
    firn.refuses("snapshot", "NO_ACTIVE_TAB");
    assert_eq!(firn.ok("new-tab"), "t3 about:blank");
}

#[test]
fn search_opens_the_results_in_a_new_tab() {
    let mut firn = Firn::showing("<p>Hi");
    firn.set_env("FIRN_SEARCH_URL", firn.site.page("/search", "<p>Results") + "?q={query}");
    assert_has(&firn.ok("search 'lamps & shades #1'"), "t2 ");
    assert_eq!(firn.site.await_request("/search").query["q"], "lamps & shades #1");
}

#[test]
fn the_page_after_a_failed_first_load_has_its_status() {
    let firn = Firn::new();
    firn.refuses(&format!("open 127.0.0.1:{}", crate::support::free_port()), "NAVIGATION_FAILED");
    assert_has(&firn.ok(&format!("open {}", firn.site.serve("/gone", Response::html(404, "Gone")))), " 404");
}

#[test]
fn a_file_is_opened_only_when_that_is_allowed() {
    let firn = Firn::new();
    let url = url::Url::from_file_path(firn.write("a page.html", "<p>Local")).unwrap();
    firn.refuses(&format!("open {url}"), "URL_REFUSED");
    firn.ok(&format!("open {url} --allow-file"));
    assert_eq!(firn.ok("text"), "Local");
}

#[test]
fn a_reload_that_sends_a_form_again_says_so() {
    let firn = Firn::showing("<form method=post action=/order><button>Order</button></form>");
    firn.site.page("/order", "Thank you");
    let says_so = || {
        let reloaded = firn.run("reload");
        (reloaded.out + &reloaded.err).contains("was sent again")
    };
    assert!(!says_so());
    firn.ok("click text=Order");
    assert!(says_so());
}
