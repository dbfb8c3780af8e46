//! What firn keeps a browser and a caller from. Each "other machine" here is a loopback server of the test's own.

mod destinations;
mod files;
mod secrets;
mod writes;

use crate::support::Site;

/// The paths that were asked for with any method but `except`, each once and in order of name.
fn paths_at(site: &Site, except: &[&str]) -> Vec<String> {
    let requests = site.requests().into_iter().filter(|request| !except.contains(&request.method.as_str()));
    let paths: std::collections::BTreeSet<_> = requests.map(|request| request.path[1..].to_owned()).collect();
    paths.into_iter().filter(|path| path != "favicon.ico").collect()
}
