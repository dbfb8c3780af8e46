//! A scenario as a test for Playwright Test.

use std::cell::RefCell;
use std::collections::BTreeMap;

use firn_core::duration::Advance;
use firn_core::pattern::UrlPattern;
use firn_core::text::{around, quote};
use firn_core::{Code, Error, Result};
use firn_protocol::commands::ElementState;
use firn_protocol::steps::{Expected, Locator, Position, Step, Text, Texts};
use serde_json::{Value, json};

use super::marks::{Place, in_source, mark, rendered};
use super::steps::is_trigger;
use super::{Scenario, as_written, one_line, playwright_outputs};

const ERRORS: &str = r#"const errors = [];
  context.on("weberror", (event) => errors.push(event.error().message));
  context.on("console", (message) => message.type() === "error" && !message.location().url.endsWith("/favicon.ico") && errors.push(message.text()));"#;

const REQUESTS: &str = r#"const sent = new Map();
  const attempt = (work) => { try { return work(); } catch { return null; } };
  context.on("request", (one) => sent.set(one, { url: one.url(), method: one.method(), body: one.postData(), json: attempt(() => one.postDataJSON()) }));
  context.on("response", (one) => Object.assign(sent.get(one.request()) ?? {}, { status: one.status() }));
  const countSent = (facts) => [...sent.values()].filter((one) => attempt(() => expect(one).toMatchObject(facts) ?? true)).length;"#;

/// firn's text locators match only visible text, while Playwright's also match hidden text.
const SHOWN: &str = ".filter({ visible: true })";

fn literal(text: &Text) -> String {
    match text {
        Text::Plain(text) => quote(text),
        Text::Secret(secret) => format!("process.env[{}]", quote(&secret.from_env)),
    }
}

fn json(value: &impl serde::Serialize) -> String {
    one_line(&as_written(value))
}

/// `start` is where the search begins if the locator names no frame.
pub(super) fn locator(written: &Locator, start: &str) -> String {
    let start =
        written.frame.as_ref().map_or(start.to_owned(), |frame| locator(frame, start) + ".contentFrame()");
    let start = written.within.as_ref().map_or(start.clone(), |outer| locator(outer, &start));
    let exactly = |method: &str, text: &str| format!("{method}({}, {{ exact: true }})", quote(text));
    let own = match written {
        Locator { role: Some(role), name: Some(name), .. } if role == "clickable" => {
            exactly("getByText", name) + SHOWN
        }
        Locator { role: Some(role), name: Some(name), .. } => {
            format!("getByRole({}, {{ name: {}, exact: true }})", quote(role), quote(name))
        }
        Locator { role: Some(role), .. } => format!("getByRole({})", quote(role)),
        Locator { label: Some(label), .. } => exactly("getByLabel", label),
        Locator { placeholder: Some(text), .. } => exactly("getByPlaceholder", text),
        Locator { text: Some(text), .. } => exactly("getByText", text) + SHOWN,
        Locator { test_id: Some(id), .. } => format!("getByTestId({})", quote(id)),
        Locator { css, .. } => format!("locator({})", json(css)),
    };
    let filter = |text: &String| format!(".filter({{ has: page.{} }})", exactly("getByText", text));
    let own = own + &written.has.iter().flat_map(Texts::all).map(filter).collect::<String>();
    // For `near`: of the elements that hold both a match and the text, the last is the innermost.
    let around = |text: &String| {
        format!(".locator(\"*\").filter({{ has: page.{own}, hasText: {} }}).last()", quote(text))
    };
    let nth = written.nth.map_or(String::new(), |index| format!(".nth({index})"));
    format!("{start}{}.{own}{nth}", written.near.iter().flat_map(Texts::all).map(around).collect::<String>())
}

pub(super) fn regex(pattern: &str) -> String {
    match pattern.strip_prefix("(?i)") {
        Some(rest) => format!("new RegExp({}, \"i\")", quote(rest)),
        None => format!("new RegExp({})", quote(pattern)),
    }
}

