//! Confirmations. Each is asked anew, and its answer goes only to the one who waits for it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use firn_core::{Code, Error, Result, locked};
use firn_run::channel::new_token;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

struct Question {
    id: String,
    what: String,
    answer: Sender<bool>,
}

#[derive(Default)]
pub(crate) struct Confirmations(Mutex<Vec<Question>>);

impl Confirmations {
    pub fn ask(&self, what: &str, interrupted: &AtomicBool) -> Result<&'static str> {
        let (id, (answer, answers), deadline) = (new_token()?, mpsc::channel(), Instant::now() + PATIENCE);
        locked(&self.0).push(Question { id: id.clone(), what: what.to_owned(), answer });
        let waits = || Instant::now() < deadline && !interrupted.load(Ordering::Relaxed);
        let given = std::iter::repeat_with(|| answers.recv_timeout(POLL))
            .take_while(|given| given.is_ok() || waits())
            .find_map(Result::ok);
        locked(&self.0).retain(|question| question.id != id);
        match given {
            _ if interrupted.load(Ordering::Relaxed) => Err(Error::cancelled()),
            Some(true) => Ok("console"),
            Some(false) => Err(Error::new(
                Code::ConfirmationDeclined,
                "no yes was given at the console",
                "start it again if it is wanted after all",
            )),
            None => Err(Error::new(
                Code::ConfirmationRequired,
                "nobody answered in two minutes",
                "start it again, and answer",
            )),
        }
    }

    pub fn first(&self) -> Option<Value> {
        locked(&self.0).first().map(|question| json!({"id": question.id, "what": question.what}))
    }

    pub fn answer(&self, id: &str, yes: bool) -> Result<()> {
        let question = locked(&self.0).extract_if(.., |question| question.id == id).next();
        let sent = question.and_then(|question| question.answer.send(yes).ok());
        sent.ok_or_else(|| Error::invalid("that question is no longer open", "start it again"))
    }
}
