//! A scenario as a test for Playwright Test.

use firn_core::text::quote;
use serde_json::{Value, json};

use super::{Scenario, one_line, texts};

const ERRORS: &str = r#"const errors = [];
  context.on("weberror", (event) => errors.push(event.error().message));
  context.on("console", (message) => message.type() === "error" && !message.location().url.endsWith("/favicon.ico") && errors.push(message.text()));"#;

/// firn finds no hidden text.
const SHOWN: &str = ".filter({ visible: true })";

fn literal(value: &Value) -> String {
    value["fromEnv"].as_str().map_or_else(|| one_line(value), |name| format!("process.env[{}]", quote(name)))
}

/// `start` is where the search begins if the locator names no frame.
fn locator(written: &Value, start: &str) -> String {
    let start =
        written.get("frame").map_or(start.to_owned(), |frame| locator(frame, start) + ".contentFrame()");
    let start = written.get("within").map_or(start.clone(), |outer| locator(outer, &start));
    let has = |name| written.get(name).map(one_line);
    let own = match (has("role"), has("name")) {
        (Some(_), Some(name)) if written["role"] == "clickable" => {
            format!("getByText({name}, {{ exact: true }}){SHOWN}")
        }
        (Some(role), Some(name)) => format!("getByRole({role}, {{ name: {name}, exact: true }})"),
        (Some(role), None) => format!("getByRole({role})"),
        _ if let Some(label) = has("label") => format!("getByLabel({label}, {{ exact: true }})"),
        _ if let Some(text) = has("placeholder") => format!("getByPlaceholder({text}, {{ exact: true }})"),
        _ if let Some(text) = has("text") => format!("getByText({text}, {{ exact: true }}){SHOWN}"),
        _ if let Some(id) = has("testId") => format!("getByTestId({id})"),
        _ => format!("locator({})", one_line(&written["css"])),
    };
    let filter =
        |text| format!(".filter({{ has: page.locator({}) }})", quote(&format!("text={}", quote(text))));
    let own = own + &texts(&written["has"]).into_iter().map(filter).collect::<String>();
    // The last of the boxes that hold both a match and the text is the innermost.
    let around =
        |text| format!(".locator(\"*\").filter({{ has: page.{own}, hasText: {} }}).last()", quote(text));
    let nth = written.get("nth").map_or(String::new(), |index| format!(".nth({index})"));
    format!("{start}{}.{own}{nth}", texts(&written["near"]).into_iter().map(around).collect::<String>())
}

fn assertion(step: &Value, target: Option<String>) -> String {
    let (has, is_exact) = (|name| step.get(name).map(literal), step["exact"] == true);
    let options = step.get("timeoutMs").map_or(String::new(), |millis| format!("{{ timeout: {millis} }}"));
    let expect = |subject: &str, matcher: &str, expected: &str| {
        let arguments: Vec<_> = [expected, &options].into_iter().filter(|one| !one.is_empty()).collect();
        format!("await expect({subject}).{matcher}({});", arguments.join(", "))
    };
    let poll = |read: &str, expected| {
        format!(
            "await expect.poll(() => page.{read}()).{}({expected});",
            if is_exact { "toBe" } else { "toContain" }
        )
    };
    // Playwright looks into no frame unasked.
    let anywhere = |find: String, matcher: &str| {
        let counts =
            format!("Promise.all(page.frames().map((frame) => {find}.filter({{ visible: true }}).count()))");
        let options = if options.is_empty() { String::new() } else { format!(", {options}") };
        format!("await expect.poll(async () => (await {counts}).some(Boolean){options}).toBe({matcher});")
    };
    let subject = target.clone().unwrap_or_default();
    match (has("text").or(has("noText")), step["state"].as_str()) {
        (Some(text), _) if target.is_none() => {
            let find = format!("frame.getByText({text}, {{ exact: {is_exact} }})");
            anywhere(find, if step["text"].is_null() { "false" } else { "true" })
        }
        (Some(text), _) if step["text"].is_null() => {
            expect(&format!("{subject}.filter({{ hasText: {text} }})"), "toBeHidden", "")
        }
        (Some(text), _) => match step["ignoreCase"] == true {
            true => expect(&format!("{subject}.filter({{ hasText: {text} }})"), "toBeVisible", ""),
            false => expect(&subject, if is_exact { "toHaveText" } else { "toContainText" }, &text),
        },
        (_, Some(_)) if step["any"] == true => anywhere(locator(&step["locator"], "frame"), "true"),
        (_, Some("unchecked")) => expect(&subject, "not.toBeChecked", ""),
        (_, Some(state)) => {
            expect(&subject, &format!("toBe{}{}", state[..1].to_uppercase(), &state[1..]), "")
        }
        _ if let Some(url) = has("url") => poll("url", url),
        _ if let Some(title) = has("title") => poll("title", title),
        _ if let Some(count) = has("count") => expect(&subject, "toHaveCount", &count),
        _ if let Some(most) = has("consoleErrors") => {
            format!("expect(errors.length).toBeLessThanOrEqual({most});")
        }
        _ => expect(&subject, "toHaveValue", &literal(&step["value"])),
    }
}

