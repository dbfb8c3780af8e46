//! `Runtime`, `Log` and `Audits`: running code, and hearing what it logs.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::command::{commands, payloads};
use crate::events::{CallFrame, StackTrace};

/// Distinguishes a `null` value from a missing field.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

payloads! {
    RemoteObject {
        r#type: String, subtype: String, #[serde(deserialize_with = "present")] value: Option<Value>,
        unserializable_value: Option<String>, description: Option<String>, object_id: Option<String>,
        preview: Option<Preview>, deep_serialized_value: Value,
    }
    Preview {
        r#type: String, subtype: String, description: String, overflow: bool, properties: Vec<PropertyPreview>,
        entries: Vec<EntryPreview>,
    }
    PropertyPreview { name: String, r#type: String, value: String, value_preview: Option<Preview> }
    EntryPreview { key: Option<Preview>, value: Preview }
    ExceptionDetails {
        exception_id: i64, text: String, exception: Option<RemoteObject>, stack_trace: StackTrace, execution_context_id: Option<i64>,
        script_id: String, url: String, line_number: i64, column_number: i64,
    }
    Evaluated { result: RemoteObject, exception_details: Option<ExceptionDetails> }
    Compiled { exception_details: Option<ExceptionDetails> }
    Property { name: String, enumerable: bool, value: Option<RemoteObject>, get: Option<RemoteObject> }
    Properties { result: Vec<Property>, internal_properties: Vec<Property> }
}

impl RemoteObject {
    pub fn as_str(&self) -> Option<&str> {
        self.value.as_ref()?.as_str()
    }

    /// A string itself, or else the description without an error's stack.
    pub fn summary(&self) -> String {
        match (self.as_str(), &self.description) {
            (Some(text), _) => text.to_owned(),
            (None, Some(description)) => description.split("\n    at ").next().unwrap_or_default().to_owned(),
            (None, None) => json!(self.value).to_string(),
        }
    }

    /// For the result of [`owner_document`].
    pub fn backend_node_id(&self) -> Option<i64> {
        self.deep_serialized_value["value"]["backendNodeId"].as_i64()
    }
}

impl Properties {
    /// For the properties of an array.
    pub fn items(self) -> Vec<RemoteObject> {
        self.result
            .into_iter()
            .filter(|one| one.name.parse::<u32>().is_ok())
            .filter_map(|one| one.value)
            .collect()
    }

    /// For the properties of a function: where its parameters begin.
    pub fn function_location(&self) -> Option<super::debugger::Location> {
        Deserialize::deserialize(self.internal("[[FunctionLocation]]")?.value.as_ref()?).ok()
    }

    /// For the properties of a bound function: the function that it calls.
    pub fn bound_function(&self) -> Option<&RemoteObject> {
        self.internal("[[TargetFunction]]")
    }

    fn internal(&self, name: &str) -> Option<&RemoteObject> {
        self.internal_properties.iter().find(|one| one.name == name)?.value.as_ref()
    }
}

impl ExceptionDetails {
    /// What was thrown, without its stack.
    pub fn summary(&self) -> String {
        self.exception.as_ref().map_or(self.text.clone(), RemoteObject::summary)
    }

    /// Where it was thrown.
    pub fn place(&self) -> CallFrame {
        let Self { script_id, url, line_number, column_number, .. } = self.clone();
        CallFrame { script_id, url, line_number, column_number, ..CallFrame::default() }
    }

    /// Whether the code was stopped because it might have changed something.
    pub fn is_side_effect(&self) -> bool {
        self.summary().contains("Possible side-effect")
    }
}

impl Evaluated {
    pub fn into_result(self) -> Result<RemoteObject, Box<ExceptionDetails>> {
        self.exception_details.map_or(Ok(self.result), |thrown| Err(thrown.into()))
    }
}

fn by_value(values: Vec<Value>) -> Vec<Value> {
    values.into_iter().map(|value| Value::from_iter([("value", value)])).collect()
}

fn by_id(objects: &[String]) -> Vec<Value> {
    objects.iter().map(|object| json!({"objectId": object})).collect()
}

commands! {
    /// Gives what the expression's promise resolves to, as an object of that context.
    evaluate_awaiting(expression: &str, context: &str) -> Evaluated =
        "Runtime.evaluate" {"expression": expression, "uniqueContextId": context, "awaitPromise": true};
    enable() = "Runtime.enable" {};
    enable_log() = "Log.enable" {};
    enable_issues() = "Audits.enable" {};
    /// Lets a target run that has waited for us since it was made.
    resume_target() = "Runtime.runIfWaitingForDebugger" {};
    /// Parses a script without running it.
    compile(code: &str) -> Compiled = "Runtime.compileScript" {"expression": code, "sourceURL": "", "persistScript": false};
    terminate_execution() = "Runtime.terminateExecution" {};
    add_binding(name: &str, world: Option<&str>) = "Runtime.addBinding" {"name": name, "executionContextName": world};
    release(group: &str) = "Runtime.releaseObjectGroup" {"objectGroup": group};
    /// A no-op, answered as soon as the page's thread is free and after every earlier call.
    ping() = "Runtime.evaluate" {"expression": "0"};
    /// Returns a remote object. `context` is a unique id; the default is the top frame's main world.
    evaluate(code: &str, context: Option<&str>, group: Option<&str>) -> Evaluated =
        "Runtime.evaluate" {"expression": code, "uniqueContextId": context, "objectGroup": group};
    /// Like [`evaluate_value`], but as if the user had just clicked.
    evaluate_with_gesture(code: &str) -> Evaluated =
        "Runtime.evaluate" {"expression": code, "awaitPromise": true, "returnByValue": true, "userGesture": true};
    /// Awaits the result, and gives it as JSON.
    evaluate_value(code: &str) -> Evaluated = "Runtime.evaluate" {"expression": code, "awaitPromise": true, "returnByValue": true};
    /// Evaluates as the DevTools console does, with top-level `await` and a user gesture.
    evaluate_as_user(code: &str, group: &str) -> Evaluated = "Runtime.evaluate" {
        "expression": code, "replMode": true, "awaitPromise": true, "objectGroup": group, "userGesture": true,
    };
    /// Evaluates for a debugger. REPL mode, which allows `await`, counts as a side effect.
    inspect(code: &str, context: Option<&str>, side_effects: bool, group: &str, timeout_ms: u64) -> Evaluated = "Runtime.evaluate" {
        "expression": code, "uniqueContextId": context, "throwOnSideEffect": !side_effects, "replMode": side_effects,
        "awaitPromise": side_effects, "generatePreview": true, "objectGroup": group, "silent": true, "timeout": timeout_ms,
    };
    /// Calls `function` with the values and then the objects, and gives its awaited result as JSON.
    call_in(context: &str, function: &str, values: Vec<Value>, objects: &[String]) -> Evaluated = "Runtime.callFunctionOn" {
        "functionDeclaration": function, "uniqueContextId": context, "arguments": ([by_value(values), by_id(objects)].concat()),
        "returnByValue": true, "awaitPromise": true,
    };
    /// Like [`call_in`], but the objects come before the values, and the first of them is also `this`.
    call_on(objects: &[String], function: &str, values: Vec<Value>, user_gesture: bool) -> Evaluated = "Runtime.callFunctionOn" {
        "functionDeclaration": function, "objectId": objects.first(), "arguments": ([by_id(objects), by_value(values)].concat()),
        "returnByValue": true, "awaitPromise": true, "userGesture": user_gesture,
    };
    /// Calls `function` with the object as `this`, and gives its result as an object.
    derive(object: &str, function: &str, group: &str) -> Evaluated =
        "Runtime.callFunctionOn" {"objectId": object, "functionDeclaration": function, "objectGroup": group, "silent": true};
    owner_document(node: &str, group: &str) -> Evaluated = "Runtime.callFunctionOn" {
        "objectId": node, "functionDeclaration": "function () { return this.ownerDocument ?? this }", "objectGroup": group,
        "serializationOptions": {"serialization": "deep", "additionalParameters": {"maxNodeDepth": 0}},
    };
    await_promise(promise: &RemoteObject) -> Evaluated = "Runtime.awaitPromise" {"promiseObjectId": promise.object_id, "generatePreview": true};
    own_properties(object: &RemoteObject) -> Properties =
        "Runtime.getProperties" {"objectId": object.object_id, "ownProperties": true, "generatePreview": true};
}
