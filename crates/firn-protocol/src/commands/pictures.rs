//! Screenshots, baselines and PDFs.

use firn_core::text::byte_size;

use super::*;
use crate::command::require_extension;

const LISTED_REFS: usize = 100;

/// Declares a command's own arguments, then those that say what its picture shows.
macro_rules! framed {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Take the whole page.
                full_page: bool,
                /// Take only this ref or locator.
                element: Option<Target>,
                /// Paint over this ref, or over every match of this locator.
                #[serde(default)]
                mask: Vec<Target>,
                /// Replace files that exist.
                overwrite: bool,
            }
        }

        impl $name {
            pub fn framing(&self) -> Result<Framing> {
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
    #[derive(Default)]
    Screenshot {
        /// A .png, .jpg or .webp file; the default is a new one in firn's screenshots folder.
        path: Option<PathBuf>,
        /// Draw each control's ref on it, and list them.
        annotate: bool,
        /// Do not wait for fonts and images, or stop animations and the caret.
        live: bool,
        /// For a .jpg or .webp, from 0 to 100; the default is 90.
        quality: Option<u32>,
    }
}

impl Command for Screenshot {
    type Output = Picture;
    const SPEC: Spec = Spec::new::<Self>("screenshot", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(30)
        .within_own_tabs()
        .example("page.png");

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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BaselineAction {
    #[default]
    Save,
    Compare,
}

framed! {
    /// Save a steady picture of the page, or compare the page with one. A difference exits 15.
    #[derive(Default)]
    Baseline {
        /// What to do.
        action: BaselineAction,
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

pub fn difference(comparison: &Comparison) -> String {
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
    pub fn tolerance(&self) -> Result<Tolerance> {
        let tolerance = Tolerance {
            threshold: self.threshold.unwrap_or(0.1),
            ratio: self.max_diff_ratio.unwrap_or_default(),
        };
        if (0.0..=1.0).contains(&tolerance.threshold) && (0.0..=1.0).contains(&tolerance.ratio) {
            return Ok(tolerance);
        }
        Err(Error::invalid("--threshold and --max-diff-ratio go from 0 to 1", "write 1% as 0.01"))
    }
}

impl Command for Baseline {
    type Output = BaselineResult;
    const SPEC: Spec = Spec::new::<Self>("baseline", Needs::Tab, Effect::File)
        .positional(&["action", "path"])
        .timeout_seconds(10)
        .within_own_tabs()
        .example("compare home.png");

    fn check(&self, _: &Caller) -> Result<()> {
        if self.action == BaselineAction::Save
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
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Paper {
    Letter,
    Legal,
    A3,
    A4,
    A5,
}

arguments! {
    /// Print the page to a PDF, backgrounds included.
    #[derive(Default)]
    Pdf {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// The default is the page's own @page size, or else letter.
        paper: Option<Paper>,
        /// Turn the paper on its side.
        landscape: bool,
        /// Replace the file if it exists.
        overwrite: bool,
    }
}

impl Command for Pdf {
    type Output = FileSaved;
    const SPEC: Spec = Spec::new::<Self>("pdf", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(60)
        .within_own_tabs()
        .example("invoice.pdf --paper a4");

    fn check(&self, _: &Caller) -> Result<()> {
        require_extension(self.path.as_ref(), "a PDF", &["pdf"])
    }
}

/// What a picture is to show.
#[derive(Default)]
pub struct Framing {
    pub full_page: bool,
    pub element: Option<Target>,
    /// Every element that matches one of these is painted over.
    pub masks: Vec<Target>,
    pub annotate: bool,
    /// Captures the page as it is, without waiting for fonts and images or stopping animations.
    pub live: bool,
    /// The quality of a JPEG or WebP, from 0 to 100.
    pub quality: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub path: PathBuf,
    pub width: u32,
    pub height: u32,
    /// A copy of at most 2,000 pixels a side and 1 MB, if the picture is larger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<PathBuf>,
    /// The snapshot lines of the refs that are drawn on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Tolerance {
    /// How far two colours may be apart and still be the same, from 0 to 1.
    pub threshold: f32,
    /// The share of the pixels that may differ.
    pub ratio: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub passed: bool,
    pub baseline_size: (u32, u32),
    pub current_size: (u32, u32),
    pub diff_pixels: u64,
    pub diff_pixel_ratio: f64,
    /// Those that differ within the threshold, or by anti-aliasing.
    pub faint_pixels: u64,
    /// The left, top, width and height of the box around all differences.
    pub diff_area: Option<[u32; 4]>,
    pub current: Option<PathBuf>,
    pub diff: Option<PathBuf>,
}

impl fmt::Display for Picture {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&saved(&self.path, format!("{}x{}", self.width, self.height)))?;
        self.preview
            .iter()
            .try_for_each(|path| write!(out, "; preview {}", inert_line(&path.to_string_lossy())))?;
        self.refs.iter().take(LISTED_REFS).try_for_each(|line| write!(out, "\n{line}"))?;
        let more = self.refs.len().checked_sub(LISTED_REFS).filter(|more| *more > 0);
        out.write_str(&around("\n… ", more, " more: use snapshot -i"))
    }
}

/// The text of a comparison that passed. One that fails is reported as an error.
impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let but = around(", but for ", (self.diff_pixels > 0).then(|| difference(self)), "");
        let faint = (self.faint_pixels > 0).then(|| count(self.faint_pixels as usize, "pixel"));
        write!(out, "matches the baseline{but}{}", around("; ", faint, " changed within the threshold"))
    }
}

one_of!(BaselineResult { Saved(Picture), Compared(Comparison) });

results! {
    FileSaved { bytes: u64, path: PathBuf } => "{}", saved(path, byte_size(*bytes));
}
