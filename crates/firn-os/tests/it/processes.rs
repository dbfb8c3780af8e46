use std::process::Stdio;

use firn_os::process::{self, is_running};
use firn_os::supervisor::Supervised;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::roles::{eventually, output_of, read_pid, role};

crate::tests![
    a_kept_program_gets_its_arguments_and_gives_its_status,
    a_running_program_is_told_from_another_and_stopped,
    nothing_outlives_a_starter_that_is_killed,
    a_daemon_outlives_its_starters_tree_and_holds_none_of_its_output,
    the_debugging_pipe_goes_both_ways_and_ends_with_the_browser,
];

fn a_kept_program_gets_its_arguments_and_gives_its_status() {
    let words = ["two words", "\"quoted\"", "a&b|c", "back\\", "héllo", ""];
    assert_eq!(output_of(role("echo").args(words)), (Some(7), format!("{words:?}")));
    assert!(
        Supervised::spawn(&std::process::Command::new("no-such-program"), std::io::pipe().unwrap().1)
            .is_err()
    );
}

fn a_running_program_is_told_from_another_and_stopped() {
    let kept = Supervised::spawn(&role("linger"), std::io::pipe().unwrap().1).unwrap();
    let pid = kept.id();
    assert!(is_running(pid) && kept.status().is_none());
    assert_eq!(process::start_mark(pid).is_some(), !firn_os::system::IS_MACOS);
    assert!(kept.stop().is_empty());
    eventually("its end", || !is_running(pid));
}

fn nothing_outlives_a_starter_that_is_killed() {
    let mut starter = role("keep").stdout(Stdio::piped()).spawn().unwrap();
    let orphan = read_pid(starter.stdout.take().unwrap());
    assert!(is_running(orphan));
    starter.kill().and_then(|()| starter.wait()).unwrap();
    eventually("the orphan's end", || !is_running(orphan));
}

fn a_daemon_outlives_its_starters_tree_and_holds_none_of_its_output() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("daemon.sock");
    // This reads the starter's output to its end, which a handle in the daemon would put off.
    let (code, pid) = output_of(role("detach").arg(&path));
    assert!(code == Some(0) && is_running(pid.parse().unwrap()));
    let answer = || std::io::read_to_string(firn_os::socket::connect(&path)?);
    eventually("its answer", || answer().is_ok_and(|answer| answer == "alive"));
}

fn the_debugging_pipe_goes_both_ways_and_ends_with_the_browser() {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut browser = process::spawn_with_debugging_pipe(role("browser")).unwrap();
        let (long, mut answer, mut errors) = ("ab".repeat(200_000), String::new(), String::new());
        browser.input.write_all(format!("{long}\n").as_bytes()).await.unwrap();
        browser.output.read_to_string(&mut answer).await.unwrap();
        browser.errors.read_to_string(&mut errors).await.unwrap();
        assert!(answer == long.to_uppercase() && errors == "heard", "{errors}");
    });
}
