//! The file names, variables and flags of the tools that firn replaces. They are a separate crate, so that
//! the crates on which the drop-ins depend can honour them too.

pub mod seer;

pub mod browser_cli {
    pub const PROGRAM: &str = "browser-cli";
    pub const AGENT_VARIABLE: &str = "X_AGENT_ID";
    pub const LOCALE_VARIABLE: &str = "BROWSER_CLI_LOCALE";
    pub const SEARCH_VARIABLE: &str = "BROWSER_CLI_SEARCH_URL_TEMPLATE";
    /// The variables that an automation's hooks get begin with this, as well as with `FIRN`.
    pub const HOOK_PREFIX: &str = "BROWSER_CLI";
}