fn line_of(step: &Value) -> String {
    let (target, value) =
        (step.get("locator").map(|written| locator(written, "page")), literal(&step["value"]));
    let on = |call: String| format!("await {}.{call};", target.as_deref().unwrap_or("page"));
    let keys =
        |call: String| if target.is_some() { on(call) } else { format!("await page.keyboard.{call};") };
    let [dx, dy] = ["dx", "dy"].map(|name| step[name].as_f64().unwrap_or_default());
    let options = [("button", "button"), ("position", "position"), ("timeout", "timeoutMs")];
    let options: Vec<_> = options
        .iter()
        .filter_map(|(option, name)| Some(format!("{option}: {}", one_line(step.get(name)?))))
        .collect();
    let options = if options.is_empty() { String::new() } else { format!("{{ {} }}", options.join(", ")) };
    match step["action"].as_str().unwrap_or_default() {
        "navigate" => on(format!("goto({})", literal(&step["url"]))),
        "newTab" => {
            format!("page = await context.newPage();\n  {}", on(format!("goto({})", literal(&step["url"]))))
        }
        "switchTab" => format!(
            "await expect.poll(() => context.pages().length).toBeGreaterThanOrEqual({0});\n  page = context.pages()[{0} - 1];",
            step["index"]
        ),
        "closeTab" => on("close()".into()),
        "back" => on("goBack()".into()),
        "click" => on(format!("click({options})")),
        "hover" => on(format!("hover({options})")),
        "doubleClick" => on(format!("dblclick({options})")),
        "scroll" if step["dx"].is_null() && step["dy"].is_null() => on("scrollIntoViewIfNeeded()".into()),
        "scroll" => {
            let hover = target.as_ref().map_or(String::new(), |_| on("hover()".into()) + "\n  ");
            format!("{hover}await page.mouse.wheel({dx}, {dy});")
        }
        "fill" => on(format!("fill({value})")),
        "type" => keys(format!("type({value})")),
        "press" => keys(format!("press({})", literal(&step["key"]))),
        "select" => on(format!("selectOption({value})")),
        "drag" if step["dx"].is_number() || step["dy"].is_number() => {
            let end = locator(step.get("to").unwrap_or(&step["locator"]), "page");
            let [x, y] = [("x", "width"), ("y", "height")]
                .map(|(axis, side)| step["position"].get(axis).map_or(format!("box.{side} / 2"), one_line));
            format!(
                "{}\n  await page.mouse.down();\n  await {end}.boundingBox().then((box) => page.mouse.move(box.x + {x} + {dx}, box.y + {y} + {dy}, {{ steps: 12 }}));\n  await page.mouse.up();",
                on(format!("hover({options})"))
            )
        }
        "drag" => on(format!("dragTo({})", locator(&step["to"], "page"))),
        "upload" => on(format!("setInputFiles({})", literal(&json!(texts(&step["files"]))))),
        "waitDownload" => {
            let click = target.as_ref().map_or(String::new(), |_| on("click()".into()) + "\n  ");
            format!(
                "{click}await expect.poll(() => downloads.length).toBeGreaterThan(0);\n  await downloads.shift().path();"
            )
        }
        "dialog" => {
            let check = step
                .get("message")
                .map(|message| format!("expect(dialog.message()).toContain({}); ", literal(message)));
            let answer = if step["accept"] == false {
                "dismiss()".into()
            } else {
                format!("accept({})", step.get("value").map_or("", |_| &value))
            };
            format!("answers.push((dialog) => {{ {}return dialog.{answer}; }});", check.unwrap_or_default())
        }
        "assert" => assertion(step, target),
        action => on(format!("{action}()")),
    }
}

impl Scenario {
    pub fn as_playwright(&self, name: &str) -> String {
        let uses = |test: fn(&Value) -> bool| self.steps.iter().any(test);
        let preludes = [
            (uses(|step| step["consoleErrors"].is_number()), ERRORS),
            (
                uses(|step| step["action"] == "dialog"),
                "const answers = [];\n  context.on(\"dialog\", (dialog) => answers.shift()(dialog));",
            ),
            (
                uses(|step| step["action"] == "waitDownload"),
                "const downloads = [];\n  const watch = (tab) => tab.on(\"download\", (download) => downloads.push(download));\n  \
                 watch(page);\n  context.on(\"page\", watch);",
            ),
        ];
        let mut lines: Vec<String> =
            preludes.iter().filter(|(is_used, _)| *is_used).map(|(_, code)| (*code).into()).collect();
        // Playwright must know a dialog's answer before the action that raises it.
        let mut last_action = lines.len();
        for (at, step) in self.steps.iter().enumerate() {
            if step["action"] == "dialog" {
                lines.insert(last_action, line_of(step));
                last_action += 1;
                let is_last = self.steps.get(at + 1).is_none_or(|next| next["action"] != "dialog");
                lines.extend(is_last.then(|| "await expect.poll(() => answers.length).toBe(0);".into()));
            } else {
                last_action = lines.len();
                lines.push(line_of(step));
            }
        }
        let body = lines.join("\n  ");
        let fixtures = if body.contains("context.") { "page, context" } else { "page" };
        let attribute = self.test_id_attribute.as_deref().filter(|name| *name != "data-testid");
        let setting = attribute
            .map_or(String::new(), |name| format!("test.use({{ testIdAttribute: {} }});\n\n", quote(name)));
        format!(
            "import {{ expect, test }} from \"@playwright/test\";\n\n{setting}test({}, async ({{ {fixtures} }}) => {{\n  {body}\n}});\n",
            quote(name)
        )
    }
}
