//! Only what went wrong, from both the console and the network, in the order in which it did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Message, Records, Request};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProblemKind {
    PageError,
    Console,
    RequestFailed,
    Http,
}

pub enum Problem {
    Message(Box<Message>),
    Request(Box<Request>),
}

impl Problem {
    pub fn number(&self) -> u64 {
        match self {
            Self::Message(message) => message.problem,
            Self::Request(request) => request.problem,
        }
        .unwrap_or_default()
    }

    pub fn page(&self) -> u64 {
        match self {
            Self::Message(message) => message.page,
            Self::Request(request) => request.page,
        }
    }

    pub fn kind(&self) -> ProblemKind {
        match self {
            Self::Message(message) if message.is_uncaught() => ProblemKind::PageError,
            Self::Message(_) => ProblemKind::Console,
            Self::Request(request) if request.failure.is_some() => ProblemKind::RequestFailed,
            Self::Request(_) => ProblemKind::Http,
        }
    }
}

impl Records {
    /// The problems after the cursor that are still kept, and how many are not.
    pub fn problems_after(&self, cursor: u64) -> (Vec<Problem>, u64) {
        self.note_listing();
        let messages = self.messages.iter().filter(|message| message.problem > Some(cursor));
        let requests = self.requests.iter().filter(|request| request.problem > Some(cursor));
        let requests = requests.map(|request| Problem::Request(Box::new(request.clone())));
        let mut problems: Vec<_> =
            messages.cloned().map(Box::new).map(Problem::Message).chain(requests).collect();
        let dropped = self.problems.saturating_sub(cursor) - problems.len() as u64;
        problems.retain(|problem| !matches!(problem, Problem::Message(message) if message.handled));
        problems.sort_by_key(Problem::number);
        (problems, dropped)
    }
}
