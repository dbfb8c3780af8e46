//! `firn doctor`.

use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_daemon::control;
use firn_engine::browser::discover::{self, Build, major_version};
use firn_engine::browser::profile::Profile;
use serde_json::{Value, json};

use super::{Local, reply};

/// The oldest browser that has every protocol call and DOM method that firn uses.
const OLDEST_BROWSER: u32 = 134;

pub fn execute(local: &Local) -> Result<Reply> {
    let checks = [
        ("home", home(local)),
        ("browser", browser(local)),
        ("daemon", daemon(local)),
        ("profile", profile(local)),
    ];
    let line = |(name, finding): &(&str, Result<String>)| match finding {
        Ok(summary) => format!("ok   {name}: {summary}"),
        Err(error) => format!("FAIL {name}: {error}"),
    };
    let record = |(name, finding): &(&str, Result<String>)| match finding {
        Ok(summary) => json!({"id": name, "status": "ok", "summary": summary}),
        Err(error) => {
            json!({"id": name, "status": "failed", "summary": error.message, "error_code": error.code, "next": error.hint})
        }
    };
    let text = checks.iter().map(line).collect::<Vec<_>>().join("\n");
    let records: Vec<Value> = checks.iter().map(record).collect();
    match checks.iter().find_map(|(_, finding)| finding.as_ref().err()) {
        None => reply(text, json!({"overall_status": "healthy", "checks": records})),
        Some(first) => Err(Error::new(Code::Unhealthy, "firn cannot work here yet", &first.hint)
            .with_details(json!({"checks": records, "output": text}))),
    }
}

fn home(local: &Local) -> Result<String> {
    let home = &local.endpoint.home;
    let trial =
        || firn_os::socket::try_bind(&home.root().join(format!("doctor-{}.sock", std::process::id())));
    firn_os::files::private_dir(home.root())
        .and_then(|()| trial())
        .map_err(|cause| firn_daemon::client::unavailable(home, &cause))?;
    Ok(home.root().display().to_string())
}

fn browser(local: &Local) -> Result<String> {
    let executable = discover::find(&local.caller, &local.endpoint.home)?;
    let Build { brand, version } = Build::of(&executable)?;
    if major_version(&version) < Some(OLDEST_BROWSER) {
        return Err(Error::new(
            Code::Unsupported,
            format!("{brand} {version} is older than {OLDEST_BROWSER}"),
            "update it, or run firn setup --force",
        ));
    }
    Ok(format!("{brand} {version} at {}", executable.display()))
}

fn daemon(local: &Local) -> Result<String> {
    let Some(mut client) = local.endpoint.connect()? else {
        return Ok("not running; it starts on demand".into());
    };
    let status = client.control(control::STATUS, &local.caller)?;
    match status["daemon"]["build"].as_str().unwrap_or_default() {
        build if build != local.endpoint.build && status["browsers"] != json!([]) => {
            Err(firn_daemon::client::mismatch(build, local.endpoint.build))
        }
        _ => Ok(format!("running as process {}", client.pid())),
    }
}

fn profile(local: &Local) -> Result<String> {
    let (home, name) = (&local.endpoint.home, &local.caller.profile);
    let Ok(executable) = discover::find(&local.caller, home) else {
        return Ok(format!("{name} is not checked without a browser"));
    };
    Profile::examine(home, name, &executable).map(|state| format!("{name} is {state}"))
}
