//! A transport without a browser, for tests. It answers from a function, and can fail the nth call.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::{Value, json};

use crate::Connection;
use crate::events::Event;

/// Takes an event and the id of its session.
pub type OnEvent<'a> = &'a mut dyn FnMut(&str, Event);

#[derive(Clone, Copy, Debug)]
pub enum InjectedFailure {
    /// The browser answers with this error.
    Refusal(&'static str),
    /// The connection ends.
    Disconnect,
}

#[derive(Default)]
pub struct FakeTransport {
    /// The method of each call so far.
    pub calls: RefCell<Vec<String>>,
    planned: Cell<Option<(usize, InjectedFailure)>>,
}

impl FakeTransport {
    /// Fails the nth call from now, counted from 1.
    pub fn fail_call(&self, nth: usize, failure: InjectedFailure) {
        self.planned.set(Some((self.calls.borrow().len() + nth, failure)));
    }

    /// Returns a connection, and an async function that serves it when given an event handler.
    /// `answer` gets each call, and returns the events to send first, as whole messages, and the result.
    pub fn connect(
        self: Rc<Self>,
        answer: impl Fn(&str, &Value) -> (Vec<Value>, Value),
    ) -> (Rc<Connection>, impl AsyncFnOnce(OnEvent<'_>)) {
        let (connection, mut queue) = Connection::with_queue();
        (connection.clone(), async move |on_event| {
            while let Some(message) = queue.recv().await {
                let call: Value = serde_json::from_slice(&message[..message.len() - 1]).unwrap_or_default();
                let method = call["method"].as_str().unwrap_or_default();
                self.calls.borrow_mut().push(method.to_owned());
                let (events, reply) =
                    match self.planned.get().filter(|(nth, _)| *nth == self.calls.borrow().len()) {
                        Some((_, InjectedFailure::Disconnect)) => break,
                        Some((_, InjectedFailure::Refusal(cause))) => {
                            (Vec::new(), json!({"id": call["id"], "error": {"message": cause}}))
                        }
                        None => {
                            let (events, result) = answer(method, &call);
                            (events, json!({"id": call["id"], "result": result}))
                        }
                    };
                for message in events.into_iter().chain([reply]) {
                    connection.receive_whole(message.to_string().as_bytes(), on_event);
                }
            }
            connection.close();
        })
    }
}
