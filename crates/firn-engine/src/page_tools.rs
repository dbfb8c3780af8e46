//! The tools that a page offers through WebMCP.

use std::cell::RefCell;
use std::rc::Rc;

use firn_chromium::cdp::web_mcp::{Response, Tool};
use firn_chromium::events::Event;
use firn_chromium::{Session, cdp};
use firn_core::address::Origin;
use firn_core::duration::Span;
use firn_core::text::{quote, quote_short, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
use firn_protocol::commands::{PageTool, PageToolAnswer};
use serde_json::{Map, Value};

use crate::actions::{self, Reporting};
use crate::page::{CallTimeout, Feature, Tab};

const MOST_TOOLS: usize = 200;

/// The tools of the tab's present documents.
#[derive(Default)]
struct Offered(RefCell<Vec<Tool>>);

fn offered(tab: &Tab) -> &RefCell<Vec<Tool>> {
    &tab.slots.get::<Offered>().0
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        match event {
            Event::ToolsAdded(added) => {
                let tools = &mut *offered(tab).borrow_mut();
                tools.append(&mut added.tools);
                tools.truncate(MOST_TOOLS);
            }
            Event::ToolsRemoved(removed) => offered(tab).borrow_mut().retain(|tool| {
                !removed.tools.iter().any(|gone| gone.name == tool.name && gone.frame_id == tool.frame_id)
            }),
            Event::FrameNavigated(navigated) => {
                let is_top = navigated.frame.parent_id.is_empty();
                offered(tab).borrow_mut().retain(|tool| !is_top && tool.frame_id != navigated.frame.id);
            }
            _ => {}
        }
    }
}

/// Has the browser announce the tools of the tab's pages, for `count`.
pub fn listen(tab: &Tab) {
    #[derive(Default)]
    struct Listening(std::cell::Cell<bool>);

    if !tab.slots.get::<Listening>().0.replace(true) {
        tab.session.send(cdp::web_mcp::enable());
    }
}

/// How many tools have been announced, without asking the page.
pub fn count(tab: &Tab) -> usize {
    offered(tab).borrow().len()
}

/// Asks the page. A browser without WebMCP has none.
async fn current(tab: &Tab, progress: &Progress) -> Result<Vec<Tool>> {
    tab.main_document(progress).await?;
    if let Err(error) = firn_core::runtime::NewerFeature::PAGE_TOOLS.require(tab.browser.version()) {
        tab.notify(error.message.into());
        return Ok(Vec::new());
    }
    if tab.try_call(CallTimeout::Normal, &tab.session, cdp::web_mcp::disable(), progress).await?.is_err() {
        return Ok(Vec::new());
    }
    offered(tab).take();
    tab.call(&tab.session, cdp::web_mcp::enable(), progress).await?;
    Ok(offered(tab).borrow().clone())
}

fn shown(tab: &Tab, tool: &Tool) -> PageTool {
    let origin = tab.state().frames.page(&tool.frame_id).and_then(|page| Origin::of(&page.url));
    PageTool {
        name: tool.name.clone(),
        description: redact::text(&tool.description).into_owned(),
        input_schema: tool.input_schema.clone(),
        origin: origin.map(|origin| origin.0).unwrap_or_default(),
    }
}

pub async fn list(tab: &Tab, progress: &Progress) -> Result<Vec<PageTool>> {
    Ok(current(tab, progress).await?.iter().map(|tool| shown(tab, tool)).collect())
}

/// The browser checks no input against its schema, and a tool would run with what it lacks left undefined.
fn require_fitting(tool: &PageTool, input: &Map<String, Value>) -> Result<()> {
    let is_known = |name: &String| {
        tool.parameters().any(|(known, _)| known == name) || tool.input_schema["properties"].is_null()
    };
    let cause = match (
        input.keys().find(|name| !is_known(name)),
        tool.required().find(|name| !input.contains_key(*name)),
    ) {
        (Some(unknown), _) => format!("takes no {}", quote_short(unknown)),
        (_, Some(missing)) => format!("needs {}", quote_short(missing)),
        _ => return Ok(()),
    };
    Err(Error::invalid(
        format!("the page's tool {} {cause}", quote_short(&tool.name)),
        format!("call it as the page describes it: {tool}"),
    ))
}

async fn invoke(
    tab: &Rc<Tab>,
    tool: &Tool,
    input: &Map<String, Value>,
    progress: &Progress,
) -> Result<Value> {
    let responses = Rc::new(RefCell::new(Vec::new()));
    let (heard, woken) = (responses.clone(), Rc::downgrade(tab));
    let _listening = tab.session.on(move |response: Response| {
        heard.borrow_mut().push(response);
        woken.upgrade().inspect(|tab| tab.wake());
    });
    let id = tab.call(&tab.session, cdp::web_mcp::invoke(tool, input), progress).await?.invocation_id;
    let own = || responses.borrow().iter().find(|response| response.invocation_id == id).cloned();
    tab.wait_for(progress.deadline(), |_| own().is_some()).await?;
    let (name, hint) = (quote_short(&tool.name), "take a snapshot to see what it has done");
    let Some(response) = own() else {
        tab.session.send(cdp::web_mcp::cancel(&id));
        return Err(Error::new(
            Code::Timeout,
            format!("the page's tool {name} did not answer in {}", Span(progress.timeout())),
            hint,
        ));
    };
    let outcome = response
        .into_result()
        .and_then(|output| if output["isError"] == true { Err(output.to_string()) } else { Ok(output) });
    outcome.map_err(|cause| {
        let said = quote(&shorten(&redact::text(cause.lines().next().unwrap_or_default()), 500));
        Error::new(
            Code::ScriptFailed,
            format!("the page's tool {name} failed, and the page says {said}"),
            hint,
        )
    })
}

pub async fn call(
    tab: &Rc<Tab>,
    (name, input): (&str, &Map<String, Value>),
    reporting: &Reporting,
    progress: &Progress,
) -> Result<PageToolAnswer> {
    let tools = current(tab, progress).await?;
    let tool = match Vec::from_iter(tools.iter().filter(|tool| tool.name == name))[..] {
        [only] => only,
        [] => {
            return Err(Error::new(
                Code::FlowNotFound,
                format!("the page offers no tool {}", quote_short(name)),
                "list its tools",
            ));
        }
        _ => {
            return Err(Error::new(
                Code::AmbiguousRef,
                format!("several frames offer a tool {}", quote_short(name)),
                "open the frame's own page",
            ));
        }
    };
    require_fitting(&shown(tab, tool), input)?;
    let mut output = Value::Null;
    let calling = async |action: &actions::Action<'_>| {
        output = invoke(tab, tool, input, progress).await?;
        action.did("called it".into());
        Ok(())
    };
    let changes = actions::act(tab, reporting, progress, calling).await?.changes;
    Ok(PageToolAnswer { page_says: redact::data(&output), changes })
}