/// A URL pattern as a regular expression. A word stands in for each parameter meanwhile, since its mark would be encoded.
fn url_expression(pattern: &str) -> String {
    let stand_in = |name: &str| format!("Parameter{}End", firn_core::text::hex(name.as_bytes()));
    let names = RefCell::new(Vec::new());
    let plain = rendered(pattern, |name, _, _| {
        names.borrow_mut().push(name.to_owned());
        stand_in(name)
    });
    let source = plain.parse::<UrlPattern>().map(|pattern| pattern.regex.to_string()).unwrap_or_default();
    names
        .take()
        .iter()
        .fold(source, |source, name| source.replace(&stand_in(name), &mark(name, Place::UrlExpression)))
}

fn assertion(step: &Step, target: Option<String>) -> String {
    use Step::Assert;
    let is_exact = matches!(step, Assert { exact: true, .. });
    let options = step.common().timeout_ms.map_or(String::new(), |millis| format!("{{ timeout: {millis} }}"));
    let subject = target.clone().unwrap_or_default();
    let expect = |subject: &str, matcher: &str, expected: &str| {
        let arguments: Vec<_> = [expected, &options].into_iter().filter(|one| !one.is_empty()).collect();
        format!("await expect({subject}).{matcher}({});", arguments.join(", "))
    };
    let poll_options = if options.is_empty() { String::new() } else { format!(", {options}") };
    let poll = |read: &str, expected| {
        format!(
            "await expect.poll(() => page.{read}(){poll_options}).{}({});",
            if is_exact { "toBe" } else { "toContain" },
            quote(expected)
        )
    };
    // Playwright's locators do not search frames, so poll every frame.
    let anywhere = |find: String, is_there: bool| {
        let counts =
            format!("Promise.all(page.frames().map((frame) => {find}.filter({{ visible: true }}).count()))");
        format!(
            "await expect.poll(async () => (await {counts}).some(Boolean){poll_options}).toBe({is_there});"
        )
    };
    let by_text = |text| format!("frame.getByText({}, {{ exact: {is_exact} }})", quote(text));
    let having = |text| format!("{subject}.filter({{ hasText: {} }})", quote(text));
    let has_classes = |classes: &str, matcher| {
        Vec::from_iter(classes.split_whitespace().map(|class| expect(&subject, matcher, &quote(class))))
            .join("\n  ")
    };
    // `read` gives the code that reads the value of a name, or null.
    let about_value = |values: &BTreeMap<String, Expected>, read: &dyn Fn(String) -> String| {
        let line = |(name, expected): (&String, &Expected)| {
            let (read, matcher) = match (read(quote(name)), expected) {
                (read, Expected::IsSet(is_set)) => {
                    (read, format!("{}toBeNull()", if *is_set { "not." } else { "" }))
                }
                (read, Expected::Whole(text)) => (read, format!("toBe({})", quote(text))),
                (read, Expected::Matching(one)) => (read, format!("toMatch({})", regex(&one.matches))),
                (read, Expected::Fitting(one)) => (
                    format!("({{ json: JSON.parse({read}) }})"),
                    format!("toMatchObject({{ json: {} }})", one_line(&one.json)),
                ),
            };
            format!("await expect.poll(async () => {read}{poll_options}).{matcher};")
        };
        values.iter().map(line).collect::<String>()
    };
    match step {
        Assert { texts: Some(texts), .. } => {
            let shown = format!("{subject}{SHOWN}");
            let all = expect(
                &shown,
                if is_exact { "toHaveText" } else { "toContainText" },
                &one_line(&json!(texts.all())),
            );
            format!("{all}\n  {}", expect(&shown, "toHaveCount", &texts.all().len().to_string()))
        }
        Assert { matches: Some(pattern), .. } => {
            expect(target.as_deref().unwrap_or("page.locator(\"body\")"), "toHaveText", &regex(pattern))
        }
        Assert { value_matches: Some(pattern), .. } => expect(&subject, "toHaveValue", &regex(pattern)),
        Assert { url_matches: Some(pattern), .. } => expect("page", "toHaveURL", &regex(pattern)),
        Assert { title_matches: Some(pattern), .. } => expect("page", "toHaveTitle", &regex(pattern)),
        Assert { class: Some(classes), .. } => has_classes(classes, "toContainClass"),
        Assert { no_class: Some(classes), .. } => has_classes(classes, "not.toContainClass"),
        Assert { attributes: Some(values), .. } => {
            about_value(values, &|name| format!("await {subject}.getAttribute({name})"))
        }
        Assert { local_storage: Some(values), .. } => {
            about_value(values, &|name| format!("await page.evaluate(() => localStorage.getItem({name}))"))
        }
        Assert { session_storage: Some(values), .. } => {
            about_value(values, &|name| format!("await page.evaluate(() => sessionStorage.getItem({name}))"))
        }
        Assert { cookies: Some(values), .. } => about_value(values, &|name| {
            format!("(await context.cookies(page.url())).find((one) => one.name === {name})?.value ?? null")
        }),
        Assert { request: Some(sent), no_request, .. }
        | Assert { no_request: no_request @ Some(sent), .. } => {
            let pattern = regex(&url_expression(&sent.url));
            let facts = [
                Some(format!("url: expect.stringMatching({pattern})")),
                sent.method.as_ref().map(|method| format!("method: {}", quote(&method.to_ascii_uppercase()))),
                sent.body.as_ref().map(|part| format!("body: expect.stringContaining({})", quote(part))),
                sent.json.as_ref().map(|json| format!("json: {}", one_line(json))),
                sent.status.as_ref().map(|status| format!("status: {status}")),
            ];
            let matcher = match (no_request, &sent.count) {
                (Some(_), _) => "toBe(0)".into(),
                (_, Some(count)) => format!("toBe({count})"),
                _ => "toBeGreaterThan(0)".into(),
            };
            format!(
                "await expect.poll(() => countSent({{ {} }}){poll_options}).{matcher};",
                Vec::from_iter(facts.into_iter().flatten()).join(", ")
            )
        }
        Assert { text: Some(text), locator: None, .. } => anywhere(by_text(text), true),
        Assert { no_text: Some(text), locator: None, .. } => anywhere(by_text(text), false),
        Assert { no_text: Some(text), .. } => expect(&having(text), "toBeHidden", ""),
        Assert { text: Some(text), ignore_case: true, .. } => expect(&having(text), "toBeVisible", ""),
        Assert { text: Some(text), .. } => {
            expect(&subject, if is_exact { "toHaveText" } else { "toContainText" }, &quote(text))
        }
        Assert { state: Some(_), any: true, locator: Some(written), .. } => {
            anywhere(locator(written, "frame"), true)
        }
        Assert { state: Some(ElementState::Unchecked), .. } => expect(&subject, "not.toBeChecked", ""),
        Assert { state: Some(state), .. } => expect(&subject, &format!("toBe{state:?}"), ""),
        Assert { url: Some(url), .. } if url.bytes().all(|byte| byte.is_ascii_graphic()) => poll("url", url),
        Assert { url: Some(url), .. } => {
            let wanted =
                if is_exact { quote(url) } else { format!("expect.stringContaining({})", quote(url)) };
            format!(
                "await expect.poll(() => spellingsOf(page.url()){poll_options}).toContainEqual({wanted});"
            )
        }
        Assert { title: Some(title), .. } => poll("title", title),
        Assert { count: Some(count), .. } => expect(&subject, "toHaveCount", &count.to_string()),
        Assert { console_errors: Some(most), .. } => {
            format!("expect(errors.length).toBeLessThanOrEqual({most});")
        }
        Assert { value: Some(value), .. } => expect(&subject, "toHaveValue", &literal(value)),
        _ => expect(&subject, "toBeVisible", ""),
    }
}

