//! Each action, as the commands that carry it out.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use firn_core::target::Locator;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use crate::Engine;
use crate::refs::plain;
use crate::snapshot::Snapshot;
use crate::visit::{Visit, items, joined, page, page_id, pick, tab_id, text};

const VIEWPORT: (u32, u32) = (1440, 1024);
/// How long browser-cli's actions wait for their element.
const ACTION_SECONDS: u32 = 30;
/// For the assertions that browser-cli makes once, without waiting.
const GLANCE_SECONDS: f64 = 0.3;

impl<E: Engine> Visit<'_, E> {
    pub async fn perform(mut self) -> Result<Value> {
        let args = self.args.clone();
        let data = match self.action {
            "open" | "new-tab" => return self.open(&args["url"]).await,
            "search" => return self.open(&self.search_url()?.into()).await,
            "read" => return self.read().await,
            "tabs" => {
                self.tabs.sort_by_key(|tab| tab["active"] != true);
                return Ok(
                    json!({"tabs": self.tabs.iter().map(|tab| joined(page(tab), pick(tab, "active busy"))).collect::<Value>()}),
                );
            }
            "switch-tab" => {
                self.tab = self.own_tab(text(&args["page_id"]))?;
                return Ok(
                    json!({"page": page(&self.call("switch-tab", json!({"page_id": self.tab})).await?["page"])}),
                );
            }
            "close" | "close-tab" => {
                let active = self
                    .tabs
                    .iter()
                    .find(|tab| tab["active"] == true)
                    .map_or("", |tab| text(&tab["page_id"]));
                self.tab =
                    args["page_id"].as_str().map_or(Ok(active.to_owned()), |named| self.own_tab(named))?;
                let mut data = json!({"closed": true});
                let video = self.call("close-tab", json!({})).await?["video_path"].take();
                self.remembered(|memory| Some(video).filter(Value::is_string).or(memory.video.take()))
                    .into_iter()
                    .for_each(|path| data["video_path"] = path);
                data
            }
            "info" => {
                let info = self.call("info", json!({})).await?["page"].take();
                return Ok(
                    json!({"page": joined(page(&info), pick(&info, "viewport_width viewport_height page_width page_height scroll_x scroll_y"))}),
                );
            }
            "reload" | "back" | "forward" => {
                self.remembered(|memory| memory.refs = None);
                let arrived = match self.call(self.action, json!({})).await {
                    // At the end of its history, a tab stays where it is.
                    Err(error)
                        if error
                            .details
                            .as_ref()
                            .is_some_and(|details| details["end_of_history"] == true) =>
                    {
                        self.call("info", json!({})).await
                    }
                    arrived => arrived,
                };
                return Ok(json!({"page": page(&arrived?["page"])}));
            }
            "snapshot" => self.snapshot().await?,
            "console-start" | "console-stop" => {
                self.capture("console", self.action.ends_with("start")).await?
            }
            "network-start" | "network-stop" => {
                self.capture("network", self.action.ends_with("start")).await?
            }
            "console" => self.console().await?,
            "network" => self.network().await?,
            "network-wait" => self.network_wait().await?,
            action if action.starts_with("verify-") => self.verify().await?,
            _ if args["ref"].is_string() => {
                joined(json!({"ref": plain(&args["ref"])}), self.on_element().await?)
            }
            _ => self.on_page().await?,
        };
        Ok(joined(json!({"page_id": page_id(&self.tab)}), data))
    }

    fn own_tab(&self, page_id: &str) -> Result<String> {
        Some(tab_id(page_id)).filter(|id| self.tabs.iter().any(|tab| tab["page_id"] == **id)).ok_or_else(
            || {
                Error::new(
                    Code::TabNotFound,
                    format!("you have no tab {}", quote_short(page_id)),
                    "list yours with browser-cli tabs",
                )
            },
        )
    }

    async fn open(&mut self, url: &Value) -> Result<Value> {
        if let Some(locale) = self
            .caller
            .env
            .get("BROWSER_CLI_LOCALE")
            .map(|locale| locale.trim())
            .filter(|locale| !locale.is_empty())
        {
            self.call("emulate", json!({"locale": locale.replace('_', "-")})).await?;
        }
        let blank = self.call("new-tab", json!({})).await?;
        self.tab = text(&blank["page"]["page_id"]).to_owned();
        let loading = async {
            self.call("resize", json!({"width": VIEWPORT.0, "height": VIEWPORT.1})).await?;
            if url.is_null() { Ok(blank) } else { self.call("open", json!({"url": url})).await }
        };
        let loaded = loading.await;
        if loaded.is_err() {
            _ = self.call("close-tab", json!({})).await;
        }
        Ok(json!({"page": page(&loaded?["page"])}))
    }

    fn search_url(&self) -> Result<String> {
        let (query, engine) = (text(&self.args["query"]), text(&self.args["engine"]));
        let usual = match engine {
            "duckduckgo" => "https://duckduckgo.com/?q={query}",
            "google" => "https://www.google.com/search?q={query}",
            "bing" => "https://www.bing.com/search?q={query}",
            _ => {
                return Err(Error::invalid(
                    format!("there is no engine {}", quote_short(engine)),
                    "give duckduckgo, google or bing",
                ));
            }
        };
        let chosen = ["BROWSER_CLI_SEARCH_URL_TEMPLATE", "FIRN_SEARCH_URL"]
            .iter()
            .find_map(|name| self.caller.env.get(*name).filter(|text| !text.is_empty()));
        let encoded: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
        Ok(chosen
            .map_or(usual, String::as_str)
            .replace("{engine}", engine)
            .replace("{query}", &encoded)
            .replace("{raw_query}", query))
    }

    async fn read(&self) -> Result<Value> {
        let is_tree = self.args["snapshot"] == true || self.args["output_mode"] == "snapshot";
        let how = json!({"html": !is_tree, "snapshot": is_tree, "all": true, "wait": "1200ms"});
        let mut read = self.call("read", joined(pick(&self.args, "url scroll_bottom"), how)).await?;
        if is_tree {
            read["body"] = Snapshot::of(text(&read["body"]), text(&read["page"]["url"]), false).tree.into();
        }
        Ok(joined(
            pick(&read, "body output_mode"),
            json!({"used_fallback_profile": false, "fallback_profile_dir": null, "fallback_reason": null}),
        ))
    }

    async fn snapshot(&self) -> Result<Value> {
        let in_view = self.args["no_full_page"] == true || self.args["full_page"] == false;
        let lines = self.call("snapshot", json!({"every_ref": true, "no_full_page": in_view})).await?;
        let url = self.call("info", json!({})).await?["page"]["url"].take();
        let Snapshot { tree, summary, refs } =
            Snapshot::of(text(&lines["tree"]), text(&url), self.args["interactive"] == true);
        self.remembered(|memory| memory.refs = Some(refs));
        let about = json!({
            "snapshot_id": format!("snap_{:012x}", RandomState::new().hash_one(&tree) >> 16), "page_id": page_id(&self.tab),
            "captured_url": url, "captured_at": std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
        });
        let summary: Value = summary.into_iter().map(|entry| joined(entry, about.clone())).collect();
        Ok(joined(joined(json!({"tree": tree}), about), json!({"refs_summary": summary})))
    }

    async fn act(&self, args: Value) -> Result<Value> {
        self.call_within(&ACTION_SECONDS.into(), self.action, args).await
    }

    async fn on_element(&self) -> Result<Value> {
        let (args, target) = (&self.args, self.target(&self.args["ref"]).await?);
        let act = async |more: Value| self.act(joined(json!({"target": target}), more)).await;
        Ok(match self.action {
            "fill" => act(pick(args, "text submit"))
                .await
                .map(|_| json!({"filled": true, "submitted": args["submit"]}))?,
            "select" => {
                act(json!({"values": [args["text"]]})).await.map(|_| json!({"selected": args["text"]}))?
            }
            "options" => {
                json!({"options": items(&act(json!({})).await?["options"]).iter().map(|one| one["label"].clone()).collect::<Value>()})
            }
            "check" | "uncheck" => {
                act(json!({})).await.map(|_| json!({"checked": self.action == "check"}))?
            }
            "scroll-to" => act(json!({})).await.map(|_| json!({"scrolled": true}))?,
            "upload" => act(json!({"paths": [args["path"]]}))
                .await
                .map(|_| json!({"file_path": self.caller.folder.join(text(&args["path"]))}))?,
            "eval-on" => pick(&act(json!({"code": args["code"], "all": true})).await?, "result"),
            action => act(json!({})).await.map(|_| json!({"action": action}))?,
        })
    }

    async fn on_page(&self) -> Result<Value> {
        let args = &self.args;
        let pass = async |names| self.call(self.action, pick(args, names)).await;
        let echo = async |names| pass(names).await.map(|_| pick(args, names));
        let save = async |more| {
            self.call(self.action, joined(json!({"path": args["path"], "overwrite": true}), more)).await
        };
        Ok(match self.action {
            "html" => pick(&self.call("html", json!({"all": true})).await?, "html"),
            "eval" => pick(&self.call("eval", json!({"code": args["code"], "all": true})).await?, "result"),
            "fill-form" => {
                let mut fields = Vec::new();
                for field in items(&args["fields"]) {
                    fields.push(json!({"ref": self.target(&field["ref"]).await?, "text": field["text"]}));
                }
                self.act(json!({"fields": fields, "submit": args["submit"]})).await?;
                json!({"filled_fields": fields.len(), "submitted": args["submit"]})
            }
            "drag" => {
                self.act(json!({"source": self.target(&args["start_ref"]).await?, "destination": self.target(&args["end_ref"]).await?})).await?;
                json!({"start_ref": plain(&args["start_ref"]), "end_ref": plain(&args["end_ref"]), "dragged": true})
            }
            "type" => {
                pass("text submit").await.map(|_| json!({"typed": true, "submitted": args["submit"]}))?
            }
            "press" | "key-down" | "key-up" => echo("key").await?,
            "scroll" => joined(
                echo("dx dy").await?,
                pick(&self.call("info", json!({})).await?["page"], "scroll_x scroll_y"),
            ),
            "mouse-click" => echo("x y button count").await?,
            "mouse-move" => echo("x y").await?,
            "mouse-drag" => {
                pass("x1 y1 x2 y2").await?;
                json!({"from": {"x": args["x1"], "y": args["y1"]}, "to": {"x": args["x2"], "y": args["y2"]}})
            }
            "mouse-down" | "mouse-up" => echo("button").await?,
            "wait" if args["text"].is_string() => {
                self.call("wait", joined(pick(args, "seconds text gone exact"), self.case_rule())).await?
            }
            "wait" => pass("seconds").await?,
            "wait-network" => self.call_within(&args["timeout"], "wait-network", json!({})).await?,
            "screenshot" => {
                joined(pick(&save(pick(args, "full_page")).await?, "path"), pick(args, "full_page"))
            }
            "pdf" | "storage-save" => pick(&save(json!({})).await?, "path"),
            "resize" => echo("width height").await?,
            "dialog-setup" => joined(echo("action text").await?, json!({"configured": true})),
            "dialog" => {
                let accept = args["dismiss"] != true && args["accept"] != false;
                self.call("dialog-setup", json!({"action": if accept { "accept" } else { "dismiss" }, "text": args["text"], "once": true})).await?;
                json!({"accept": accept, "text": args["text"], "armed": true})
            }
            "cookies" => pick(
                &self
                    .call(
                        "cookies",
                        joined(pick(args, "name domain path"), json!({"reveal": true, "limit": 1000})),
                    )
                    .await?,
                "cookies",
            ),
            "cookies-clear" => joined(pass("name domain path").await?, json!({"cleared": true})),
            "cookie-set" => {
                let cookie =
                    pass("name value domain path expires http_only secure same_site").await?["cookie"].take();
                json!({"cookie": joined(cookie, pick(args, "value"))})
            }
            "storage-load" => pick(&pass("path").await?, "path cookies_loaded"),
            "trace-start" => pass("no_screenshots no_snapshots sources").await?,
            "trace-chunk" => pass("title").await?,
            "trace-stop" => pick(
                &save(
                    json!({"path": args["path"].as_str().map(|path| Path::new(path).with_extension("zip"))}),
                )
                .await?,
                "path",
            ),
            "video-start" => pass("width height").await?,
            "video-stop" => {
                let saved = save(
                    json!({"path": args["path"].as_str().map(|path| Path::new(path).with_extension("mp4"))}),
                )
                .await?;
                self.remembered(|memory| memory.video = Some(saved["path"].clone()));
                pick(&saved, "recording path deferred")
            }
            _ => pass("").await?,
        })
    }

    /// As in Playwright, only an exact text minds its case.
    fn case_rule(&self) -> Value {
        json!({"ignore_case": self.args["exact"] != true})
    }

    /// Of a select, whose label firn would accept too.
    async fn chosen_value(&self, target: &Value) -> Option<Value> {
        let listed =
            self.call_within(&GLANCE_SECONDS.into(), "options", json!({"target": target})).await.ok()?;
        items(&listed["options"])
            .iter()
            .find(|option| option["selected"] == true)
            .map(|option| option["value"].clone())
            .filter(Value::is_string)
    }

    /// An assertion that does not hold is a success here, with `passed` false.
    async fn verify(&self) -> Result<Value> {
        let args = &self.args;
        let (passed_on, shown) = match self.action {
            "verify-text" => ("text exact", "text"),
            "verify-visible" => ("role name", "role name"),
            "verify-state" => ("state", "state"),
            "verify-value" => ("expected", "expected"),
            _ => ("expected exact", "expected"),
        };
        let (mut claim, mut data) = (pick(args, passed_on), pick(args, shown));
        if args["ref"].is_string() {
            claim["target"] = self.target(&args["ref"]).await?.into();
            data = joined(json!({"ref": plain(&args["ref"])}), data);
        }
        let seconds = &args["timeout"].as_f64().unwrap_or(GLANCE_SECONDS).into();
        let outcome = match self.action {
            "verify-text" => self.call_within(seconds, self.action, joined(claim, self.case_rule())).await,
            // A part of the name will do, and so will several matches.
            "verify-visible" => {
                let locator = Locator::Role {
                    value: text(&args["role"]).to_lowercase(),
                    name: Some(text(&args["name"]).into()),
                };
                self.call_within(seconds, "text", json!({"target": locator.to_string()})).await.or_else(
                    |error| match error.code {
                        Code::AmbiguousRef => Ok(Value::Null),
                        Code::ElementNotFound => Err(Error { code: Code::AssertionFailed, ..error }),
                        _ => Err(error),
                    },
                )
            }
            "verify-value" if let Some(value) = self.chosen_value(&claim["target"]).await => {
                return Ok(joined(
                    joined(json!({"passed": value == args["expected"]}), data),
                    json!({"actual": value}),
                ));
            }
            _ => self.call_within(seconds, self.action, claim).await,
        };
        let failure = match outcome {
            Err(error) if error.code != Code::AssertionFailed => return Err(error),
            outcome => outcome.err(),
        };
        match self.action.trim_start_matches("verify-") {
            property @ ("url" | "title") => {
                data["actual"] = self.call("info", json!({})).await?["page"][property].take()
            }
            "value" => {
                data["actual"] = failure
                    .as_ref()
                    .map_or(args["expected"].clone(), |error| json!(error.details)["actual"].take())
            }
            _ => {}
        }
        Ok(joined(json!({"passed": failure.is_none()}), data))
    }
}
