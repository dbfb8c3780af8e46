//! The retry loop behind auto-waiting.

use std::time::Duration;

use firn_core::duration::Span;
use firn_core::{Code, Progress, Result};
use tokio::time::{Instant, sleep_until};

/// How long an element may stay stale. A list that is being rebuilt is often empty for a moment.
const REBUILD_TIME: Duration = Duration::from_millis(500);

/// Repeats `attempt`, passing it the attempt number, while it fails with a retryable error, until the deadline.
pub(crate) async fn retry<T>(
    progress: &Progress,
    mut attempt: impl AsyncFnMut(usize) -> Result<T>,
) -> Result<T> {
    let mut stale_since = None;
    for number in 0.. {
        let mut error = match attempt(number).await {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        let waits = match error.code {
            Code::TargetCovered
            | Code::TargetDisabled
            | Code::TargetHidden
            | Code::TargetMoving
            | Code::TargetReadonly => true,
            Code::ElementNotFound | Code::OptionNotFound | Code::PageChanged | Code::AssertionFailed => true,
            Code::StaleSnapshot
                if stale_since.is_none_or(|since: Instant| since.elapsed() < REBUILD_TIME) =>
            {
                false
            }
            _ => return Err(error),
        };
        stale_since = (!waits).then(|| stale_since.unwrap_or_else(Instant::now));
        progress.note(&error.message);
        if progress.expired() {
            if waits && number > 0 {
                error.message += &format!(" (waited {})", Span(progress.timeout()));
            }
            return Err(error);
        }
        let pause = Duration::from_millis([5, 10, 20, 50].get(number).copied().unwrap_or(100));
        sleep_until(progress.deadline().min(Instant::now() + pause)).await;
    }
    unreachable!("the attempts never run out")
}

#[cfg(test)]
mod tests {
    use firn_core::Error;

    use super::*;

    fn failure(code: Code) -> Result<()> {
        Err(Error::new(code, "it failed", "try again"))
    }

    #[tokio::test]
    async fn a_rebuild_after_a_long_wait_is_waited_out() {
        let progress = Progress::new(None, Duration::from_secs(60));
        let outcome = retry(&progress, async |attempt| match attempt {
            0 => {
                tokio::time::sleep(REBUILD_TIME).await;
                failure(Code::TargetDisabled)
            }
            1 => failure(Code::StaleSnapshot),
            _ => Ok(()),
        });
        outcome.await.unwrap();
    }

    #[tokio::test]
    async fn an_element_that_stays_stale_is_refused_before_the_deadline() {
        let progress = Progress::new(None, Duration::from_secs(60));
        let error = retry(&progress, async |_| failure(Code::StaleSnapshot)).await.unwrap_err();
        assert_eq!((error.code, progress.expired()), (Code::StaleSnapshot, false));
    }
}
