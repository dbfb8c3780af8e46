//! `firn setup`: ends with a browser that has really started, or with advice that leads further than the last step.

mod chrome_for_testing;
mod download;
mod npmrc;
mod packs;
mod system_packages;

use std::path::{Path, PathBuf};

use firn_core::runtime::{OLDEST_BROWSER, major_version};
use firn_core::{Code, Error, Hint, Result};
use firn_engine::launch::discover::{self, Build};
use firn_protocol::wire::Reply;
use serde_json::json;

use super::{Local, reply};
use crate::output::print_aside;

#[derive(clap::Args)]
pub struct Setup {
    /// For a11y, for the perf commands, and for lighthouse.
    #[arg(value_parser = firn_core::packs::ALL.map(|pack| pack.name))]
    packs: Vec<String>,
    /// Install what a browser needs from the system, through sudo if need be: its package, or its libraries and sandbox.
    #[arg(long)]
    with_deps: bool,
    /// Do so even if it is already there.
    #[arg(long)]
    force: bool,
}

/// How much has been tried. Advice may name only a later stage, and so never goes in a circle.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    Doctor,
    Setup,
    WithDeps,
}

/// The stage that a hint sends the user to.
fn stage_of(hint: &Hint) -> Option<Stage> {
    match hint {
        Hint::InstallBrowser | Hint::RepairBrowser | Hint::AvoidSnap | Hint::UpdateBrowser => {
            Some(Stage::Setup)
        }
        Hint::InstallLibraries | Hint::AllowSandbox | Hint::UseSystemPackage => Some(Stage::WithDeps),
        _ => None,
    }
}

/// `is_chosen` is whether `FIRN_BROWSER` names the browser, which no installation then replaces.
pub fn advice(hint: Hint, tried: Stage, is_chosen: bool) -> Hint {
    match stage_of(&hint) {
        Some(Stage::Setup) if is_chosen => Hint::ReplaceChosenBrowser,
        Some(next) if next > tried => hint,
        Some(_) if hint == Hint::AllowSandbox => Hint::AllowSandboxByHand,
        Some(_) if is_chosen => Hint::ReplaceChosenBrowser,
        Some(_) => Hint::InstallByHand,
        None => hint,
    }
}

/// The build, unless it is too old for firn.
pub fn supported_build(executable: &Path) -> Result<Build> {
    let build = Build::of(executable)?;
    if major_version(&build.version) < Some(OLDEST_BROWSER) {
        let message = format!("{} {} is older than {OLDEST_BROWSER}", build.brand, build.version);
        return Err(Error::new(Code::Unsupported, message, Hint::UpdateBrowser));
    }
    Ok(build)
}

/// The first browser that starts, which firn uses from then on. Of several failures, one that set-up can mend is given.
fn working(local: &Local) -> Result<(PathBuf, Build)> {
    let (caller, home) = (&local.caller, &local.endpoint.home);
    let (first, mut failures) = (discover::find(caller, home)?, Vec::new());
    for executable in discover::candidates(caller, home)? {
        let proof = |build| firn_engine::start::prove_launch(home, caller, &executable).map(|()| build);
        match supported_build(&executable).and_then(proof) {
            Ok(build) if executable == first => return Ok((executable, build)),
            Ok(build) => {
                failures.iter().for_each(|failure: &Error| print_aside(&failure.message));
                return discover::prefer(home, Some(&executable)).map(|()| (executable, build));
            }
            Err(failure) => failures.push(failure),
        }
    }
    let mendable = failures.iter().position(|failure| stage_of(&failure.hint) == Some(Stage::WithDeps));
    Err(failures.swap_remove(mendable.unwrap_or_default()))
}

/// Returns whether anything was installed, and the browser.
fn provide(local: &Local, stage: Stage, is_chosen: bool, force: bool) -> Result<(bool, (PathBuf, Build))> {
    let fault = match (!force).then(|| working(local)) {
        Some(Ok(found)) => return Ok((false, found)),
        Some(Err(failure)) => match stage_of(&failure.hint) {
            Some(Stage::Setup) if !is_chosen => failure.hint,
            Some(Stage::WithDeps) if stage == Stage::WithDeps => failure.hint,
            // Another browser would fail in the same way, or would not be used.
            _ => return Err(failure),
        },
        None => Hint::InstallBrowser,
    };
    match stage {
        Stage::WithDeps => system_packages::install(local, &fault)?,
        _ => chrome_for_testing::install(local)?,
    }
    Ok((true, working(local)?))
}

pub fn execute(local: &Local, Setup { packs, with_deps, force }: Setup) -> Result<Reply> {
    if !packs.is_empty() {
        return packs::execute(local, &packs, force);
    }
    let stage = if with_deps { Stage::WithDeps } else { Stage::Setup };
    let is_chosen = discover::chosen(&local.caller)?.is_some();
    let (installed, (path, Build { brand, version })) = provide(local, stage, is_chosen, force)
        .map_err(|error| Error { hint: advice(error.hint.clone(), stage, is_chosen), ..error })?;
    let outcome = match (installed, is_chosen) {
        (true, true) => "installed; FIRN_BROWSER still chooses",
        (true, false) => "installed; using",
        (false, _) => "already have",
    };
    reply(
        format!("{outcome} {brand} {version} at {}, which starts", path.display()),
        json!({"installed": installed, "executable": path.to_string_lossy(), "brand": brand, "version": version}),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_never_names_a_stage_that_has_been_tried() {
        use Hint::*;
        for hint in [
            InstallBrowser,
            RepairBrowser,
            AvoidSnap,
            UpdateBrowser,
            InstallLibraries,
            AllowSandbox,
            UseSystemPackage,
        ] {
            for is_chosen in [false, true] {
                let after = |tried| advice(hint.clone(), tried, is_chosen).to_string();
                assert!(!after(Stage::Doctor).contains("firn doctor"), "{hint}");
                assert!(
                    !after(Stage::Setup).replace("firn setup --with-deps", "").contains("firn setup"),
                    "{hint}"
                );
                assert!(!after(Stage::WithDeps).contains("firn setup"), "{hint}");
            }
        }
    }
}
