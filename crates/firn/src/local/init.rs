//! `firn init` and `firn schema`: help with writing a config.

use std::path::Path;

use firn_core::{Code, Error, Result};
use firn_protocol::wire::Reply;
use firn_run::{CONFIG_FILE, Project};
use serde_json::json;

use super::{Local, reply};

#[derive(rust_embed::Embed)]
#[folder = "../../examples/full-stack"]
#[exclude = "{.firn,__pycache__}/*"]
struct Example;

#[derive(clap::Args)]
pub struct Init {
    /// The project's folder; the default is the current one.
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Replace the config if there is one.
    #[arg(long)]
    overwrite: bool,
    /// Write a small shop instead, with a test of every kind. It needs Python 3.
    #[arg(long)]
    example: bool,
}

#[derive(clap::Args)]
pub struct Schema {
    /// The default is config.v2.
    #[arg(value_parser = firn_run::schemas().map(|(name, _)| name))]
    name: Option<String>,
}

fn write_example(root: &Path, overwrite: bool) -> Result<Reply> {
    let example = firn_os::embedded::files::<Example>("");
    if let Some(taken) = example.keys().map(|name| root.join(name)).find(|path| path.exists() && !overwrite) {
        let message = format!("{} exists", taken.display());
        return Err(Error::new(Code::FileExists, message, "give --root a new folder, or add --overwrite"));
    }
    example.iter().try_for_each(|(name, text)| firn_os::files::write(&root.join(name), text, overwrite))?;
    reply(
        format!("wrote the example into {}\nnext: firn run, in that folder", root.display()),
        json!({"path": root.join(CONFIG_FILE), "files": Vec::from_iter(example.keys())}),
    )
}

pub fn execute(local: &Local, Init { root, overwrite, example }: Init) -> Result<Reply> {
    let root = local.path(&root.unwrap_or_default());
    if example {
        return write_example(&root, overwrite);
    }
    std::fs::read_dir(&root).map_err(|cause| Error::file("read", &root, &cause))?;
    // Also looks for Seer's config, which a new firn.config.json would hide.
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

pub fn schema(_: &Local, Schema { name }: Schema) -> Result<Reply> {
    let wanted = name.unwrap_or("config.v2".into());
    let (_, schema) = firn_run::schemas().into_iter().find(|(name, _)| *name == wanted).unwrap_or_default();
    reply(format!("{schema:#}"), schema)
}
