//! The clock that an agent's pages see.

use firn_core::duration::{Advance, Moment};

use super::*;

arguments! {
    /// Set the clock of your pages, or move it forward and run the timers that fall due. Alone, show it.
    #[derive(Default)]
    Clock {
        /// Such as 2030-01-31T09:00Z. The clock stands still there, while timers go on.
        time: Option<Moment>,
        /// Let it run on from that time.
        running: bool,
        /// Such as 30s, 1h 30m or 7d.
        advance: Option<Advance>,
        /// Go back to the real time.
        off: bool,
    }
}

impl Command for Clock {
    type Output = ClockState;
    const SPEC: Spec = Spec::new::<Self>("clock", Needs::AnyTab, Effect::Input)
        .positional(&["time"])
        .timeout_seconds(30)
        .within_own_tabs()
        .example("2030-01-31T09:00Z");

    fn check(&self, _: &Caller) -> Result<()> {
        if usize::from(self.time.is_some()) + usize::from(self.advance.is_some()) + usize::from(self.off) > 1
        {
            return Err(Error::invalid(
                "the clock is set, advanced or turned off, but only one of these",
                "give one",
            ));
        }
        if self.running && self.time.is_none() {
            return Err(Error::invalid("a running clock needs a time to start from", "give the time"));
        }
        Ok(())
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let advance = self.advance.map(|advance| advance.to_string());
        match (self.time, advance) {
            _ if self.off => recording.omit(Omission::NoStep),
            (None, None) => Vec::new(),
            (time, advance) => {
                vec![step!(Clock {
                    time: time.map(|time| time.0.to_string()),
                    running: self.running,
                    advance: advance
                })]
            }
        }
    }
}

results! {
    ClockState {
        /// Null while the pages see the real time.
        time: Option<String>,
        running: bool,
        /// Whether an open page was loaded before the clock was set, so that its earlier timers cannot be advanced.
        misses_timers: bool,
        /// What the timers that fell due did to the page.
        changes: crate::changes::Changes,
    } => "{}{}{changes}", match time {
        Some(time) if *running => format!("the clock is running, and now at {time}"),
        Some(time) => format!("the clock stands at {time}"),
        None => "the clock shows the real time".into(),
    }, if *misses_timers { "\ntimers from before the clock was set do not advance: reload the page" } else { "" };
}
