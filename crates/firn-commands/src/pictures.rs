//! Screenshots, baselines and PDFs.

use std::path::PathBuf;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{byte_size, count};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::pictures::{Comparison, Framing, Tolerance};
use firn_os::files;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments, require_extension, saved};

const LISTED_REFS: usize = 100;

/// Declares a command's own arguments, then those that say what its picture shows.
macro_rules! framed {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Take the whole page.
                #[serde(default)]
                full_page: bool,
                /// Take only this ref or locator.
                element: Option<Target>,
                /// Paint over this ref, or over every match of this locator.
                #[serde(default)]
                mask: Vec<Target>,
                /// Replace files that exist.
                #[serde(default)]
                overwrite: bool,
            }
        }

        impl $name {
            fn framing(&self) -> Result<Framing> {
                if self.full_page && self.element.is_some() {
                    return Err(Error::invalid("--full-page and --element exclude each other", "give one"));
                }
                Ok(Framing { full_page: self.full_page, element: self.element.clone(), masks: self.mask.clone(), ..Framing::default() })
            }
        }
    };
}

framed! {
    /// Save a picture of the viewport. A large one also gets a preview small enough for a model.
    Screenshot {
        /// A .png, .jpg or .webp file; the default is a new one in firn's screenshots folder.
        path: Option<PathBuf>,
        /// Draw each control's ref on it, and list them.
        #[serde(default)]
        annotate: bool,
        /// Do not wait for fonts and images, or stop animations and the caret.
        #[serde(default)]
        live: bool,
        /// For a .jpg or .webp, from 0 to 100; the default is 90.
        quality: Option<u32>,
    }
}

