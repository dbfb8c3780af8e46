//! Finding and getting a browser, and what is said when it will not start.

#[cfg(unix)]
use std::io::{Cursor, Write};

#[cfg(unix)]
use serde_json::json;
#[cfg(unix)]
use zip::write::SimpleFileOptions;

#[cfg(target_os = "linux")]
use crate::support::write_script;
use crate::support::{Firn, assert_has};
#[cfg(unix)]
use crate::support::{Response, real_browser};

#[cfg(unix)] // The browser is a shell script.
#[test]
fn a_browser_that_will_not_start_is_quoted_with_the_remedy() {
    let mut firn = Firn::new();
    for (said, remedy) in [
        ("Running as root without --no-sandbox is not supported.", "ordinary user"),
        ("No usable sandbox! If you are running on Ubuntu 23.10+", "AppArmor"),
        ("Failed to create /home/ada/snap/.firn/SingletonLock: Permission denied", "hidden folders"),
        ("chrome: error while loading shared libraries: libnss3.so", "firn setup --with-deps"),
        ("DevTools remote debugging is disallowed by the system admin.", "administrator"),
        ("Something new.", "firn doctor"),
    ] {
        firn.use_browser(&format!("echo '[1:1:0101/000000.0:ERROR:main.cc:1] {said}' >&2; exit 1"));
        let error = firn.refuses("open about:blank", "LAUNCH_FAILED");
        assert_has(&error, &format!("did not start: \"{said}\""));
        assert_has(&error, remedy);
    }
}

#[test]
fn doctor_passes_a_working_machine_and_names_what_is_wrong_with_another() {
    let mut firn = Firn::new();
    assert_eq!(firn.data("doctor")["overall_status"], "healthy");
    assert_eq!(firn.ok("status"), "stopped");
    #[cfg(unix)]
    {
        firn.use_browser("echo Chromium 99.0.1.2; exit");
        assert_has(&firn.run("doctor").out, "FAIL browser: UNSUPPORTED: Chromium 99.0.1.2 is older");
    }
    firn.set_env("FIRN_BROWSER", "/no/such/browser");
    assert_has(&firn.refuses("doctor", "UNHEALTHY"), "unset it");
    assert_has(&firn.refuses("open about:blank", "BROWSER_NOT_FOUND"), "/no/such/browser");
}

#[cfg(unix)]
fn serve_chrome_for_testing(firn: &mut Firn, archive: Vec<u8>) {
    let url = firn.site.serve("/chrome.zip", Response::new(200, "application/zip", archive));
    let builds = [json!({"platform": firn_os::system::chrome_for_testing_platform(), "url": url})];
    let index = json!({"channels": {"Stable": {"version": "1.2.3.4", "downloads": {"chrome": builds}}}});
    let index = firn.site.serve("/index.json", Response::new(200, "application/json", index.to_string()));
    firn.set_env("FIRN_SETUP_INDEX", index);
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn only_setup_downloads_and_a_failed_download_keeps_the_former_browser() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("chrome-linux64/chrome", SimpleFileOptions::default().unix_permissions(0o755))
        .unwrap();
    write!(archive, "#!/bin/sh\n{}\n", real_browser()).unwrap();
    let mut firn = Firn::new();
    serve_chrome_for_testing(&mut firn, archive.finish().unwrap().into_inner());
    assert_has(&firn.ok("setup"), "already have");
    assert!(firn.site.requests().is_empty());

    firn.set_env("FIRN_BROWSER", "");
    if firn_os::system::chrome_for_testing_platform().is_none() {
        return assert_has(&firn.refuses("setup --force", "SETUP_FAILED"), "no build for this platform");
    }
    let installed = json!(firn.home.join("browsers/chrome-linux64/chrome"));
    assert_eq!(firn.data("setup --force")["executable"], installed);
    serve_chrome_for_testing(&mut firn, b"not an archive".into());
    firn.refuses("setup --force", "SETUP_FAILED");
    firn.show("<p>Hi");
    assert_eq!(firn.data("status")["browsers"][0]["executable"], installed);
}

#[cfg(target_os = "linux")] // It is about Linux's package managers.
#[test]
fn with_deps_asks_the_package_manager_and_reports_its_failure() {
    let mut firn = Firn::new();
    let tools = firn.write("tools/calls", "").parent().unwrap().to_owned();
    write_script(&tools.join("sudo"), "exec \"$@\"");
    write_script(&tools.join("apt-get"), "echo \"$*\" >> tools/calls; [ $1 = update ]");
    firn.set_env("PATH", tools);
    assert_has(&firn.refuses("setup --with-deps --force", "SETUP_FAILED"), "install -y chromium ended");
    assert_eq!(firn.read("tools/calls"), "update\ninstall -y chromium\n");
}
