use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::project::{configure, shell};
use crate::support::{Firn, Outcome, assert_has, signal};

#[test]
fn the_launcher_starts_the_console_on_its_project() {
    let mut firn = Firn::at_home();
    firn.home = firn.folder().join("my $home 100%");
    firn.write("Desktop/.there", "");
    assert_has(&firn.ok("shortcut --for linux"), "Desktop/firn-console.desktop");
    firn.refuses("shortcut --for linux", "FILE_EXISTS");
    firn.ok("shortcut --for linux --force");
    firn.refuses("shortcut --project-root", "CONFIG_INVALID");
    configure(&firn, json!({"tests": [shell("unit", "true")]}));
    firn.ok("shortcut --project-root --for linux");

    let entry = firn.read("firn-console.desktop");
    let value =
        |key: &str| entry.lines().find_map(|line| line.strip_prefix(key)).unwrap().replace("\\\\", "\\");
    assert!(std::fs::read(value("Icon=")).unwrap().starts_with(b"\x89PNG"));
    let words = shlex::split(&value("Exec=").replace("%%", "%")).unwrap();
    let (mut console, mut link) =
        (firn.program(&words[0]).env_clear().args(&words[1..]).spawn().unwrap(), String::new());
    BufReader::new(console.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
    signal("TERM", console.id());
    Outcome::of(console).ok();
    assert_has(&link, "http://127.0.0.1:");
    assert_has(&firn.ok("project list"), "firn.config.json");

    firn.ok("shortcut --project-root --for macos");
    let script = "import plistlib, os; os.chdir('firn console.app/Contents'); print(os.access('MacOS/' + plistlib.load(open('Info.plist', 'rb'))['CFBundleExecutable'], os.X_OK))";
    assert_eq!(Outcome::from(firn.program("python3").args(["-c", script]).output().unwrap()).ok(), "True");
    firn.ok("shortcut --project-root --for windows");
    let link = std::fs::read(firn.folder().join("firn console.lnk")).unwrap();
    let after_info = 0x4c + u32::from_le_bytes(link[0x4c..0x50].try_into().unwrap()) as usize;
    let texts: Vec<_> =
        link[after_info..].chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    assert_eq!(String::from_utf16_lossy(&texts[1..=texts[0] as usize]), "firn console");
}
