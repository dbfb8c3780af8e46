//! Acting on elements.

use std::path::PathBuf;

use firn_core::spec::Spec;
use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::DownloadReport;
use firn_engine::input::{Button, Point};
use firn_os::files;

use crate::command::{Command, Context, Output, arguments};

/// A command whose only argument is its target.
macro_rules! on_target {
    ($(#[$meta:meta])* $type:ident, $name:literal, |$action:ident, $target:ident| $steps:expr) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// A ref or locator.
                target: Target,
            }
        }

        impl Command for $type {
            const SPEC: Spec = Spec::action::<Self>($name).positional(&["target"]);

            async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
                let $target = &self.target;
                context.act(async |$action| $steps.await).await
            }
        }
    };
}

on_target!(
    /// Double-click an element.
    DoubleClick, "double-click", |action, target| action.click(target, Button::Left, 2)
);
on_target!(
    /// Move the pointer over an element.
    Hover, "hover", |action, target| action.hover(target)
);
on_target!(
    /// Give an element the keyboard focus.
    Focus, "focus", |action, target| action.focus(target)
);
on_target!(
    /// Tick a checkbox, radio button or switch, unless it is ticked.
    Check, "check", |action, target| action.set_checked(target, true)
);
on_target!(
    /// Untick a checkbox or switch, unless it is unticked.
    Uncheck, "uncheck", |action, target| action.set_checked(target, false)
);
on_target!(
    /// Scroll an element into view.
    ScrollTo, "scroll-to", |action, target| action.scroll_to(target)
);

pub(crate) fn require_some<T>(list: &[T], what: &str) -> Result<()> {
    if list.is_empty() {
        Err(Error::invalid(format!("no {what} was given"), "give at least one"))
    } else {
        Ok(())
    }
}

arguments! {
    /// Click an element once it can really receive the click.
    Click {
        /// A ref or locator.
        target: Target,
        /// The default is left.
        #[serde(default)]
        button: Button,
    }
}

impl Command for Click {
    const SPEC: Spec = Spec::action::<Self>("click").positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.act(async |action| action.click(&self.target, self.button, 1).await).await
    }
}

arguments! {
    /// Replace a field's value, and read it back. Dates are ISO, colours #rrggbb.
    Fill {
        /// A ref or locator.
        target: Target,
        /// The new value, which may be empty.
        text: Option<String>,
        /// Enter the variable or stored secret of this name instead, and never show it.
        secret: Option<String>,
        /// Then press Enter.
        #[serde(default)]
        submit: bool,
    }
}

impl Command for Fill {
    const SPEC: Spec = Spec::action::<Self>("fill").positional(&["target", "text"]);

    fn check(&self, caller: &Caller) -> Result<()> {
        match (&self.text, &self.secret) {
            (Some(_), None) => Ok(()),
            (None, Some(name)) if caller.secrets.contains_key(name) => Ok(()),
            (None, Some(name)) => Err(Error::new(
                Code::SecretNotFound,
                format!("there is no secret {}", quote_short(name)),
                "set that variable, or have a person run firn secret set NAME --origin ORIGIN",
            )),
            _ => Err(Error::invalid(
                "fill needs either a text or --secret",
                "give one of them; \"\" empties the field",
            )),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let secret = self.secret.as_ref().and_then(|name| context.caller.secrets.get_key_value(name));
        let steps = async |action: &firn_engine::actions::Action<'_>| {
            let filled = match secret {
                Some((name, secret)) => action.fill_secret(&self.target, name, secret).await,
                None => action.fill(&self.target, self.text.as_deref().unwrap_or_default()).await,
            };
            if self.submit { action.submit(filled).await } else { filled }
        };
        context.act(steps).await
    }
}

arguments! {
    /// Choose options in a select, or in a list made of other elements.
    Select {
        /// A ref or locator.
        target: Target,
        /// Each option's whole label, or its value.
        values: Vec<String>,
    }
}

