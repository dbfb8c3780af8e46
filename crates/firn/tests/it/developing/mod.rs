//! The development loop: services that stay up, the code behind a failure or an element, and runs of what has changed.

mod changed;
#[cfg(target_os = "linux")] // It needs Xvfb.
mod pick;
mod repair;
mod server_errors;
mod source;
mod up;

use serde_json::{Value, json};

use crate::support::project::{configure, page};
use crate::support::{Firn, repository, system};

const INDEX: &str = r#"<!doctype html><title>Shop</title><h1></h1><button onclick="fetch('/api/order', {method: 'POST'})">Order</button>
<button onclick="fetch('/api/crash')">Crash</button><script type="module" src="/main.js"></script>"#;
const MAIN: &str = r#"import { cart } from "./cart.js";
import { help } from "./help.js";
import { label } from "./shared.js";
const routes = { "/cart": cart, "/help": help, "/label": label, "/price": async () => (await fetch("/api/price")).text() };
document.querySelector("h1").textContent = await routes[location.pathname]();
"#;
const CART: &str = "export function cart() {\n  debugger;\n  return 'Cart';\n}\nexport function unused() {\n  return 'never';\n}\n";
const SHARED: &str =
    "export function label() {\n  return 'Label';\n}\nexport function price() {\n  return 5;\n}\n";

fn sees(name: &str, text: &str) -> Value {
    let assertion = json!({"action": "assert", "locator": {"css": "h1"}, "texts": [text], "exact": true, "timeoutMs": 1500});
    page(name, json!([{"action": "navigate", "url": format!("/{name}")}, assertion]))
}

fn configure_shop(firn: &Firn, tests: Value) {
    let service = json!({"name": "web", "port": "auto", "command": ["node", "server.js"]});
    configure(firn, json!({"services": [service], "baseUrl": "${{ services.web.url }}", "tests": tests}));
}

/// A project of plain modules, which every page loads all of. Its services end with its folder.
fn shop() -> Firn {
    let mut firn = Firn::new();
    firn.set_env("DEPOT_TOKEN", "depot0123456789abcdef");
    firn.write("server.js", firn.read(repository().join("crates/firn/tests/shop/server.js")));
    for (name, text) in [("index.html", INDEX), ("main.js", MAIN), ("cart.js", CART), ("shared.js", SHARED)] {
        firn.write(name, text);
    }
    firn.write("help.js", "export function help() {\n  return 'Help';\n}\n");
    firn.write("package.json", r#"{"type": "module"}"#);
    configure_shop(&firn, json!([sees("cart", "Cart"), sees("help", "Help"), sees("price", "5")]));
    firn
}

#[track_caller]
fn edit(firn: &Firn, file: &str, from: &str, to: &str) {
    let text = firn.read(file);
    assert!(text.contains(from), "{text}");
    firn.write(file, text.replace(from, to));
}

/// A copy of the Vite project that has a page for each framework.
fn vite_project(tests: Value) -> Firn {
    let (firn, from) = (Firn::new(), repository().join("crates/firn/tests/components"));
    for (path, _) in firn_os::files::walk(&from, &|_| true) {
        firn.write(path.strip_prefix(&from).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    system::link(repository().join("node_modules"), firn.folder().join("node_modules"));
    firn.write("package.json", r#"{"type": "module"}"#);
    let command = ["node", "node_modules/vite/bin/vite.js", "--configLoader", "native"];
    let service =
        json!({"name": "web", "port": "auto", "command": command, "env": {"CACHE_DIR": ".firn/vite"}});
    configure(&firn, json!({"services": [service], "baseUrl": "${{ services.web.url }}", "tests": tests}));
    firn
}
