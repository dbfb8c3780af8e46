//! Looking at the page.

use std::fmt::{self, Write};

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{count, inert, inert_line, quote, quote_short};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::snapshot;
use serde::Serialize;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};

pub(crate) const OUTPUT_LIMIT: usize = 100_000;
const LISTED_OPTIONS: usize = 300;

/// Cuts long output unless `all`. Also returns how many bytes went, and a last line that says so.
pub(crate) fn bounded(mut text: String, all: bool) -> (String, usize, String) {
    let kept = if all { text.len() } else { text.floor_char_boundary(OUTPUT_LIMIT) };
    let dropped = text.len() - kept;
    text.truncate(kept);
    let trailer = if dropped == 0 {
        String::new()
    } else {
        format!("\n… {}: add --all", count(dropped, "more byte"))
    };
    (text, dropped, trailer)
}

fn content(field: &str, text: String, all: bool) -> Said {
    let (text, dropped, trailer) = bounded(text, all);
    Said { text: format!("{}{trailer}", inert(&text)), data: json!({field: text, "dropped_bytes": dropped}) }
}

#[derive(Serialize)]
struct Tree {
    tree: String,
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.tree)
    }
}

arguments! {
    /// Show the page as lines with refs, in under 12 KB: what is in view, and the rest folded.
    Snapshot {
        /// Show everything, however long.
        #[serde(default)]
        all: bool,
        /// Show only controls.
        #[serde(default)]
        interactive: bool,
        /// Show only what is in view.
        #[serde(default)]
        no_full_page: bool,
        /// Show only this element, a heading's section, or a folded part.
        #[serde(rename = "in")]
        within: Option<Target>,
        /// Show only what changed since the last snapshot.
        #[serde(default)]
        diff: bool,
        /// Show everything, with a ref on every line and a URL on every link.
        #[serde(default)]
        every_ref: bool,
    }
}

impl Command for Snapshot {
    const SPEC: Spec = Spec::new::<Self>("snapshot", Needs::Tab, Effect::Read)
        .short(&[('i', "interactive"), ('F', "no_full_page")]);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.diff && (self.within.is_some() || self.no_full_page) {
            Err(Error::invalid("--diff goes with neither --in nor --no-full-page", "give one"))
        } else {
            Ok(())
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let options = snapshot::Options {
            all: self.all,
            interactive: self.interactive,
            only_in_view: self.no_full_page,
            within: self.within,
            diff: self.diff,
            every_ref: self.every_ref,
        };
        Ok(Tree { tree: context.tab()?.snapshot(&options, context.progress).await? })
    }
}

arguments! {
    /// Show the snapshot lines that hold some text or have a role, each with its row or card.
    Find {
        /// Upper and lower case are the same.
        text: String,
    }
}

impl Command for Find {
    const SPEC: Spec = Spec::new::<Self>("find", Needs::Tab, Effect::Read).positional(&["text"]);

    fn check(&self, _: &Caller) -> Result<()> {
        crate::verifying::require_text(&self.text)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let found = context.tab()?.find(&self.text, context.progress).await?;
        let text = match (found.count, found.dropped) {
            (0, _) => format!("no line holds {}", quote_short(&self.text)),
            (_, 0) => found.tree.clone(),
            (_, dropped) => {
                format!("{}\n… {dropped} more of {}: search for more words", found.tree, found.count)
            }
        };
        Ok(Said { text, data: json!(found) })
    }
}

arguments! {
    /// Print the visible text of the page or an element, frames included.
    Text {
        /// The default is the whole page.
        target: Option<Target>,
        /// Print all of it, not only the first 100 KB.
        #[serde(default)]
        all: bool,
    }
}

impl Command for Text {
    const SPEC: Spec = Spec::new::<Self>("text", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let text = tab.text(self.target.as_ref(), context.progress).await?;
        if self.target.is_none()
            && let Some(unseen) = tab.unseen_part(context.progress).await
        {
            context.tabs.notify(format!("this is not all of it: {unseen}"));
        }
        Ok(content("text", text, self.all))
    }
}

arguments! {
    /// Print the current HTML of the page or an element, shadow roots included.
    Html {
        /// The default is the whole page.
        target: Option<Target>,
        /// Print all of it, not only the first 100 KB.
        #[serde(default)]
        all: bool,
    }
}

impl Command for Html {
    const SPEC: Spec = Spec::new::<Self>("html", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        Ok(content("html", context.tab()?.html(self.target.as_ref(), context.progress).await?, self.all))
    }
}

arguments! {
    /// Show the tab's URL, title, size and scroll position, or an element's box.
    Info {
        /// A ref or locator.
        target: Option<Target>,
    }
}

impl Command for Info {
    const SPEC: Spec = Spec::new::<Self>("info", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        if let Some(target) = &self.target {
            let info = tab.element_info(target, context.progress).await?;
            let place = info.bounds.map_or("no box".into(), |rect| {
                let [x, y, width, height] =
                    [rect.x, rect.y, rect.width, rect.height].map(|pixels| pixels.round() as i64);
                format!("box x={x} y={y} width={width} height={height}")
            });
            let text =
                format!("{} <{}>\n{place}, {}", info.label, inert_line(&info.tag), info.states.join(", "));
            return Ok(Said { text, data: json!(info) });
        }
        let info = tab.info(context.progress).await?;
        let text = format!(
            "{} {} {}\nviewport {}x{}, page {}x{}, scrolled to {},{}",
            tab.id(),
            inert_line(&tab.url()),
            quote_short(&info.title),
            info.viewport_width,
            info.viewport_height,
            info.page_width,
            info.page_height,
            info.scroll_x,
            info.scroll_y,
        );
        let mut page = json!(info);
        (page["page_id"], page["url"]) = (tab.id().into(), tab.url().into());
        Ok(Said { text, data: json!({"page": page}) })
    }
}

arguments! {
    /// List the options of a select, a list box, or a field with suggestions.
    Options {
        /// A ref or locator.
        target: Target,
    }
}

impl Command for Options {
    const SPEC: Spec = Spec::new::<Self>("options", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let options = context.tab()?.options(&self.target, context.progress).await?;
        let mut text = String::new();
        for option in options.iter().take(LISTED_OPTIONS) {
            let value = option
                .value
                .as_ref()
                .filter(|value| **value != option.label)
                .map(|value| format!(" [value={}]", quote_short(value)));
            let states = [(option.selected, " [selected]"), (option.disabled, " [disabled]")]
                .map(|(holds, state)| if holds { state } else { "" });
            _ = writeln!(
                text,
                "option {}{}{}",
                quote(&option.label),
                value.unwrap_or_default(),
                states.concat()
            );
        }
        match options.len() {
            0 => text += "no options",
            total if total > LISTED_OPTIONS => {
                _ = write!(text, "… {} more: use find, or --json", total - LISTED_OPTIONS)
            }
            _ => _ = text.pop(),
        }
        Ok(Said { text, data: json!({"options": options}) })
    }
}