fn line_of(step: &Step) -> String {
    use Step::*;
    let [target, destination] = step.locators().map(|written| Some(locator(written?, "page")));
    let on = |call: &str| format!("await {}.{call};", target.as_deref().unwrap_or("page"));
    let first = |call: &str| target.as_ref().map_or(String::new(), |_| on(call) + "\n  ");
    let keys =
        |call: String| if target.is_some() { on(&call) } else { format!("await page.keyboard.{call};") };
    let pointing = |method: &str, button: Value, position: &Option<Position>| {
        let options =
            as_written(&json!({"button": button, "position": position, "timeout": step.common().timeout_ms}));
        let options: Vec<_> = options
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| format!("{name}: {}", one_line(value)))
            .collect();
        on(&format!(
            "{method}({})",
            if options.is_empty() { String::new() } else { format!("{{ {} }}", options.join(", ")) }
        ))
    };
    match step {
        Navigate { url, .. } => on(&format!("goto({})", literal(url))),
        NewTab { url, .. } => {
            format!("page = await context.newPage();\n  {}", on(&format!("goto({})", literal(url))))
        }
        SwitchTab { index, .. } => format!(
            "await expect.poll(() => context.pages().length).toBeGreaterThanOrEqual({0});\n  page = context.pages()[{0} - 1];",
            json(index)
        ),
        CloseTab { .. } => on("close()"),
        Back { .. } => on("goBack()"),
        Reload { .. } => on("reload()"),
        Tap { .. } => on("tap()"),
        Focus { .. } => on("focus()"),
        Check { .. } => on("check()"),
        Uncheck { .. } => on("uncheck()"),
        Click { button, position, .. } => pointing("click", json!(button), position),
        Hover { position, .. } => pointing("hover", Value::Null, position),
        DoubleClick { position, .. } => pointing("dblclick", Value::Null, position),
        Scroll { dx: None, dy: None, .. } => on("scrollIntoViewIfNeeded()"),
        Scroll { dx, dy, .. } => format!(
            "{}await page.mouse.wheel({}, {});",
            first("hover()"),
            dx.unwrap_or_default(),
            dy.unwrap_or_default()
        ),
        Fill { value, .. } => on(&format!("fill({})", literal(value))),
        Type { value, .. } => keys(format!("type({})", literal(value))),
        Press { key, .. } => keys(format!("press({})", quote(key))),
        Select { value, .. } => on(&format!("selectOption({})", json(value))),
        Drag { dx: None, dy: None, .. } => on(&format!("dragTo({})", destination.unwrap_or_default())),
        Drag { dx, dy, position, .. } => {
            let (end, dx, dy) = (
                destination.or(target.clone()).unwrap_or_default(),
                dx.unwrap_or_default(),
                dy.unwrap_or_default(),
            );
            let (x, y) = position
                .map_or(("box.width / 2".into(), "box.height / 2".into()), |at| (json(&at.x), json(&at.y)));
            format!(
                "{}\n  await page.mouse.down();\n  await {end}.boundingBox().then((box) => page.mouse.move(box.x + {x} + {dx}, box.y + {y} + {dy}, {{ steps: 12 }}));\n  await page.mouse.up();",
                pointing("hover", Value::Null, position)
            )
        }
        Upload { files, .. } => on(&format!("setInputFiles({})", json(&files.all()))),
        WaitDownload { .. } => format!(
            "{}await expect.poll(() => downloads.length).toBeGreaterThan(0);\n  await downloads.shift().path();",
            first("click()")
        ),
        Dialog { accept, message, value, .. } => {
            let check = message
                .as_ref()
                .map(|message| format!("expect(dialog.message()).toContain({}); ", quote(message)));
            let answer = match accept {
                Some(false) => "dismiss()".into(),
                _ => format!("accept({})", value.as_ref().map(literal).unwrap_or_default()),
            };
            format!("answers.push((dialog) => {{ {}return dialog.{answer}; }});", check.unwrap_or_default())
        }
        Clock { time: Some(time), running: true, .. } => on(&format!("clock.setSystemTime({})", quote(time))),
        Clock { time: Some(time), .. } => on(&format!("clock.setFixedTime({})", quote(time))),
        Clock { advance, .. } => {
            let millis = advance.as_ref().and_then(|by| by.parse::<Advance>().ok()).map_or(0, |by| by.0);
            // A fixed time does not move with Playwright's timers.
            let moved =
                format!("await page.clock.setFixedTime((await page.evaluate(() => Date.now())) + {millis});");
            format!("{moved}\n  {}", on(&format!("clock.runFor({millis})")))
        }
        Passkey { .. } => "await context.credentials.install();".into(),
        Assert { .. } => assertion(step, target),
        Capture { .. } | Extract { .. } | Read { .. } => playwright_outputs::line_of(step, target),
        _ => unreachable!("no command is kept as this step, or it is an extension's"),
    }
}

