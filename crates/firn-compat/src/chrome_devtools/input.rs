//! Pointer, keyboard, fields and dialogs.

use firn_core::Result;
use firn_core::target::Target;
use firn_core::text::around;
use firn_mcp::{Answer, Flag, ToolCall, is_on, tools};
use firn_protocol::changes::Acted;
use firn_protocol::commands::{self as cmd, DialogAction};

use super::{OnPage, PageId, Uid, on_page};

// The page that an action is for, and what its reply adds.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Acting {
    page_id: Option<PageId>,
    /// Add a snapshot to the reply.
    include_snapshot: Flag,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Field {
    uid: Uid,
    /// The text, an option's label, or true or false for a checkbox.
    value: String,
}

tools! {
    "camelCase";
    /// Click an element.
    Click as "click", Acts {
        #[serde(flatten)] on: Acting,
        uid: Uid,
        /// Click twice.
        dbl_click: Flag,
    } => click;
    /// Move the pointer over an element.
    Hover as "hover", Changes { #[serde(flatten)] on: Acting, uid: Uid } => |tool, Hover { on, uid }| {
        on.act(tool, "Successfully hovered over the element", |page| page.run(cmd::Hover { target: page.target(&uid.0)? }))
    };
    /// Replace a field's text, choose an option, or set a checkbox.
    Fill as "fill", Acts { #[serde(flatten)] on: Acting, #[serde(flatten)] field: Field } => |tool, Fill { on, field }| {
        on_page(tool, on.page_id, |page| {
            let Acted { remark, changes, .. } = fill(page, page.target(&field.uid.0)?, field.value)?;
            let done = format!("Successfully filled out the element{}", around(", which ", remark, ""));
            page.report(&done, changes, is_on(on.include_snapshot), false)
        })
    };
    /// Fill several elements in one call.
    FillForm as "fill_form", Acts { #[serde(flatten)] on: Acting, elements: Vec<Field> }
        => |tool, it| it.on.act(tool, "Successfully filled out the form", |page| fill_form(page, it.elements));
    /// Drag an element onto another.
    Drag as "drag", Acts {
        #[serde(flatten)] on: Acting,
        #[serde(rename = "from_uid")] from: String,
        #[serde(rename = "to_uid")] to: String,
    } => |tool, Drag { on, from, to }| on.act(tool, "Successfully dragged an element", |page| {
        page.run(cmd::Drag { source: page.target(&from)?, destination: Some(page.target(&to)?), dx: None, dy: None })
    });
    /// Give files to a file input, or to the chooser that an element opens.
    Upload as "upload_file", Acts { #[serde(flatten)] on: Acting, uid: Uid, file_paths: Vec<String> }
        => |tool, Upload { on, uid, file_paths }| on.act(tool, &format!("File uploaded from {}.", file_paths.join(", ")), |page| {
            page.run(cmd::Upload { target: page.target(&uid.0)?, paths: file_paths.iter().map(Into::into).collect() })
        });
    /// Press a key or a combination.
    Press as "press_key", Acts {
        #[serde(flatten)] on: Acting,
        /// Such as Enter or ControlOrMeta+A.
        key: String,
    } => |tool, Press { on, key }| on.act(tool, &format!("Successfully pressed key: {key}"), |page| page.run(cmd::Press { key }));
    /// Type into the element that has the focus.
    Type as "type_text", Acts {
        page_id: Option<PageId>,
        text: String,
        /// A key to press afterwards, such as Enter.
        submit_key: Option<String>,
    } => |tool, Type { page_id, text, submit_key }| on_page(tool, page_id, |page| {
        let typed = page.run(cmd::Type { text, submit: false })?;
        let last = submit_key.map_or(Ok(typed), |key| page.run(cmd::Press { key }))?;
        page.report("Successfully typed the text", last.changes, false, false)
    });
    /// Answer the open dialog.
    HandleDialog as "handle_dialog", Acts {
        page_id: Option<PageId>,
        action: DialogAction,
        /// The answer to a prompt.
        prompt_text: Option<String>,
    } => |tool, HandleDialog { page_id, action, prompt_text }| on_page(tool, page_id, |page| {
        let changes = page.run(cmd::AnswerDialog { action, text: prompt_text })?.changes;
        page.report(&format!("Successfully {action}ed the dialog"), changes, false, true)
    });
}

impl Acting {
    fn act(
        self,
        tool: &ToolCall,
        done: &str,
        action: impl FnOnce(&OnPage) -> Result<Acted>,
    ) -> Result<Answer> {
        on_page(tool, self.page_id, |page| {
            let Acted { summary, changes, .. } = action(page)?;
            // A form's summary has further lines about its fields.
            let more: String =
                summary.lines().skip(1).map(|line| format!("\n{}", page.translated(line))).collect();
            page.report(&format!("{done}{more}"), changes, is_on(self.include_snapshot), false)
        })
    }
}

fn click(tool: &ToolCall, Click { on, uid, dbl_click }: Click) -> Result<Answer> {
    let done =
        format!("Successfully {}clicked on the element", if is_on(dbl_click) { "double " } else { "" });
    on.act(tool, &done, |page| {
        let target = page.target(&uid.0)?;
        match page.with_uids(|uids| uids.as_option(&target)) {
            Some((list, label)) => page.run(cmd::Select { target: list, values: vec![label] }),
            None if is_on(dbl_click) => page.run(cmd::DoubleClick { target }),
            None => page.run(cmd::Click { target, ..Default::default() }),
        }
    })
}

/// Fills one field. A multi-select keeps the options that are already selected.
fn fill(page: &OnPage, target: Target, value: String) -> Result<Acted> {
    if !page.with_uids(|uids| uids.takes_several(&target)) {
        return page.run(cmd::Fill { target, text: Some(value), ..Default::default() });
    }
    let mut chosen = page.run(cmd::Options { target: target.clone() })?.options;
    chosen.retain(|option| option.selected && option.label != value && option.value.as_ref() != Some(&value));
    page.run(cmd::Select {
        target,
        values: chosen.into_iter().map(|option| option.label).chain([value]).collect(),
    })
}

fn fill_form(page: &OnPage, elements: Vec<Field>) -> Result<Acted> {
    let field = |Field { uid, value }| Ok(cmd::Field { target: page.target(&uid.0)?, text: value });
    let mut fields = elements.into_iter().map(field).collect::<Result<Vec<_>>>()?;
    let has_multiple = fields.iter().any(|field| page.with_uids(|uids| uids.takes_several(&field.target)));
    // Prefer a single `fill-form`, which also detects that a later field has reset an earlier one.
    let Some(last) = fields.pop_if(|_| has_multiple) else {
        return page.run(cmd::FillForm { fields, ..Default::default() });
    };
    fields.into_iter().try_for_each(|field| fill(page, field.target, field.text).map(drop))?;
    fill(page, last.target, last.text)
}
