//! Several clients on one daemon, and what they see of a crash.

use serde_json::json;

use crate::support::{Firn, Mcp, assert_has, await_exit, signal, system};

#[test]
fn clients_share_a_login_but_not_their_tabs_which_go_with_them() {
    let firn = Firn::showing("<title>Mine</title><script>document.cookie = 'user=ada'</script>");
    let page = |title: &str| json!({"url": firn.site.page(&format!("/{title}"), &format!("<title>{title}</title>"))});
    let [mut one, mut two, mut apart] = ["", "", "--isolated"].map(|flags| Mcp::start(&firn, flags));
    for (client, title, cookie) in
        [(&mut one, "One", "user=ada"), (&mut two, "Two", "user=ada"), (&mut apart, "Apart", "")]
    {
        client.ok("open", page(title));
        assert_eq!(client.data("eval", json!({"code": "document.cookie"})), cookie);
        assert_eq!(client.ok("inspect", json!({"what": "tabs"})).lines().count(), 1);
    }
    two.refuses("snapshot", json!({"tab": "t2"}), "TAB_NOT_FOUND");
    one.ok("open", json!({"url": page("Sub")["url"], "agent": "helper"}));
    assert_eq!(one.data("eval", json!({"code": "document.title"})), "One");
    assert_eq!(firn.ok("status").matches("mcp-").count(), 4);
    drop((one, apart));
    assert_eq!(firn.ok("status").matches("mcp-").count(), 1);
    assert_eq!(two.data("eval", json!({"code": "document.title"})), "Two");

    Mcp::start(&firn, "--keepAlive").ok("open", page("Kept"));
    assert_has(&Mcp::start(&firn, "--keep-alive").ok("inspect", json!({"what": "tabs"})), "Kept");
}

#[test]
fn a_crashed_browser_or_daemon_is_reported_and_started_again() {
    let firn = Firn::new();
    let page = json!({"url": firn.site.page("/a", "<title>Shop</title>")});
    let mut client = Mcp::start(&firn, "");
    client.ok("open", page.clone());
    for (pid_of, report) in
        [(Firn::browser_pid as fn(&Firn) -> u32, "browser ended"), (Firn::daemon_pid, "daemon had ended")]
    {
        let (browser, pid) = (firn.browser_pid(), pid_of(&firn));
        if pid == browser {
            system::kill_browser(pid);
        } else {
            signal("KILL", pid);
        }
        await_exit(pid);
        await_exit(browser);
        assert_has(&client.call("open", page.clone()).unwrap_or_else(|error| error), report);
        assert_has(&client.ok("open", page.clone()), "Shop");
        assert_eq!(client.data("eval", json!({"code": "document.title"})), "Shop");
    }
}
