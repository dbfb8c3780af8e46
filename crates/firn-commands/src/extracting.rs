//! `extract`: rows for the reply or for a file.

use std::path::{Path, PathBuf};

use firn_core::detail::{Detail, OUTPUT};
use firn_engine::extraction::{self, Walk};
use firn_engine::locators;
use firn_os::files;

use super::*;
use crate::row_spool::RowSpool;
use crate::seeing::OUTPUT_LIMIT;

const USUAL_LIMIT: u32 = 100_000;
/// With `all`, the rows still go through the daemon's memory.
const LARGEST_REPLY: usize = 50_000_000;
const SAMPLE_ROWS: usize = 3;
/// What an extraction that failed had got.
const PARTIAL: Detail<Rows> = Detail::named("partial");

/// `orders.partial.csv` for `orders.csv`. If that is taken and may not be replaced, it gets a number.
fn partial_path(context: &Context, path: &Path, overwrite: bool) -> Result<PathBuf> {
    let usual = path
        .with_extension("")
        .with_added_extension("partial")
        .with_added_extension(path.extension().unwrap_or_default());
    let usual = context.path(&usual)?;
    match usual.parent().zip(usual.file_name()).filter(|_| !overwrite) {
        Some((folder, name)) => files::reserve_name(folder, &name.to_string_lossy())
            .map_err(|cause| Error::file("write", &usual, &cause)),
        None => Ok(usual),
    }
}

impl Handler for Extract {
    async fn run(self, context: &Context<'_>) -> Result<Extracted> {
        let (tab, progress) = (context.tab()?, context.progress);
        if self.only_lists() {
            let collections = extraction::collections(tab, progress).await?;
            locators::unseen_part(tab, progress)
                .await
                .into_iter()
                .for_each(|gap| context.tabs.notify(Notice::PartlyRead { gap }));
            return Ok(Collections { collections }.into());
        }
        let wanted = self.output.as_ref().map(|path| context.path(path)).transpose()?;
        wanted.iter().try_for_each(|path| files::check_writable(path, self.overwrite))?;
        let most_bytes = if wanted.is_some() {
            usize::MAX
        } else if self.all {
            LARGEST_REPLY
        } else {
            OUTPUT_LIMIT
        };
        let mut spool =
            RowSpool::new(&context.home.scratch(), self.limit.unwrap_or(USUAL_LIMIT) as usize, most_bytes)?;
        let walk = Walk {
            target: self.target.as_ref(),
            fields: &self.fields()?,
            next: self.next_control()?,
            scrolls: self.scroll,
        };
        let (ending, pages) = walk.run(tab, &mut spool, progress).await?;

        for name in spool.absent().filter(|_| !self.field.is_empty()) {
            context
                .tabs
                .notify(format!("the field {} matches in no row", firn_core::text::quote_short(name)).into());
        }

        // Rows that a failure has cut short never get the name that was meant for all of them.
        let has_failed = ending.stop == Stop::Failure;
        let path = wanted
            .map(|path| if has_failed { partial_path(context, &path, self.overwrite) } else { Ok(path) })
            .transpose()?;
        if let Some(path) = &path {
            files::write_with(path, self.overwrite || has_failed, |file| {
                spool.write(self.row_format(), usize::MAX, file)
            })?;
        }
        let shown = if path.is_some() { SAMPLE_ROWS } else { usize::MAX };
        let mut rows = Rows {
            columns: spool.names(),
            rows: spool.objects(shown)?,
            count: spool.count,
            pages,
            complete: ending.stop == Stop::End,
            stopped: ending.stop,
            reason: ending.reason,
            text: spool.text(if path.is_some() { RowFormat::Csv } else { self.row_format() }, shown)?,
            path,
        };
        let verdict = rows.verdict();
        match &rows.path {
            Some(path) => rows.text = format!("saved {}: {verdict}\n{}", path.display(), rows.text),
            None if has_failed => rows.text += &format!("\n… {verdict}"),
            None => {
                // The notice reaches a person who has redirected the rows to a file.
                context.tabs.notify(Notice::Extracted { verdict: verdict.clone() });
                // A format that is asked for is for a program to parse.
                if !rows.complete && self.format.is_none() {
                    rows.text += &format!("\n… {verdict}");
                }
            }
        }
        if has_failed {
            let error =
                Error::new(Code::ExtractionIncomplete, verdict, "take a snapshot to see where it stopped");
            return Err(error.with(OUTPUT, rows.to_string()).with(PARTIAL, rows));
        }
        Ok(rows.into())
    }
}