fn is_dialog(step: &Step) -> bool {
    matches!(step, Step::Dialog { .. })
}

impl Scenario {
    pub fn as_playwright(&self, name: &str) -> Result<String> {
        if !self.extensions.is_empty()
            || self
                .steps
                .iter()
                .any(|step| is_trigger(step) || matches!(step, Step::ExtensionPermissions { .. }))
        {
            return Err(Error::new(
                Code::Unsupported,
                "Playwright's page fixture has no extensions",
                "keep the flow as a check or a task",
            ));
        }
        self.steps.iter().try_for_each(playwright_outputs::require_exportable)?;
        let uses = |test: fn(&Step) -> bool| self.steps.iter().any(test);
        let preludes = [
            (
                uses(|step| {
                    matches!(
                        step,
                        Step::Assert { request: Some(_), .. } | Step::Assert { no_request: Some(_), .. }
                    )
                }),
                REQUESTS,
            ),
            (uses(|step| matches!(step, Step::Assert { console_errors: Some(_), .. })), ERRORS),
            (
                uses(is_dialog),
                "const answers = [];\n  context.on(\"dialog\", (dialog) => answers.shift()(dialog));",
            ),
            (
                uses(|step| matches!(step, Step::WaitDownload { .. })),
                "const downloads = [];\n  const watch = (tab) => tab.on(\"download\", (download) => downloads.push(download));\n  \
                 watch(page);\n  context.on(\"page\", watch);",
            ),
        ];
        let mut lines: Vec<String> =
            preludes.iter().filter(|(is_used, _)| *is_used).map(|(_, code)| (*code).into()).collect();
        // Playwright must know a dialog's answer before the action that raises it.
        let mut last_action = lines.len();
        for (at, step) in self.steps.iter().enumerate() {
            if is_dialog(step) {
                lines.insert(last_action, line_of(step));
                last_action += 1;
                let is_last = self.steps.get(at + 1).is_none_or(|next| !is_dialog(next));
                lines.extend(is_last.then(|| "await expect.poll(() => answers.length).toBe(0);".into()));
            } else {
                last_action = lines.len();
                lines.push(line_of(step));
            }
        }
        if !self.outputs.is_empty() {
            lines.insert(0, "const outputs = {};".into());
            lines.push(playwright_outputs::REPORT.into());
        }
        let parameter = |name: &str, place| match place {
            Place::Url => format!("encodeURIComponent(parameters[{}])", quote(name)),
            Place::UrlExpression => format!("plainOrEncoded(parameters[{}])", quote(name)),
            _ => format!("parameters[{}]", quote(name)),
        };
        let body = Vec::from_iter(lines.iter().map(|line| in_source(line, parameter))).join("\n  ");
        let defaults = String::from_iter(self.parameters.iter().map(|(name, value)| {
            format!(
                "  {}: process.env[{}] ?? {},\n",
                quote(name),
                quote(&format!("PARAM_{}", name.to_uppercase().replace('-', "_"))),
                quote(value)
            )
        }));
        let parameters =
            around("const parameters = {\n", (!defaults.is_empty()).then_some(defaults), "};\n\n");
        let helpers = playwright_outputs::helpers_for(&body);
        let fixtures = if body.contains("context.") { "page, context" } else { "page" };
        let attribute = self.test_id_attribute.as_deref().filter(|name| *name != "data-testid");
        let setting = attribute
            .map_or(String::new(), |name| format!("test.use({{ testIdAttribute: {} }});\n\n", quote(name)));
        Ok(format!(
            "import {{ expect, test }} from \"@playwright/test\";\n\n{setting}{parameters}{helpers}test({}, async ({{ {fixtures} }}) => {{\n  {body}\n}});\n",
            quote(name)
        ))
    }
}