impl Command for Select {
    const SPEC: Spec = Spec::action::<Self>("select").positional(&["target", "values"]);

    fn check(&self, _: &Caller) -> Result<()> {
        require_some(&self.values, "option")
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.act(async |action| action.select(&self.target, &self.values).await).await
    }
}

arguments! {
    /// Drag an element onto another, or by an offset.
    Drag {
        /// What to pick up.
        source: Target,
        /// Where to drop it.
        destination: Option<Target>,
        /// Pixels to the right, from where it is or from the destination's middle.
        dx: Option<f64>,
        /// Pixels down.
        dy: Option<f64>,
    }
}

impl Command for Drag {
    const SPEC: Spec = Spec::action::<Self>("drag").positional(&["source", "destination"]);

    fn check(&self, _: &Caller) -> Result<()> {
        match (&self.destination, self.dx.or(self.dy)) {
            (None, None) => {
                Err(Error::invalid("drag needs a destination or an offset", "add a target, or --dx and --dy"))
            }
            _ => Ok(()),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let offset = Point { x: self.dx.unwrap_or_default(), y: self.dy.unwrap_or_default() };
        let steps = async |action: &firn_engine::actions::Action<'_>| match &self.destination {
            Some(destination) => action.drag(&self.source, destination, offset).await,
            None => action.drag_by(&self.source, offset).await,
        };
        context.act(steps).await
    }
}

arguments! {
    /// Give files to a file input, to the chooser that a button opens, or to a drop zone.
    Upload {
        /// A ref or locator.
        target: Target,
        /// The files.
        paths: Vec<PathBuf>,
    }
}

impl Command for Upload {
    const SPEC: Spec = Spec::action::<Self>("upload").positional(&["target", "paths"]);

    fn check(&self, _: &Caller) -> Result<()> {
        require_some(&self.paths, "file")
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let paths = self
            .paths
            .iter()
            .map(|path| firn_os::reach::file(context.caller, path))
            .collect::<Result<Vec<_>>>()?;
        context.act(async |action| action.upload(&self.target, &paths).await).await
    }
}

arguments! {
    /// Click an element, and wait up to 30 seconds for the file that it downloads.
    Download {
        /// A ref or locator.
        target: Target,
        /// Where to put the file; the default is firn's downloads folder.
        path: Option<PathBuf>,
        /// Replace the file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

impl Command for Download {
    const SPEC: Spec = Spec::action::<Self>("download").positional(&["target", "path"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let destination = self.path.map(|path| context.path(&path)).transpose()?;
        destination.iter().try_for_each(|path| files::check_writable(path, self.overwrite))?;
        let mut acted = context.act(async |action| action.download(&self.target).await).await?;
        let Some(destination) = destination else { return Ok(acted) };
        if let Some(DownloadReport::Done { path, .. }) = acted.changes.downloads.first_mut() {
            let copy =
                |file: &mut std::fs::File| std::io::copy(&mut std::fs::File::open(&*path)?, file).map(drop);
            files::write_with(&destination, self.overwrite, copy)
                .map_err(|error| error.within(format!("the download is at {}", path.display())))?;
            context.tabs.relocate_download(path, &destination);
            _ = std::fs::remove_file(std::mem::replace(path, destination));
        } else if let Some(dialog) = &acted.changes.dialog {
            let message = format!(
                "{}, but {dialog} opened, so {} was not written",
                acted.summary,
                destination.display()
            );
            return Err(Error::new(Code::DialogOpen, message, "answer it, and run firn wait-download"));
        }
        Ok(acted)
    }
}

arguments! {
    /// Touch an element with a finger. It needs emulate --touch on, or a device.
    Tap {
        /// A ref or locator.
        target: Target,
    }
}

impl Command for Tap {
    const SPEC: Spec = Spec::action::<Self>("tap").positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.act(async |action| action.tap(&self.target).await).await
    }
}
