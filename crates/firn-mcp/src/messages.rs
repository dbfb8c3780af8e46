//! Reading one JSON-RPC message. What cannot be read is answered under its own id, wherever that can be found.

use std::io::{BufReader, Read};

use firn_core::text::decode_lossy;
use rmcp::model::ClientJsonRpcMessage;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

pub(crate) const LARGEST_MESSAGE: usize = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;

fn refusal(id: &Value, code: i32, message: String) -> Value {
    json!({"jsonrpc": "2.0", "id": if id.is_string() || id.is_number() { id } else { &Value::Null }, "error": {"code": code, "message": message}})
}

/// Notes an object's `id` as soon as it comes, so that a later fault does not lose it.
struct IdFinder<'a>(&'a mut Value);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            if name == "id" {
                return members.next_value().map(|id| *self.0 = id);
            }
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Keeps none of the other members, which some clients put before the id.
fn id_in(message: impl Read) -> Value {
    let mut id = Value::Null;
    _ = serde_json::Deserializer::from_reader(BufReader::new(message)).deserialize_map(IdFinder(&mut id));
    id
}

pub(crate) fn too_large(message: impl Read) -> Value {
    refusal(&id_in(message), INVALID_REQUEST, "the message is larger than 16 MB".into())
}

/// The message, and its JSON. `Err` is the JSON-RPC error to reply with.
pub(crate) fn read(bytes: &[u8]) -> Result<(ClientJsonRpcMessage, Value), Value> {
    let text = decode_lossy(bytes);
    let json: Value = serde_json::from_str(&text).map_err(|cause| {
        refusal(&id_in(text.as_bytes()), PARSE_ERROR, format!("the message is not JSON: {cause}"))
    })?;
    let (id, params) = (&json["id"], &json["params"]);
    if json["method"] == "tools/call"
        && !(params["name"].is_string() && (params["arguments"].is_object() || params["arguments"].is_null()))
    {
        return Err(refusal(
            id,
            INVALID_PARAMS,
            "tools/call takes a name, and its arguments as an object".into(),
        ));
    }
    match serde::Deserialize::deserialize(&json) {
        Ok(message) => Ok((message, json)),
        Err(_) => {
            let cause =
                r#"it is no JSON-RPC message: send one object at a time, with "jsonrpc": "2.0" and a method"#;
            Err(refusal(id, INVALID_REQUEST, cause.into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_outermost_id_counts_wherever_it_stands() {
        let deep = format!(r#"{{"params": {}{}, "id": 5}}"#, "[".repeat(10_000), "]".repeat(10_000));
        for (text, id) in [
            (r#"{"params": {"id": 1, "text": "\ud800 \"id\": 2"}, "id": "own"}"#, json!("own")),
            (r#"{"params": {"id": 1, broken"#, Value::Null),
            (&deep, json!(5)),
        ] {
            assert_eq!(read(text.as_bytes()).unwrap_err()["id"], id);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_message_that_breaks_after_its_id_is_answered_under_it(id: u32, rest in "[\\[{\",:a-z0-9 ]{0,20}") {
            let text = format!(r#"{{"jsonrpc": "2.0", "id": {id}, {rest}"#);
            prop_assert_eq!(&read(text.as_bytes()).unwrap_err()["id"], id);
        }
    }
}
