//! The local web page. It knows no browser, and nothing sent to it names a program or a path.

mod automations;
mod gate;
mod http;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use firn_core::home::Home;
use firn_core::{Code, Error, Result};

use gate::Gate;

/// It serves on a thread of its own until the process ends.
pub struct Console {
    gate: Arc<Gate>,
}

impl Console {
    /// Port 0 is any.
    pub fn start(home: &Home, port: u16) -> Result<Self> {
        let taken = |cause| {
            Error::new(
                Code::PortInUse,
                format!("cannot listen on port {port}: {cause}"),
                "give another, or none",
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(taken)?;
        let gate = Arc::new(Gate::new(listener.local_addr().map_err(taken)?));
        http::serve(listener, gate.clone(), home.clone()).map_err(Error::internal)?;
        Ok(Self { gate })
    }

    /// It works once.
    pub fn link(&self) -> Result<String> {
        self.gate.link()
    }
}
