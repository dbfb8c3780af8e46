//! Resolves `--runtime` to a browser executable and the profile's browser source for it.

use firn_compat_names::seer::Preference;
use firn_core::Result;
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::runtime::Runtime;
use firn_engine::launch::{discover, profiles};
use firn_run::Installed;

/// A browser of this runtime, or else the default one.
pub fn find(home: &Home, caller: &Caller, wanted: Option<Runtime>) -> Result<Installed> {
    let executable = wanted.map_or_else(
        || discover::find(caller, home),
        |runtime| discover::find_runtime(caller, home, runtime),
    )?;
    let runtime = wanted.unwrap_or_else(|| discover::runtime_of(&executable));
    Ok(Installed {
        runtime,
        source: profiles::source_for(home, caller, &executable, runtime),
        is_pinned: discover::chosen(caller)?.is_some(),
        executable: wanted.map(|_| executable),
    })
}

pub fn using(browser: &Installed, mut caller: Caller) -> Caller {
    caller.env.extend(
        browser
            .executable
            .iter()
            .map(|path| ("FIRN_BROWSER".to_owned(), path.to_string_lossy().into_owned())),
    );
    Caller { source: browser.source.clone(), ..caller }
}

pub fn with_runtime(home: &Home, caller: Caller, preference: Option<Preference>) -> Result<Caller> {
    match preference.and_then(Preference::runtime) {
        Some(runtime) => Ok(using(&find(home, &caller, Some(runtime))?, caller)),
        None => Ok(caller),
    }
}
