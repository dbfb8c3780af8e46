//! Confined callers, and the privacy of firn's own state.

use crate::support::{Firn, assert_has, system};

#[test]
fn a_confined_caller_s_files_stay_inside_its_roots_and_out_of_the_profiles() {
    let mut firn = Firn::showing("<label>File <input type=file></label><a href=/page download>Get</a>");
    let (root, outside) = (system::temporary_folder("root-"), system::temporary_folder("outside-"));
    let (inner, outer) = (root.path().display(), outside.path().display());
    for folder in [&root, &outside] {
        std::fs::write(folder.path().join("a.json"), "{}").unwrap();
    }
    firn.write("pack/a.txt", "a");
    system::link(outside.path(), firn.folder().join("out"));
    system::link(outside.path().join("a.json"), firn.folder().join("pack/link"));
    system::link(outside.path().join("new.png"), firn.folder().join("dangling.png"));
    firn.ok(&format!("upload label=File {outer}/a.json"));

    firn.set_env("FIRN_ROOTS", root.path());
    for line in [
        &format!("upload label=File {outer}/a.json"),
        "upload label=File pack/link",
        "upload label=File home/profiles/general/Default/Preferences",
        "upload label=File home/screenshots/../secrets.json",
        "screenshot out/a.png",
        "screenshot dangling.png --overwrite",
        "screenshot missing/../../a.png",
        "screenshot home/profiles/a.png",
        "download text=Get out/a",
        "pdf out/a.pdf",
        "har out/a.har",
        "network r1 --save out/a",
        "baseline save out/a.png",
        "storage-save out/a",
        "storage-load out/a.json",
        "route /x --body-file out/a.json",
        "extension load out",
        "trace-stop out/a.zip",
        "heap-snapshot out/a",
        "batch 'screenshot out/a.png'",
    ] {
        firn.refuses(line, "PATH_REFUSED");
    }
    firn.refuses(&format!("open file://{inner}/a.json --allow-file"), "URL_REFUSED");
    assert_eq!(std::fs::read_dir(&outside).unwrap().count(), 1);
    assert_has(&firn.ok(&format!("upload label=File {inner}/a.json")), "a.json");
    firn.ok("upload label=File pack/../pack/a.txt");
    firn.ok("screenshot shots/a.png");
    firn.ok(&format!("upload label=File {}", firn.data("screenshot")["path"]));
}

#[test]
fn a_home_that_others_could_enter_is_closed_to_them() {
    let firn = Firn::new();
    std::fs::create_dir(&firn.home).unwrap();
    for line in ["profile policy --clear", "open about:blank"] {
        #[cfg(unix)]
        std::fs::set_permissions(&firn.home, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        firn.ok(line);
        system::assert_private(&firn.home);
    }
}
