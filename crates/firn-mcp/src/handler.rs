//! The protocol's requests, answered from the tool sets.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use firn_core::detail::OUTPUT;
use firn_core::text::{inert_line, nearest, quote_short};
use firn_core::{Code, Error, locked};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::session::{ClientSession, ToolCall};
use crate::tool::{Answer, Tool, ToolSet};
use crate::workspace;

const ROOTS_LIMIT: Duration = Duration::from_secs(3);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// The first revision in which a server sends no requests, but asks for input in a result.
const WITHOUT_REQUESTS: &str = "2026-07-28";

pub(crate) struct Handler {
    /// The session of the stdio client.
    common: Arc<ClientSession>,
    /// An HTTP client's own session, made at `initialize`. `None` for stdio.
    own: Option<OnceLock<Arc<ClientSession>>>,
    roots: Mutex<Option<Vec<PathBuf>>>,
}

impl Drop for Handler {
    fn drop(&mut self) {
        // Closing the session's tabs takes a moment, which other clients should not wait for.
        if let Some(session) = self.own.take().and_then(OnceLock::into_inner) {
            std::thread::spawn(move || session.end());
        }
    }
}

/// Ends the command of a request that was cancelled or dropped.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn typed<T: DeserializeOwned>(json: Value) -> Result<T, ErrorData> {
    serde_json::from_value(json).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
}

fn as_protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::ProjectNotFound | Code::RunNotFound | Code::InvalidInput => {
            ErrorData::resource_not_found(error.to_string(), None)
        }
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}

fn carry_out((set, tool): (&ToolSet, &Tool), turn: &ToolCall, given: JsonObject) -> Answer {
    let mut answer = match (tool.run)(turn, given.into()) {
        Ok(outcome) => outcome.unwrap_or_else(|error| failure(&error, (set.describe_failure)(&error, false))),
        Err(error) => failure(&error, (set.describe_failure)(&error, true)),
    };
    let mut notices = turn.notices.take();
    notices.dedup();
    answer.text.extend(notices.iter().map(|notice| format!("\nnote: {}", inert_line(notice))));
    answer
}

/// An error answer, which starts with the output of the steps before the failure.
fn failure(error: &Error, cause: String) -> Answer {
    let before = error.detail(OUTPUT).filter(|output| !output.is_empty());

    Answer {
        is_error: true,
        ..(before.map_or(String::new(), |output| format!("{output}\n")) + &cause).into()
    }
}

/// Tells a client that has asked for it how long the call has run, which keeps its own timeout from ending the call.
async fn report_progress(tool: &Tool, context: &RequestContext<RoleServer>) -> Infallible {
    let (token, started) = (context.meta.get_progress_token(), Instant::now());
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let Some(token) = token.clone() else { continue };
        let seconds = started.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token, seconds as f64);
        _ = context
            .peer
            .notify_progress(progress.with_message(format!("{} has run for {seconds}s", tool.name)))
            .await;
    }
}

impl Handler {
    pub fn new(common: &Arc<ClientSession>, may_be_one_of_several: bool) -> Self {
        Self {
            common: common.clone(),
            own: may_be_one_of_several.then(OnceLock::new),
            roots: Mutex::default(),
        }
    }

    fn session(&self, context: &RequestContext<RoleServer>) -> Arc<ClientSession> {
        let sessionless =
            context.extensions.get::<axum::http::request::Parts>().and_then(|head| head.extensions.get());
        self.own.as_ref().and_then(OnceLock::get).or(sessionless).unwrap_or(&self.common).clone()
    }

    /// The client's folders. `None` if it must first be asked for them in the call's result.
    #[expect(deprecated, reason = "today's clients still name their folders this way")]
    async fn roots(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Option<Vec<PathBuf>> {
        let folders_in = |listed: Option<ListRootsResult>| {
            let roots = listed.into_iter().flat_map(|listed| listed.roots);
            roots.filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok()).collect()
        };
        if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
            return Some(Vec::new());
        }
        // No such client tells of a change, so each call asks again.
        if context.protocol_version().is_some_and(|version| version.as_str() >= WITHOUT_REQUESTS) {
            let listed = request.input_responses.as_ref()?.get("roots");
            return Some(folders_in(listed.and_then(|listed| typed(listed.clone()).ok())));
        }
        if locked(&self.roots).is_none() {
            let listed = tokio::time::timeout(ROOTS_LIMIT, context.peer.list_roots()).await;
            *locked(&self.roots) = Some(folders_in(listed.ok().and_then(Result::ok)));
        }
        Some(locked(&self.roots).clone().unwrap_or_default())
    }

    fn tool(&self, name: &str) -> Result<(&'static ToolSet, &'static Tool), ErrorData> {
        let server = &self.common.server;
        let prefix = &server.options.prefix;
        server.tools().find(|(_, tool)| name.strip_prefix(prefix) == Some(tool.name)).ok_or_else(|| {
            let near = nearest(name.trim_start_matches(prefix), server.tools().map(|(_, tool)| tool.name));
            let hint =
                near.map_or("see tools/list".to_owned(), |near| format!("did you mean {prefix}{near}?"));
            ErrorData::invalid_params(format!("there is no tool {}; {hint}", quote_short(name)), None)
        })
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let server = &self.common.server;
        let mut capabilities = json!({"tools": {}, "logging": {}});
        if server.has_workspace() {
            capabilities["resources"] = json!({});
        }
        let mut info = ServerConfig::default();
        info.capabilities = typed(capabilities).unwrap_or_default();
        info.server_info = Implementation::new("firn", env!("CARGO_PKG_VERSION"));
        info.instructions = Some(server.instructions()).filter(|text| !text.is_empty());
        info
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        self.own.iter().for_each(|own| _ = own.get_or_init(|| ClientSession::new(&self.common.server)));
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    /// Nothing is logged at any level, but some clients set one unasked.
    #[expect(deprecated, reason = "today's clients still send it")]
    async fn set_level(
        &self,
        _: SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        locked(&self.roots).take();
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        typed(json!({"tools": self.common.server.listed_tools()}))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, cancel) = (self.tool(&request.name)?, CancelOnDrop(Arc::default()));
        let Some(roots) = self.roots(&request, &context).await else {
            let asked = typed(json!({"roots": {"method": "roots/list"}}))?;
            return Ok(InputRequiredResult::from_input_requests(asked).into());
        };
        let session = self.session(&context);
        let notices = Vec::from_iter(locked(&session.doubt).map(str::to_owned)).into();
        let turn = ToolCall { session, cancelled: cancel.0.clone(), roots, notices };
        let working = tokio::task::spawn_blocking(move || {
            carry_out(tool, &turn, request.arguments.unwrap_or_default())
        });
        let outcome = tokio::select! {
            done = working => done.map_err(Error::internal),
            () = context.ct.cancelled() => Err(Error::cancelled()),
            never = report_progress(tool.1, &context) => match never {},
        };
        let answer = outcome.unwrap_or_else(|error| failure(&error, error.to_string()));
        typed::<CallToolResult>(answer.result()).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        typed(json!({"resources": workspace::resources(&self.common.server).map_err(as_protocol_error)?}))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        typed(json!({"resourceTemplates": workspace::templates(&self.common.server)}))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let server = self.common.server.clone();
        let reading = tokio::task::spawn_blocking(move || workspace::read_resource(&server, &request.uri));
        let content = reading.await.map_err(Error::internal).flatten().map_err(as_protocol_error)?;
        typed::<ReadResourceResult>(json!({"contents": [content]})).map(Into::into)
    }
}
