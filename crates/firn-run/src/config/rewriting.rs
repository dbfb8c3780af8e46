//! Writing values into a config file, whose comments and layout stay.

use firn_core::text::{decode_exactly, encode_like, quote};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::{ConfigPath, syntax};

/// JSON on one line, with a space after each colon and comma.
pub(crate) fn one_line(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", quote(name), one_line(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}

/// jsonc-parser puts each property on its own line but writes a number verbatim, so this poses as a number.
pub(crate) fn on_one_line(value: &Value) -> CstInputValue {
    CstInputValue::Number(one_line(value))
}

/// A new property takes the place of an obsolete one, and so keeps its comment.
fn set_properties(object: &CstObject, members: &Map<String, Value>) -> Option<()> {
    let mut new = Vec::from_iter(members.iter().filter(|(name, _)| object.get(name).is_none())).into_iter();
    for property in object.properties() {
        if let Some(value) = members.get(&property.name()?.decoded_value().ok()?) {
            property.set_value(on_one_line(value));
        } else if let Some((name, value)) = new.next() {
            property.replace_with(name, on_one_line(value));
        } else {
            property.remove();
        }
    }
    new.for_each(|(name, value)| _ = object.append(name, on_one_line(value)));
    Some(())
}

/// The file with another object at `place`. `None` unless it has one there.
pub(crate) fn with_object(file: &[u8], place: &ConfigPath, value: &Value) -> Option<Vec<u8>> {
    let root = CstRootNode::parse(&decode_exactly(file)?, &syntax()).ok()?;
    let inner = |node: CstNode, name: &String| match node.as_array() {
        Some(array) => array.elements().into_iter().nth(name.parse().ok()?),
        None => node.as_object()?.get(name)?.value(),
    };
    let object = place.names.iter().try_fold(root.value()?, inner)?.as_object()?;
    if object.children().iter().any(|child| child.is_newline() || child.is_comment()) {
        set_properties(&object, value.as_object()?)?;
    } else {
        object.replace_with(on_one_line(value));
    }
    Some(encode_like(file, &root.to_string()))
}
