//! Finding and getting a browser, and what is said when it will not start.

#[cfg(unix)]
use std::io::{Cursor, Write};

#[cfg(unix)]
use serde_json::json;
#[cfg(unix)]
use zip::write::SimpleFileOptions;

#[cfg(unix)]
use crate::support::write_script;
use crate::support::{Firn, assert_has};
#[cfg(unix)]
use crate::support::{Response, real_browser};

#[cfg(unix)] // The browser is a shell script.
#[test]
fn a_browser_that_will_not_start_is_quoted_with_the_remedy() {
    let mut firn = Firn::new();
    let for_sandbox = if firn_os::system::is_in_container() { "FIRN_NO_SANDBOX=1" } else { "--with-deps" };
    for (said, remedy) in [
        ("Running as root without --no-sandbox is not supported.", "ordinary user"),
        ("No usable sandbox! If you are running on Ubuntu 23.10+", for_sandbox),
        ("The SUID sandbox helper binary was found, but is not configured correctly.", for_sandbox),
        ("Failed to create SingletonLock for /snap/bin/chromium: Permission denied", "hidden folders"),
        ("chrome: error while loading shared libraries: libnss3.so", "firn setup --with-deps"),
        ("DevTools remote debugging is disallowed by the system admin.", "administrator"),
        ("Cannot read the V8 snapshot.", "looks for a browser that works"),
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
    let builds = ["linux64", "linux-arm64", "mac-arm64", "mac-x64"]
        .map(|platform| json!({"platform": platform, "url": url}));
    let index = json!({"channels": {"Stable": {"version": "1.2.3.4", "downloads": {"chrome": builds}}}});
    let index = firn.site.serve("/index.json", Response::new(200, "application/json", index.to_string()));
    firn.set_env("FIRN_SETUP_INDEX", index);
}

#[cfg(unix)]
fn chrome_for_testing() -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("chrome-linux64/deb.deps", SimpleFileOptions::default()).unwrap();
    write!(archive, "libnss3 (>= 2:3.35)\nlibgbm1\n").unwrap();
    archive
        .start_file("chrome-linux64/chrome", SimpleFileOptions::default().unix_permissions(0o755))
        .unwrap();
    write!(archive, "#!/bin/sh\n{}\n", real_browser()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[cfg(target_os = "linux")] // It is about Linux's package managers.
#[test]
fn on_ubuntu_with_deps_passes_over_the_snap_and_installs_the_libraries_of_a_download() {
    let mut firn = Firn::new();
    serve_chrome_for_testing(&mut firn, chrome_for_testing());
    let tools = firn.write("tools/calls", "").parent().unwrap().to_owned();
    write_script(&tools.join("sudo"), "echo \"$*\" >> tools/calls");
    write_script(&tools.join("chromium"), "exec /snap/bin/no-chromium");
    firn.put_on_path(&tools);
    firn.set_env("FIRN_BROWSER", "");
    let mut command = firn.program("bwrap");
    command.args("--dev-bind / / --unshare-user --uid 1000 --ro-bind".split(' '));
    command
        .arg(firn.write("os-release", "ID=ubuntu\n"))
        .arg(std::fs::canonicalize("/etc/os-release").unwrap());
    command.args([env!("CARGO_BIN_EXE_firn"), "setup", "--with-deps", "--force"]);
    assert_has(
        &crate::support::Outcome::from(command.output().unwrap()).ok(),
        "browsers/chrome-linux64/chrome, which starts",
    );
    assert_has(
        &firn.read("tools/calls"),
        "apt-get update\napt-get satisfy -y --no-install-recommends libnss3 (>= 2:3.35), libgbm1\n",
    );
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn only_setup_downloads_and_a_failed_download_keeps_the_former_browser() {
    let mut firn = Firn::new();
    serve_chrome_for_testing(&mut firn, chrome_for_testing());
    assert_has(&firn.ok("setup"), "already have");
    assert!(firn.site.requests().is_empty());

    firn.set_env("FIRN_BROWSER", "");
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
    assert_has(&firn.refuses("setup --with-deps --force", "SETUP_FAILED"), "chromium-sandbox ended");
    assert_eq!(firn.read("tools/calls"), "update\ninstall -y chromium chromium-sandbox\n");
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn setup_passes_over_a_browser_that_only_tells_its_version_and_doctor_leads_there() {
    let mut firn = Firn::new();
    let tools = firn.write("tools/calls", "").parent().unwrap().to_owned();
    write_script(&tools.join("chromium"), "[ $1 = --version ] && echo Chromium 199.0.0.0");
    let working = write_script(&tools.join("chromium-browser"), &real_browser());
    firn.put_on_path(&tools);
    firn.set_env("FIRN_BROWSER", "");
    assert_has(&firn.refuses("doctor", "UNHEALTHY"), "Next: run firn setup");
    assert_eq!(firn.data("setup")["executable"], json!(working));
    firn.ok("doctor");
    firn.show("<p>Hi");

    firn.set_env("FIRN_BROWSER", tools.join("chromium"));
    for (line, code) in
        [("doctor", "UNHEALTHY"), ("setup", "LAUNCH_FAILED"), ("setup --with-deps", "LAUNCH_FAILED")]
    {
        assert_has(&firn.refuses(line, code), "Next: mend the browser that FIRN_BROWSER names");
    }
}

#[cfg(target_os = "linux")] // GNU sed rewrites what the browser says.
#[test]
fn a_feature_that_needs_a_newer_browser_says_which() {
    let mut firn = Firn::new();
    let older = format!(
        r#"[ "$1" = --version ] && echo Chromium 140.0.0.0 && exit
        exec 4> >(exec sed -uz 's,"product":"[^"]*","product":"Chrome/140.0.0.0",' >&4 3<&-)
        {}"#,
        real_browser()
    );
    firn.use_browser(&format!("exec bash {} \"$@\"", firn.write("older.sh", older).display()));
    assert_has(&firn.ok("doctor"), "firn needs Chrome 147 for loading extensions, 150 for ");
    firn.show("<p>Hi");
    crate::support::project::extension(&firn, "dist", json!({}), &[]);
    assert_has(&firn.refuses("extension load dist", "UNSUPPORTED"), "Chrome 147 or later");
    assert_has(&firn.refuses("video-start", "UNSUPPORTED"), "Chrome 153 or later");
    let listed = firn.run("page-tools");
    assert_has(&(listed.err.clone() + &listed.ok()), "Chrome 150 or later");
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn preferences_that_the_browser_resets_as_on_windows_and_macos_are_set_in_its_own_pages() {
    let mut firn = Firn::new();
    firn.use_browser("rm -f Default/Preferences");
    firn.show("<script>document.cookie = 'user=ada'</script>");
    crate::support::project::extension(&firn, "dist", json!({}), &[]);
    firn.ok("close-tab");
    assert_has(&firn.ok("cookies"), "user=");
    firn.ok("extension load dist");
    firn.ok("stop");
    let stored: serde_json::Value = firn.read("home/profiles/general/Default/Preferences").parse().unwrap();
    assert_eq!(
        json!([stored["session"]["restore_on_startup"], stored["extensions"]["ui"]["developer_mode"]]),
        json!([1, true])
    );
}
