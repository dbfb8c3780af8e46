//! Pointer, keyboard, fields and dialogs.

use firn_core::Result;
use firn_core::wire::Reply;
use serde_json::{Value, json};

use super::{OnPage, PAGE, UID, WITH_SNAPSHOT, on_page, pages};
use crate::session::{Turn, items, word};
use crate::tool::Access::{Acts, Changes};
use crate::tool::Kind::{Choice, Flag, List, Record, Text};
use crate::tool::{Answer, Param, Tool, optional, required};

const VALUE: Param = required("value", Text, "The text, an option's label, or true or false for a checkbox.");

fn on_element(turn: &Turn, command: &str, mut args: Value, done: &str) -> Result<Answer> {
    on_page(turn, |page| {
        let target = page.target(&turn.args["uid"])?;
        let option = page.with_uids(|uids| uids.as_option(&target)).filter(|_| command.ends_with("click"));
        args["target"] = target.into();
        let reply = match option {
            Some((list, label)) => page.run("select", json!({"target": list, "values": [label]}))?,
            None => page.run(command, args)?,
        };
        page.told(done, &reply)
    })
}

/// A list that takes several options keeps those that it has.
fn fill(page: &OnPage, target: &str, value: &Value) -> Result<Reply> {
    if !page.with_uids(|uids| uids.takes_several(target)) {
        return page.run("fill", json!({"target": target, "text": value}));
    }
    let listed = page.run("options", json!({"target": target}))?.data;
    let chosen = items(&listed["options"]).filter(|option| {
        option["selected"] == true && option["label"] != *value && option["value"] != *value
    });
    page.run("select", json!({"target": target, "values": chosen.map(|option| &option["label"]).chain([value]).collect::<Vec<_>>()}))
}

fn fill_form(page: &OnPage) -> Result<Answer> {
    let fields =
        items(&page.turn.args["elements"]).map(|field| Ok((page.target(&field["uid"])?, &field["value"])));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    // One command also finds out whether a later field has reset an earlier one.
    let reply = match fields.iter().any(|(target, _)| page.with_uids(|uids| uids.takes_several(target))) {
        true => fields.iter().try_fold(Reply::default(), |_, (target, value)| fill(page, target, value))?,
        false => page.run("fill-form", json!({"fields": fields.iter().map(|(target, text)| json!({"ref": target, "text": text})).collect::<Vec<_>>()}))?,
    };
    page.told("Successfully filled out the form", &reply)
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "click",
        about: "Click an element.",
        params: &[PAGE, UID, optional("dblClick", Flag, "Click twice."), WITH_SNAPSHOT],
        access: Acts,
        run: |turn| match turn.flag("dblClick") {
            true => on_element(turn, "double-click", json!({}), "Successfully double clicked on the element"),
            false => on_element(turn, "click", json!({}), "Successfully clicked on the element"),
        },
    },
    Tool {
        name: "hover",
        about: "Move the pointer over an element.",
        params: &[PAGE, UID, WITH_SNAPSHOT],
        access: Changes,
        run: |turn| on_element(turn, "hover", json!({}), "Successfully hovered over the element"),
    },
    Tool {
        name: "fill",
        about: "Replace a field's text, choose an option, or set a checkbox.",
        params: &[PAGE, UID, VALUE, WITH_SNAPSHOT],
        access: Acts,
        run: |turn| {
            on_page(turn, |page| {
                let reply = fill(page, &page.target(&turn.args["uid"])?, &turn.args["value"])?;
                let summary = word(&reply.data["summary"]);
                let but = summary
                    .split_once(", which ")
                    .map_or(String::new(), |(_, rest)| format!(", which {rest}"));
                page.told(&format!("Successfully filled out the element{but}"), &reply)
            })
        },
    },
    Tool {
        name: "fill_form",
        about: "Fill several elements in one call.",
        params: &[PAGE, required("elements", List(&Record(&[UID, VALUE])), ""), WITH_SNAPSHOT],
        access: Acts,
        run: |turn| on_page(turn, fill_form),
    },
    Tool {
        name: "drag",
        about: "Drag an element onto another.",
        params: &[PAGE, required("from_uid", Text, ""), required("to_uid", Text, ""), WITH_SNAPSHOT],
        access: Acts,
        run: |turn| {
            on_page(turn, |page| {
                let ends = json!({"source": page.target(&turn.args["from_uid"])?, "destination": page.target(&turn.args["to_uid"])?});
                page.told("Successfully dragged an element", &page.run("drag", ends)?)
            })
        },
    },
    Tool {
        name: "upload_file",
        about: "Give files to a file input, or to the chooser that an element opens.",
        params: &[PAGE, UID, required("filePaths", List(&Text), "").formerly("filePath"), WITH_SNAPSHOT],
        access: Acts,
        run: |turn| {
            let done = format!("File uploaded from {}.", turn.texts("filePaths").join(", "));
            on_element(turn, "upload", json!({"paths": turn.args["filePaths"]}), &done)
        },
    },
    Tool {
        name: "press_key",
        about: "Press a key or a combination.",
        params: &[PAGE, required("key", Text, "Such as Enter or Control+A."), WITH_SNAPSHOT],
        access: Acts,
        run: |turn| {
            let key = &turn.args["key"];
            on_page(turn, |page| {
                page.told(
                    &format!("Successfully pressed key: {}", word(key)),
                    &page.run("press", json!({"key": key}))?,
                )
            })
        },
    },
    Tool {
        name: "type_text",
        about: "Type into the element that has the focus.",
        params: &[
            PAGE,
            required("text", Text, ""),
            optional("submitKey", Text, "A key to press afterwards, such as Enter."),
        ],
        access: Acts,
        run: |turn| {
            on_page(turn, |page| {
                let typed = page.run("type", json!({"text": turn.args["text"]}))?;
                let last =
                    turn.text("submitKey").map_or(Ok(typed), |key| page.run("press", json!({"key": key})))?;
                page.told("Successfully typed the text", &last)
            })
        },
    },
    Tool {
        name: "handle_dialog",
        about: "Answer the open dialog.",
        params: &[
            PAGE,
            required("action", Choice(&["accept", "dismiss"]), ""),
            optional("promptText", Text, "The answer to a prompt."),
        ],
        access: Acts,
        run: |turn| {
            on_page(turn, |page| {
                let action = &turn.args["action"];
                let reply = page.run("dialog", json!({"action": action, "text": turn.args["promptText"]}))?;
                let told = page.told(&format!("Successfully {}ed the dialog", word(action)), &reply)?;
                pages::after(turn, told)
            })
        },
    },
];
