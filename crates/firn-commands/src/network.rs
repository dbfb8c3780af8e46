//! The requests of the page, its frames and its workers.

use std::io::Write;

use firn_core::Hint;
use firn_core::duration::Span;
use firn_engine::logs::{Logs, Request, Reveal, Side};
use firn_engine::{content, logs};
use firn_os::files::Staged;
use firn_protocol::paging::{not_kept, number_in};

use super::*;

const SHOWN_BODY: usize = 4000;

fn fits(filter: &RequestFilter, request: &Request) -> bool {
    filter.url_contains.as_ref().is_none_or(|text| request.url.contains(text))
        && filter.url_regex.as_ref().is_none_or(|regex| regex.0.is_match(&request.url))
        && filter.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
        && filter.status.is_none_or(|status| request.status() == Some(status))
        && (filter.types.is_empty()
            || filter.types.iter().any(|kind| kind.eq_ignore_ascii_case(&request.kind)))
        && filter.mime_contains.as_ref().is_none_or(|text| request.mime_type().contains(text))
}

async fn detail(network: &Network, tab: &Tab, id: &str, context: &Context<'_>) -> Result<NetworkResult> {
    let (number, reveal) = (number_in(id, 'r')?, Reveal(network.reveal));
    let found = logs::logs_of(tab).requests.get(number).cloned();
    let request = found.ok_or_else(|| not_kept(id, number, logs::logs_of(tab).requests.total, "network"))?;
    let Some(path) = network.save.as_ref().map(|path| context.path(path)).transpose()? else {
        let detail =
            logs::request_detail(tab, &request, reveal, if network.all { usize::MAX } else { SHOWN_BODY })
                .await;
        return Ok(OneRequest { record: detail }.into());
    };
    let mut file = Staged::private(&path, network.overwrite)?;
    let content = logs::content(tab, &request, Side::Response).await.unwrap_or(Err("it has none"));
    let whole = content.map_err(|cause| {
        Error::new(
            Code::EmptyContent,
            format!("cannot save the body of {id}: {cause}"),
            "make the request again",
        )
    })?;
    let bytes = request.storable(whole.clone(), reveal);
    file.write_all(&bytes).map_err(|cause| Error::file("write", &path, &cause))?;
    file.publish()?;
    Ok(BodySaved { bytes: bytes.len() as u64, redacted: bytes != whole, path }.into())
}

impl Handler for Network {
    async fn run(self, context: &Context<'_>) -> Result<NetworkResult> {
        let tab = context.tab()?;
        if let Some(id) = &self.id {
            return detail(&self, tab, id, context).await;
        }
        let records = logs::logs_of(tab);
        let fitting = records.requests.iter().filter(|request| fits(&self.filter(), request));
        let wants_static = self.include_static || self.resource_type.is_some();
        let (chosen, quiet): (Vec<_>, Vec<_>) =
            fitting.partition(|request| wants_static || !request.is_static() || request.went_wrong());
        let (fresh, read): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|request| self.all || !request.read.get());
        let mut page = self.paging()?.newest_first(fresh.len());
        page.left_out = vec![(read.len(), "listed before: --all"), (quiet.len(), "static: --include-static")];
        page.dropped = records.requests.dropped();
        let shown = &fresh[page.shown.clone()];
        // A pending request is not marked as read, so that it is listed again with its outcome.
        let is_settled = |request: &&&Request| request.has_outcome() || request.page < tab.page_number();
        if !self.no_clear && !self.all && shown.iter().any(|request| is_settled(&request)) {
            shown.iter().filter(is_settled).for_each(|request| request.read.set(true));
            page.next = "run it again".into();
        }
        let lines: Vec<_> =
            shown.iter().map(|request| request.line(tab.page_number(), Reveal(self.reveal))).collect();
        Ok(RequestList { records: lines, pagination: page }.into())
    }
}

impl Handler for NetworkWait {
    async fn run(self, context: &Context<'_>) -> Result<AwaitedRequest> {
        let tab = context.tab()?;
        let wants_static = self.include_static || self.resource_type.is_some();
        // Keep the first request seen as a candidate, or a page that polls would never end the wait.
        let first_seen = std::cell::Cell::new(None);
        let answered = |records: &Logs| {
            let fitting = records.requests.iter().rev().filter(|request| fits(&self.filter(), request));
            let mut fresh = fitting
                .take_while(|request| !request.awaited.get())
                .filter(|request| wants_static || !request.is_static())
                .peekable();
            let since = first_seen.get().or(fresh.peek().map(|request| request.number))?;
            first_seen.set(Some(since));
            let found =
                fresh.take_while(|request| request.number >= since).find(|request| request.has_outcome())?;
            Some(found.clone())
        };
        let Some(request) = logs::await_logs(tab, context.progress, answered).await? else {
            let (cause, hint) = match first_seen.get() {
                Some(number) => (format!("r{number} got no answer"), Hint::CheckServer),
                None => (
                    "no new request fitted".into(),
                    "see what was sent with firn network --all --include-static".into(),
                ),
            };
            return Err(Error::new(
                Code::Timeout,
                format!("{cause} in {}", Span(context.progress.timeout())),
                hint,
            ));
        };
        logs::logs_of(tab).requests.get(request.number).inspect(|request| request.awaited.set(true));
        let detail = logs::request_detail(tab, &request, Reveal(self.reveal), SHOWN_BODY).await;
        Ok(AwaitedRequest { record: detail })
    }
}

impl Handler for Har {
    async fn run(self, context: &Context<'_>) -> Result<HarSaved> {
        let (tab, path) = (context.tab()?, context.artifact(self.path.as_deref(), "requests.har")?);
        if !self.no_bodies {
            // Fail early if the page hangs, or each body would time out in turn.
            content::info(tab, context.progress).await?;
        }
        let requests: Vec<_> = logs::logs_of(tab)
            .requests
            .iter()
            .filter(|request| fits(&self.filter(), request))
            .cloned()
            .collect();
        let dropped = logs::logs_of(tab).requests.dropped();
        let missing =
            logs::write_har(tab, &requests, &path, self.overwrite, !self.no_bodies, Reveal(self.reveal))
                .await?;
        Ok(HarSaved { entries: requests.len(), missing_bodies: missing, dropped, path })
    }
}
