//! Screenshots, baselines and PDFs.

use firn_engine::pictures;
use firn_os::files;

use super::*;

async fn compare(given: &Baseline, context: &Context<'_>) -> Result<BaselineResult> {
    let baseline = context.input(&given.path)?;
    let outputs = [
        context.artifact(given.current.as_deref(), "current.png")?,
        context.artifact(given.diff.as_deref(), "diff.png")?,
    ];
    for (one, other) in [(&baseline, &outputs[0]), (&baseline, &outputs[1]), (&outputs[0], &outputs[1])] {
        if files::is_same_file(one, other) {
            let message = format!("{} and {} are one file", one.display(), other.display());
            return Err(Error::invalid(message, "give the baseline, --current and --diff a file each"));
        }
    }
    outputs.iter().try_for_each(|path| files::check_writable(path, given.overwrite))?;
    let (mut comparison, pictures) = pictures::compare_with(
        context.tab()?,
        &baseline,
        &given.framing()?,
        given.tolerance()?,
        context.progress,
    )
    .await?;
    let keep = |index: usize, is_asked: bool| {
        let path = &outputs[index];
        (is_asked || !comparison.passed)
            .then(|| files::write(path, &pictures[index], given.overwrite).map(|()| path.clone()))
            .transpose()
    };
    (comparison.current, comparison.diff) =
        (keep(0, given.current.is_some())?, keep(1, given.diff.is_some())?);
    if !comparison.passed {
        let message = format!("the page differs from {}: {}", baseline.display(), difference(&comparison));
        let hint = format!(
            "see {} and {}; if it is right, save the baseline again",
            outputs[1].display(),
            outputs[0].display()
        );
        return Err(Error::new(Code::BaselineDiffers, message, hint).with_details(json!(comparison)));
    }
    Ok(comparison.into())
}

impl Handler for Screenshot {
    async fn run(self, context: &Context<'_>) -> Result<Picture> {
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
        let picture = pictures::screenshot(tab, &path, &framing, self.overwrite, context.progress).await?;
        context.unnamed.borrow_mut().extend(picture.preview.clone().filter(|_| !is_named));
        Ok(picture)
    }
}

impl Handler for Pick {
    async fn run(self, context: &Context<'_>) -> Result<Picked> {
        let (tab, now) = (context.tab()?, firn_core::duration::now_ms() as u64);
        let path = |number| {
            context
                .by_default(context.home.screenshots().join(format!("{now}-{}-pick{number}.png", tab.id())))
        };
        firn_engine::pick::pick(tab, self.prompt, context.caller, &path, context.progress).await
    }
}

impl Handler for Baseline {
    async fn run(self, context: &Context<'_>) -> Result<BaselineResult> {
        if self.action == BaselineAction::Compare {
            return compare(&self, context).await;
        }
        let path = context.path(&self.path)?;
        let picture = pictures::save_baseline(
            context.tab()?,
            &path,
            &self.framing()?,
            self.overwrite,
            context.progress,
        )
        .await?;
        Ok(picture.into())
    }
}

impl Handler for Pdf {
    async fn run(self, context: &Context<'_>) -> Result<FileSaved> {
        let inches = self.paper.map(|paper| match paper {
            Paper::Letter => (8.5, 11.0),
            Paper::Legal => (8.5, 14.0),
            Paper::A3 => (11.69, 16.54),
            Paper::A4 => (8.27, 11.69),
            Paper::A5 => (5.83, 8.27),
        });
        let path = context.artifact(self.path.as_deref(), "page.pdf")?;
        let bytes =
            pictures::pdf(context.tab()?, &path, inches, self.landscape, self.overwrite, context.progress)
                .await?;
        Ok(FileSaved { bytes, path })
    }
}
