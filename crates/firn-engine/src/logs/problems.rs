//! Only what went wrong, from both the console and the network, in the order in which it did.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use firn_protocol::commands::ProblemKind;

use super::messages::Message;
use super::requests::Request;
use super::{Logs, cell, logs_of};
use crate::page::Tab;

const KEPT_OF_WORKERS: usize = 1000;

/// Numbers the problems of extensions' workers among a tab's own, so that one cursor covers both.
#[derive(Default)]
pub(crate) struct WorkerProblems {
    /// The number in the tab, the worker's id, and the number in the worker.
    numbered: VecDeque<(u64, String, u64)>,
    /// By each worker's id, how many of its problems have been numbered.
    counts: HashMap<String, u64>,
}

pub struct Diagnosed {
    /// The problem's number, which serves as the cursor for those after it.
    pub number: u64,
    /// The tab or worker that had the problem.
    pub source: Rc<Tab>,
    pub problem: Problem,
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

impl Logs {
    pub(crate) fn dropped_problems(&self) -> u64 {
        let messages = self.messages.iter().filter(|message| message.problem.is_some()).count();
        self.problems
            - self.of_workers.counts.values().sum::<u64>()
            - (messages + self.requests.iter().filter(|request| request.went_wrong()).count()) as u64
    }

    /// The problems after the cursor that are still kept.
    fn problems_after(&self, cursor: u64) -> Vec<Problem> {
        self.note_listing();
        let messages = self.messages.iter().filter(|message| message.problem > Some(cursor));
        let requests = self.requests.iter().filter(|request| request.problem > Some(cursor));
        let requests = requests.map(|request| Problem::Request(Box::new(request.clone())));
        messages.cloned().map(Box::new).map(Problem::Message).chain(requests).collect()
    }

    fn number_those_of(&mut self, worker: &str, total: u64) {
        let WorkerProblems { numbered, counts } = &mut self.of_workers;
        let former = counts.insert(worker.to_owned(), total).unwrap_or_default();
        for number in former + 1..=total {
            self.problems += 1;
            numbered.drain(..numbered.len().saturating_sub(KEPT_OF_WORKERS - 1));
            numbered.push_back((self.problems, worker.to_owned(), number));
        }
    }
}

/// The tab's and the workers' problems after the cursor, in order, and how many of them are no longer kept.
pub fn problems_after(tab: &Rc<Tab>, cursor: u64, workers: &[Rc<Tab>]) -> (Vec<Diagnosed>, u64) {
    let own = logs_of(tab).problems_after(cursor).into_iter();
    let mut all: Vec<_> =
        own.map(|problem| Diagnosed { number: problem.number(), source: tab.clone(), problem }).collect();
    for worker in workers.iter().filter(|worker| !Rc::ptr_eq(worker, tab)) {
        let (id, total) = (worker.id(), logs_of(worker).problems);
        cell(tab).borrow_mut().number_those_of(&id, total);
        let records = logs_of(tab);
        let numbered =
            records.of_workers.numbered.iter().filter(|(number, of, _)| *number > cursor && *of == id);
        let numbers: HashMap<_, _> = numbered.map(|(number, _, its)| (*its, *number)).collect();
        all.extend(super::logs_of(worker).problems_after(0).into_iter().filter_map(|problem| {
            Some(Diagnosed { number: *numbers.get(&problem.number())?, source: worker.clone(), problem })
        }));
    }
    let dropped = logs_of(tab).problems.saturating_sub(cursor) - all.len() as u64;
    all.retain(|one| !matches!(&one.problem, Problem::Message(message) if message.handled));
    all.sort_by_key(|one| one.number);
    (all, dropped)
}
