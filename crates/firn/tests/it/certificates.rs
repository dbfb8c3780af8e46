//! Exactly the given certificates are trusted, and a client certificate goes to its own origin.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Mcp, Outcome, Server, assert_has, free_port};

const CERTIFICATES: &str = "set -e
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
for name in own stranger authority client; do $new -subj /CN=$name -keyout $name.key -out $name.pem; done
signed() { $new -subj /CN=$1 -keyout $1.key -out $1.pem -CA $3.pem -CAkey $3.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:$2; }
$new -subj /CN=named -keyout named.key -out named.pem -addext subjectAltName=DNS:dev.test
signed signed localhost authority; signed misnamed shop.test authority; signed forged localhost named
cat client.pem client.key > both.pem";

const SERVER: &str = "const {readFileSync: read} = require('fs'), [name, port] = process.argv.slice(1);
const options = {cert: read(name + '.pem'), key: read(name + '.key'), requestCert: name == 'signed', rejectUnauthorized: false};
require('https').createServer(options, (asked, out) => out.end('Hello ' + (asked.socket.getPeerCertificate().subject?.CN ?? 'nobody'))).listen(port, '127.0.0.1')";

fn project() -> Firn {
    let firn = Firn::new();
    Outcome::of(firn.program("sh").args(["-c", CERTIFICATES]).spawn().unwrap()).ok();
    firn
}

fn serve(firn: &Firn, name: &str) -> (Server, String) {
    let port = free_port();
    (
        Server::start(firn.program("node").args(["-e", SERVER, name, &port.to_string()]), port),
        format!("https://localhost:{port}"),
    )
}

#[test]
fn a_browser_trusts_the_given_certificates_and_no_others() {
    let firn = project();
    let [own, stranger, signed, signed_too, misnamed, forged] =
        ["own", "stranger", "signed", "signed", "misnamed", "forged"].map(|name| serve(&firn, name));
    assert_has(&firn.run(&format!("open {}", own.1)).err, "--trust-certificate");
    firn.ok("stop");
    let flags = format!(
        "--trust-certificate own.pem --trust-certificate named.pem --trust-certificate authority.pem --client-certificate {}=both.pem",
        signed.1
    );
    firn.ok(&format!("open {} {flags}", own.1));
    for (url, greeting) in
        [(&own.1, "Hello nobody"), (&signed.1, "Hello client"), (&signed_too.1, "Hello nobody")]
    {
        firn.ok(&format!("open {url}"));
        firn.ok(&format!("verify-text '{greeting}'"));
    }
    for url in [&stranger.1, &misnamed.1, &forged.1] {
        assert_has(&firn.run(&format!("open {url}")).err, "ERR_CERT");
    }
    assert_has(&firn.refuses("open about:blank --trust-certificate own.key", "FILE_UNUSABLE"), "own.key");
    assert_has(
        &firn.refuses("open about:blank --browser-arg=--ignore-certificate-errors", "INVALID_INPUT"),
        "would weaken TLS",
    );
}

#[test]
fn a_run_trusts_them_for_pages_and_requests_alike() {
    let firn = project();
    let [own, stranger] = ["own", "stranger"].map(|name| serve(&firn, name));
    let tests = [&own.1, &stranger.1]
        .map(|url| {
            ["page", "api"].map(|kind| json!({"name": format!("{kind} {url}"), "type": kind, "url": url}))
        })
        .concat();
    configure(&firn, json!({"policy": {"trustCertificates": ["own.pem"]}, "tests": tests}));
    firn.run("run");
    let report = evidence(&firn).1;
    assert_eq!(statuses(&report), ["failed", "passed", "passed", "failed", "failed"]);
    (2..4).for_each(|index| {
        assert_has(&report["tests"][index]["error"].to_string(), "policy.trustCertificates")
    });
    assert_has(&firn.ok("run --trust-certificate stranger.pem"), "4 passed");

    let service = json!({"name": "web", "port": "auto", "command": ["node", "-e", SERVER, "own", "${{ services.web.port }}"], "ready": {"url": "https://localhost:${{ services.web.port }}", "timeoutMs": 3000}});
    configure(&firn, json!({"services": [service], "tests": [shell("a", "true")]}));
    assert_has(&firn.run("run").err, "policy.trustCertificates");
}

#[test]
fn the_devtools_drop_in_accepts_any_certificate_and_takes_arguments_when_told() {
    let firn = project();
    let (_server, url) = serve(&firn, "stranger");
    let mut mcp = Mcp::start(
        &firn,
        "--tools chrome-devtools --headless --acceptInsecureCerts --chromeArg=--user-agent=Tester",
    );
    mcp.ok("navigate_page", json!({"url": url}));
    assert_has(
        &mcp.ok(
            "evaluate_script",
            json!({"function": "() => document.body.innerText + navigator.userAgent"}),
        ),
        "Hello nobodyTester",
    );
}
