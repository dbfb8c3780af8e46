//! `firn init` and `firn schema`: help with writing a config.

use std::path::Path;

use clap::Arg;
use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_run::{CONFIG_FILE, Project};
use serde_json::json;

use super::{Local, option, reply, switch};

const EXAMPLE: [(&str, &str); 7] = embedded!(
    "examples/full-stack":
    "firn.config.json", "shop.py", "test_shop.py", "index.html", "shop.js", "extension/manifest.json", "extension/content.js"
);

pub fn arguments() -> Vec<Arg> {
    vec![
        option("root", "DIR", "The project's folder; the default is the current one."),
        switch("overwrite", "Replace the config if there is one."),
        switch("example", "Write a small shop instead, with a test of every kind. It needs Python 3."),
    ]
}

fn write_example(root: &Path, overwrite: bool) -> Result<Reply> {
    if let Some(taken) =
        EXAMPLE.iter().map(|(name, _)| root.join(name)).find(|path| path.exists() && !overwrite)
    {
        let message = format!("{} exists", taken.display());
        return Err(Error::new(Code::FileExists, message, "give --root a new folder, or add --overwrite"));
    }
    EXAMPLE
        .iter()
        .try_for_each(|(name, text)| firn_os::files::write(&root.join(name), text.as_bytes(), overwrite))?;
    reply(
        format!("wrote the example into {}\nnext: firn run, in that folder", root.display()),
        json!({"path": root.join(CONFIG_FILE), "files": EXAMPLE.map(|(name, _)| name)}),
    )
}

pub fn execute(local: &Local) -> Result<Reply> {
    let (root, overwrite) = (local.path("root"), local.flag("overwrite"));
    if local.flag("example") {
        return write_example(&root, overwrite);
    }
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