impl Command for Screenshot {
    const SPEC: Spec =
        Spec::new::<Self>("screenshot", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.quality > Some(100) {
            return Err(Error::invalid("--quality is above 100", "give 0 to 100"));
        }
        self.framing().and(require_extension(
            self.path.as_ref(),
            "a screenshot",
            &["png", "jpg", "jpeg", "webp"],
        ))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (tab, framing) = (
            context.tab()?,
            Framing { annotate: self.annotate, live: self.live, quality: self.quality, ..self.framing()? },
        );
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let is_named = self.path.is_some();
        let path = self.path.map_or_else(
            || Ok(context.by_default(context.home.screenshots().join(format!("{now}-{}.png", tab.id())))),
            |path| context.path(&path),
        )?;
        let picture = tab.screenshot(&path, &framing, self.overwrite, context.progress).await?;
        context.unnamed.borrow_mut().extend(picture.preview.clone().filter(|_| !is_named));
        let mut said = saved(&path, &format!("{}x{}", picture.width, picture.height), json!(picture));
        said.text.extend(
            picture
                .preview
                .iter()
                .map(|preview| firn_core::text::inert_line(&format!("; preview {}", preview.display()))),
        );
        said.text.extend(picture.refs.iter().take(LISTED_REFS).map(|line| format!("\n{line}")));
        said.text.extend(
            (picture.refs.len() > LISTED_REFS)
                .then(|| format!("\n… {} more: use snapshot -i", picture.refs.len() - LISTED_REFS)),
        );
        Ok(said)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Job {
    Save,
    Compare,
}

framed! {
    /// Save a steady picture of the page, or compare the page with one. A difference exits 15.
    Baseline {
        /// What to do.
        action: Job,
        /// The baseline, a .png file.
        path: PathBuf,
        /// How far two colours may be apart and still be the same, from 0 to 1; the default is 0.1.
        threshold: Option<f32>,
        /// The share of pixels that may differ, from 0 to 1; the default is 0.
        max_diff_ratio: Option<f64>,
        /// Where the current picture goes. By default it is kept only if it differs, in firn's artifacts folder.
        current: Option<PathBuf>,
        /// The same for the picture of the differences.
        diff: Option<PathBuf>,
    }
}

fn difference(comparison: &Comparison) -> String {
    let Comparison { baseline_size: was, current_size: now, diff_pixels, diff_pixel_ratio, .. } = comparison;
    if was != now {
        return format!("it is {}x{} and the baseline {}x{}", now.0, now.1, was.0, was.1);
    }
    let area = comparison
        .diff_area
        .map_or(String::new(), |[x, y, width, height]| format!(" within {width}x{height} at {x},{y}"));
    format!("{} (ratio {diff_pixel_ratio:.6}){area}", count(*diff_pixels as usize, "pixel"))
}

impl Baseline {
    fn tolerance(&self) -> Result<Tolerance> {
        let tolerance = Tolerance {
            threshold: self.threshold.unwrap_or(0.1),
            ratio: self.max_diff_ratio.unwrap_or_default(),
        };
        if (0.0..=1.0).contains(&tolerance.threshold) && (0.0..=1.0).contains(&tolerance.ratio) {
            return Ok(tolerance);
        }
        Err(Error::invalid("--threshold and --max-diff-ratio go from 0 to 1", "write 1% as 0.01"))
    }

    async fn compare(&self, context: &Context<'_>) -> Result<Said> {
        let baseline = context.input(&self.path)?;
        let outputs = [
            context.artifact(self.current.as_deref(), "current.png")?,
            context.artifact(self.diff.as_deref(), "diff.png")?,
        ];
        for (one, other) in [(&baseline, &outputs[0]), (&baseline, &outputs[1]), (&outputs[0], &outputs[1])] {
            if files::is_same_file(one, other) {
                let message = format!("{} and {} are one file", one.display(), other.display());
                return Err(Error::invalid(message, "give the baseline, --current and --diff a file each"));
            }
        }
        outputs.iter().try_for_each(|path| files::check_writable(path, self.overwrite))?;
        let (mut comparison, pictures) = context
            .tab()?
            .compare_with(&baseline, &self.framing()?, self.tolerance()?, context.progress)
            .await?;
        let keep = |index: usize, is_asked: bool| {
            let path = &outputs[index];
            (is_asked || !comparison.passed)
                .then(|| files::write(path, &pictures[index], self.overwrite).map(|()| path.clone()))
                .transpose()
        };
        (comparison.current, comparison.diff) =
            (keep(0, self.current.is_some())?, keep(1, self.diff.is_some())?);
        if !comparison.passed {
            let message =
                format!("the page differs from {}: {}", baseline.display(), difference(&comparison));
            let hint = format!(
                "see {} and {}; if it is right, save the baseline again",
                outputs[1].display(),
                outputs[0].display()
            );
            return Err(Error::new(Code::BaselineDiffers, message, hint).with_details(json!(comparison)));
        }
        let but = if comparison.diff_pixels == 0 {
            String::new()
        } else {
            format!(", but for {}", difference(&comparison))
        };
        let faint = Some(comparison.faint_pixels as usize).filter(|faint| *faint > 0);
        let faint = faint.map_or(String::new(), |faint| {
            format!("; {} changed within the threshold", count(faint, "pixel"))
        });
        Ok(Said { text: format!("matches the baseline{but}{faint}"), data: json!(comparison) })
    }
}

impl Command for Baseline {
    const SPEC: Spec = Spec::new::<Self>("baseline", Needs::Tab, Effect::File)
        .positional(&["action", "path"])
        .timeout_seconds(10);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.action == Job::Save
            && (self.current.is_some()
                || self.diff.is_some()
                || self.threshold.is_some()
                || self.max_diff_ratio.is_some())
        {
            return Err(Error::invalid(
                "--threshold, --max-diff-ratio, --current and --diff are not kept with a baseline",
                "give them to baseline compare",
            ));
        }
        let paths = [Some(&self.path), self.current.as_ref(), self.diff.as_ref()];
        self.framing()
            .and(self.tolerance())
            .and(paths.into_iter().try_for_each(|path| require_extension(path, "the picture", &["png"])))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        if self.action == Job::Compare {
            return self.compare(context).await;
        }
        let path = context.path(&self.path)?;
        let picture =
            context.tab()?.save_baseline(&path, &self.framing()?, self.overwrite, context.progress).await?;
        Ok(saved(&path, &format!("{}x{}", picture.width, picture.height), json!(picture)))
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Paper {
    #[default]
    Letter,
    Legal,
    A3,
    A4,
    A5,
}

arguments! {
    /// Print the page to a PDF, backgrounds included.
    Pdf {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// The default is the page's own @page size, or else letter.
        paper: Option<Paper>,
        /// Turn the paper on its side.
        #[serde(default)]
        landscape: bool,
        /// Replace the file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

impl Command for Pdf {
    const SPEC: Spec =
        Spec::new::<Self>("pdf", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(60);

    fn check(&self, _: &Caller) -> Result<()> {
        require_extension(self.path.as_ref(), "a PDF", &["pdf"])
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let inches = self.paper.map(|paper| match paper {
            Paper::Letter => (8.5, 11.0),
            Paper::Legal => (8.5, 14.0),
            Paper::A3 => (11.69, 16.54),
            Paper::A4 => (8.27, 11.69),
            Paper::A5 => (5.83, 8.27),
        });
        let path = context.artifact(self.path.as_deref(), "page.pdf")?;
        let bytes =
            context.tab()?.pdf(&path, inches, self.landscape, self.overwrite, context.progress).await?;
        Ok(saved(&path, &byte_size(bytes), json!({"bytes": bytes})))
    }
}
