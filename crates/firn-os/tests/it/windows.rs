use std::process::Command;

use firn_os::system::SHELL;
use firn_os::{files, keychain};

use crate::roles::output_of;

crate::tests![
    a_cmd_shim_is_found_on_the_path_and_a_line_reaches_cmd_as_written,
    powershell_stands_in_for_pwsh_and_runs_a_script,
    a_path_is_inside_a_folder_whatever_its_case,
    the_credential_manager_keeps_and_forgets_a_value,
];

fn a_cmd_shim_is_found_on_the_path_and_a_line_reaches_cmd_as_written() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    // npm puts a shell script of the bare name beside its shim.
    std::fs::write(folder.path().join("tool"), "#!/bin/sh").unwrap();
    std::fs::write(folder.path().join("tool.cmd"), "@echo got %2 %1\r\n@exit /b 3\r\n").unwrap();
    let said = output_of(Command::new("tool").args(["a&b", "test"]).env("PATH", folder.path()));
    assert_eq!(said, (Some(3), "got test \"a&b\"".into()));
    assert_eq!(
        output_of(Command::new(SHELL[0]).args(&SHELL[1..]).arg(r#"echo "a b"&& exit 4"#)),
        (Some(4), "\"a b\"".into())
    );
}

fn powershell_stands_in_for_pwsh_and_runs_a_script() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("powershell.cmd"), "@echo %*\r\n").unwrap();
    let said = |command: &mut Command| output_of(command.env("PATH", folder.path())).1;
    assert_eq!(said(Command::new("pwsh").arg("-NoLogo")), "-NoLogo");
    assert!(said(Command::new("build.ps1").arg("all")).ends_with("-File build.ps1 all"));
}

fn a_path_is_inside_a_folder_whatever_its_case() {
    let folder = tempfile::tempdir().unwrap();
    files::private_dir(&folder.path().join("Home")).unwrap();
    assert!(files::is_inside(&folder.path().join("Home"), &folder.path().join("hOME/new")));
}

fn the_credential_manager_keeps_and_forgets_a_value() {
    let key = format!("test-{}", std::process::id());
    assert!(keychain::store(&key, "marmot"));
    assert!(keychain::remove(&key) && keychain::read(&key).is_none());
}
