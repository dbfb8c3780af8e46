//! firn as an ordinary user, with the bare browser and the 64 MB of /dev/shm that Docker gives.

use crate::support::{Firn, Outcome, assert_has, assert_lacks};

/// Runs a shell script in such a machine. Its own /dev/shm hides the test's folder if that is there, so that is mounted again.
fn as_ordinary_user(firn: &Firn, has_namespaces: bool, script: &str) -> Outcome {
    let mut command = firn.program("bwrap");
    command.args(
        "--dev-bind / / --unshare-user --uid 1000 --gid 1000 --size 67108864 --tmpfs /dev/shm --bind"
            .split(' '),
    );
    command.args([firn.folder(); 2]).args((!has_namespaces).then_some("--disable-userns"));
    let script = format!("firn() {{ \"$0\" \"$@\"; }}; trap 'firn stop' EXIT; set -e; {script}");
    command.args(["sh", "-c", &script, env!("CARGO_BIN_EXE_firn")]).env("HOME", firn.folder());
    command.output().unwrap().into()
}

#[test]
fn the_sandbox_is_on_and_large_pictures_fit_beside_a_small_shared_memory() {
    let firn = Firn::new();
    let url = firn.site.page("/", "<body style='height: 9000px; background: linear-gradient(red, blue)'>");
    let script = format!(
        "firn setup; firn doctor; firn open {url}; firn resize 2600 1500; firn screenshot --full-page; firn new-tab {url}
        firn screenshot --full-page; for process in /proc/[0-9]*; do
            grep -aqs -- \"--type=renderer.*$FIRN_HOME\" $process/cmdline && grep -s ^Seccomp: $process/status || true
        done"
    );
    let said = as_ordinary_user(&firn, true, &script).ok();
    assert_has(&said, "ok   sandbox: on");
    assert_has(&said, "Seccomp:\t2");
    assert_lacks(&said, "Seccomp:\t0");
}

#[test]
fn without_user_namespaces_the_advice_ends_in_a_browser_that_works() {
    let mut firn = Firn::new();
    let tools = firn.write("tools/calls", "").parent().unwrap().to_owned();
    crate::support::write_script(&tools.join("sudo"), "true");
    firn.put_on_path(&tools);
    let mut steps = vec!["doctor".to_owned()];
    let last_advice = loop {
        let failed = as_ordinary_user(&firn, false, &format!("firn {}", steps.last().unwrap()));
        assert_has(&(failed.out + &failed.err), "sandbox");
        let advice = failed.err.rsplit("Next: ").next().unwrap().to_owned();
        let Some(next) = advice.strip_prefix("run firn ").and_then(|rest| rest.split(',').next()) else {
            break advice;
        };
        assert!(!steps.iter().any(|step| step == next), "{steps:?} lead to {next} again");
        steps.push(next.to_owned());
    };
    assert_has(&last_advice, "FIRN_NO_SANDBOX=1");
    firn.set_env("FIRN_NO_SANDBOX", "1");
    let said = as_ordinary_user(
        &firn,
        false,
        &format!("firn doctor; firn open {}", firn.site.page("/", "<title>Works</title>")),
    )
    .ok();
    assert_has(&said, "note sandbox: off: FIRN_NO_SANDBOX is set");
    assert_has(&said, "Works");
}
