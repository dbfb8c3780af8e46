//! The drop-ins for other tools. Each maps that tool's commands onto firn's protocol, and only the binary knows
//! of them. The names that firn itself honours, such as Seer's config file, are in `names/`.

pub mod browser_cli;
pub mod chrome_devtools;
