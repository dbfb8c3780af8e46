//! `firn init` and `firn schema`: help with writing a config.

use clap::Arg;
use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_run::{CONFIG_FILE, Project};
use serde_json::json;

use super::{Local, option, reply, switch};

pub fn arguments() -> Vec<Arg> {
    vec![
        option("root", "DIR", "The project's folder; the default is the current one."),
        switch("overwrite", "Replace the config if there is one."),
    ]
}

pub fn execute(local: &Local) -> Result<Reply> {
    let (root, overwrite) = (local.path("root"), local.matches.get_flag("overwrite"));
    std::fs::read_dir(&root).map_err(|cause| Error::file("read", &root, &cause))?;
    // A new config would hide one of the other name.
    let existing = Project::find(&root, None, None).config;
    if existing.exists() && !overwrite {
        return Err(Error::new(
            Code::FileExists,
            format!("{} exists", existing.display()),
            "run firn run, or add --overwrite",
        ));
    }
    let (path, draft) = (root.join(CONFIG_FILE), firn_run::init::draft(&root));
    firn_os::files::write(&path, format!("{:#}\n", draft.config).as_bytes(), overwrite)?;
    let found: String = draft.findings.iter().map(|finding| format!("\n {finding}")).collect();
    reply(
        format!("wrote {}{found}\nnext: firn run", path.display()),
        json!({"path": path, "findings": draft.findings, "config": draft.config}),
    )
}

pub fn schema_arguments() -> Vec<Arg> {
    vec![
        Arg::new("name")
            .value_parser(firn_run::schemas().map(|(name, _)| name))
            .help("The default is config.v2."),
    ]
}

pub fn schema(local: &Local) -> Result<Reply> {
    let wanted = local.value("name").unwrap_or("config.v2".into());
    let (_, schema) = firn_run::schemas().into_iter().find(|(name, _)| *name == wanted).unwrap_or_default();
    reply(format!("{schema:#}"), schema)
}
