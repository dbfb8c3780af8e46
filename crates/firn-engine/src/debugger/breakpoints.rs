//! Setting and removing logical breakpoints.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use firn_core::text::{nearest, quote_short};
use firn_core::{Code, Error, Hint, Result};
use firn_protocol::debugging::{BreakpointListing, BreakpointRequest};

use super::scripts::is_same_source;
use super::{DebugScope, Debugger, WORKER, answers_to};
use crate::page::Tab;

const MOST: usize = 200;
const LARGEST_SOURCE: u64 = 100_000_000;

pub struct Breakpoint {
    pub id: String,
    pub wanted: BreakpointRequest,
    /// The line that the breakpoint was last bound to: the first with code, from the requested one on.
    pub(super) bound_line: Cell<Option<u32>>,
    pub(super) hits: Cell<u32>,
    /// Why the browser refused the breakpoint.
    pub(super) refusal: RefCell<Option<String>>,
    pub(super) url_pattern: String,
}

impl Breakpoint {
    pub fn listing(&self) -> BreakpointListing {
        let (bound_line, hits, refusal) =
            (self.bound_line.get(), self.hits.get(), self.refusal.borrow().clone());
        BreakpointListing { id: self.id.clone(), wanted: self.wanted.clone(), bound_line, hits, refusal }
    }
    pub(super) fn is_for(&self, tab: &Tab) -> bool {
        // A page needs its breakpoints before its URL is known, so the target page is checked only at a hit.
        self.wanted.target.as_deref().is_none_or(|target| {
            answers_to(tab, target) || (!tab.is_worker() && target != WORKER && !target.starts_with('w'))
        })
    }
}

impl Debugger {
    /// A regex for the URLs of the scripts that are the file `source`.
    fn url_pattern(&self, source: &str) -> String {
        let escape = |text: &str| regex_lite::escape(text).replace("\\-", "-");
        let path = url::Url::parse("http://a/").and_then(|base| base.join(source.trim_start_matches('/')));
        let path = escape(path.as_ref().map_or(source, |url| &url.path()[1..]));
        let start = match &self.folder {
            _ if source.contains("://") => return format!(r"^{}([?#].*)?$", escape(source)),
            Some(folder) if folder.join(source).is_file() => escape(&self.origin),
            Some(_) => escape(&self.origin) + "(.*/)?",
            None => "(?!chrome-extension:)([^?#]*/)?".into(),
        };
        format!(r"^{start}{path}([?#].*)?$")
    }

    /// Checks the source and line against the extension's files, so that a typo fails instead of never binding.
    fn require_source(
        &self,
        folder: &Path,
        BreakpointRequest { source, line, .. }: &BreakpointRequest,
    ) -> Result<()> {
        let files = firn_os::files::walk(folder, &|inner| {
            !inner.ends_with("node_modules") && !inner.ends_with(".git")
        });
        let names: Vec<_> =
            files.iter().filter_map(|(path, _)| path.strip_prefix(folder).ok()?.to_str()).collect();
        let text = |name: &str| {
            String::from_utf8_lossy(
                &firn_os::files::read_bounded(&folder.join(name), LARGEST_SOURCE).unwrap_or_default(),
            )
            .into_owned()
        };
        let longest = names
            .iter()
            .filter(|name| is_same_source(name, source))
            .map(|name| text(name).lines().count())
            .max();
        let file_name = source.rsplit('/').next().unwrap_or_default();
        let may_map_it = |name: &&str| match name.rsplit('.').next() {
            Some("map") => text(name).contains(file_name),
            Some("js" | "mjs") => text(name).contains("sourceMappingURL=data:"),
            _ => false,
        };
        match longest {
            Some(lines) if *line as usize <= lines => Ok(()),
            _ if self.has_dev_server.get() || names.iter().any(may_map_it) => Ok(()),
            Some(lines) => {
                Err(Error::invalid(format!("{source} has only {lines} lines"), "lines count from 1"))
            }
            None => Err(Error::new(
                Code::RecordNotFound,
                format!("the extension has no file or mapped source {}", quote_short(source)),
                nearest(source, names)
                    .map_or(Hint::ListScripts, |near| format!("did you mean {near}?").into()),
            )),
        }
    }
}

impl DebugScope {
    pub fn breakpoints(&self) -> Vec<Rc<Breakpoint>> {
        self.debugger.breakpoints.borrow().clone()
    }

    /// The debugger's name for a source. An extension's file is named by its path within the extension.
    pub fn source_name(&self, given: &str) -> String {
        let (debugger, given) = (&self.debugger, given.replace('\\', "/"));
        let inside =
            debugger.folder.as_ref().and_then(|folder| Path::new(&given).strip_prefix(folder).ok()?.to_str());
        inside
            .unwrap_or(given.strip_prefix(&debugger.origin).unwrap_or(&given))
            .trim_start_matches("./")
            .trim_start_matches("../")
            .to_owned()
    }

    /// Sets a breakpoint. An existing one on the same line is replaced, and its id is kept.
    pub async fn set_breakpoint(&self, wanted: BreakpointRequest) -> Result<Rc<Breakpoint>> {
        let (debugger, wanted) =
            (&self.debugger, BreakpointRequest { source: self.source_name(&wanted.source), ..wanted });
        debugger.folder.iter().try_for_each(|folder| debugger.require_source(folder, &wanted))?;
        let mut all = self.breakpoints();
        let former = all
            .extract_if(.., |one| (&one.wanted.source, one.wanted.line) == (&wanted.source, wanted.line))
            .next();
        if all.len() >= MOST {
            return Err(Error::invalid(format!("there are {MOST} breakpoints already"), "remove some"));
        }
        debugger.last_number.set(debugger.last_number.get() + u32::from(former.is_none()));
        let breakpoint = Rc::new(Breakpoint {
            id: former.map_or(format!("b{}", debugger.last_number.get()), |former| former.id.clone()),
            url_pattern: debugger.url_pattern(&wanted.source),
            wanted,
            bound_line: Cell::new(None),
            hits: Cell::new(0),
            refusal: RefCell::default(),
        });
        all.push(breakpoint.clone());
        debugger.breakpoints.replace(all);
        self.switch(true).await;
        let Some(refusal) = breakpoint.refusal.take() else { return Ok(breakpoint) };
        self.remove_breakpoints(|one| one.id == breakpoint.id).await;
        Err(Error::invalid(
            format!("the browser refused the breakpoint: {refusal}"),
            "check its source and condition",
        ))
    }

    /// Returns how many were removed.
    pub async fn remove_breakpoints(&self, is_meant: impl Fn(&Breakpoint) -> bool) -> usize {
        let removed = self.debugger.breakpoints.borrow_mut().extract_if(.., |one| is_meant(one)).count();
        self.switch(self.debugger.is_on.get()).await;
        removed
    }
}
