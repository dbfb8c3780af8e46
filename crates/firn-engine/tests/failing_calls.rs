//! What the engine does when any one call to the browser fails, over a fake transport.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::fake::{FakeTransport, InjectedFailure};
use firn_core::home::Home;
use firn_core::{Category, Code, Result};
use firn_engine::page::{Browser, TabSet};
use firn_engine::start;
use serde_json::{Value, json};

const FAILURES: [InjectedFailure; 2] =
    [InjectedFailure::Refusal("Internal error"), InjectedFailure::Disconnect];
/// Far below the engine's own limits, so that waiting for one of those counts as hanging.
const PATIENCE: Duration = Duration::from_secs(10);

/// A browser that can make and close one page.
fn answer(method: &str, _: &Value) -> (Vec<Value>, Value) {
    let target =
        json!({"targetId": "T", "type": "page", "url": "about:blank", "title": "", "browserContextId": "C"});
    let event = |method: &str, params: Value| vec![json!({"method": method, "params": params})];
    match method {
        "Browser.getVersion" => (Vec::new(), json!({"product": "Fake/140.0.0.0", "userAgent": "Headless"})),
        "Target.createBrowserContext" => (Vec::new(), json!({"browserContextId": "C"})),
        "Target.createTarget" => (
            event(
                "Target.attachedToTarget",
                json!({"sessionId": "S", "targetInfo": target, "waitingForDebugger": true}),
            ),
            json!({"targetId": "T"}),
        ),
        "Target.closeTarget" => (event("Target.detachedFromTarget", json!({"sessionId": "S"})), json!({})),
        _ => (Vec::new(), json!({})),
    }
}

/// Runs `work` on a new browser whose nth call from then on fails. Also returns the methods that it called.
fn with_failure<T>(
    failure: Option<(usize, InjectedFailure)>,
    work: impl AsyncFnOnce(&Rc<Browser>) -> T,
) -> (T, Vec<String>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let (transport, folder) = (Rc::new(FakeTransport::default()), tempfile::tempdir().unwrap());
        let (connection, serve) = transport.clone().connect(answer);
        let browser =
            start::over_connection(&Home::at(folder.path()).unwrap(), connection, serve).await.unwrap();
        transport.calls.take();
        failure.into_iter().for_each(|(nth, failure)| transport.fail_call(nth, failure));
        let outcome = tokio::time::timeout(PATIENCE, work(&browser)).await;
        (outcome.unwrap_or_else(|_| panic!("it hangs after {failure:?}")), transport.calls.take())
    })
}

/// Also returns how many tabs the set has then.
async fn open_a_tab(browser: &Rc<Browser>) -> (Result<()>, usize) {
    let tabs = Rc::new(TabSet::default());
    let opening = async {
        tabs.use_fresh_context(browser).await?;
        tabs.open_tab(browser).await.map(drop)
    };
    (opening.await, tabs.all().len())
}

#[test]
fn a_tab_either_opens_or_is_refused_whichever_call_fails() {
    let (unharmed, calls) = with_failure(None, open_a_tab);
    assert_eq!(unharmed, (Ok(()), 1));
    assert!(calls.len() > 5, "{calls:?}");
    for failure in (1..=calls.len()).flat_map(|nth| FAILURES.map(|failure| (nth, failure))) {
        let ((outcome, tabs), made) = with_failure(Some(failure), open_a_tab);
        let about = format!("{failure:?} at {}: {outcome:?}", calls[failure.0 - 1]);
        match (&outcome, failure.1) {
            (Ok(()), InjectedFailure::Disconnect) => panic!("a lost browser counts as a success, {about}"),
            (Ok(()), _) => assert_eq!(tabs, 1, "{about}"),
            (Err(error), InjectedFailure::Disconnect) => {
                assert_eq!((error.code, tabs), (Code::BrowserLost, 0), "{about}")
            }
            (Err(error), _) => assert_eq!((error.code.category(), tabs), (Category::Browser, 0), "{about}"),
        }
        assert!(
            made.iter().filter(|method| *method == "Target.createTarget").count() <= 1,
            "it was sent again, {about}"
        );
    }
}

#[test]
fn closing_ends_whichever_call_fails() {
    let open_and_close = async |browser: &Rc<Browser>| {
        let tabs = Rc::new(TabSet::default());
        _ = tabs.open_tab(browser).await;
        tabs.close_all().await;
        tabs.all().len()
    };
    let (left, calls) = with_failure(None, open_and_close);
    assert_eq!((left, calls.last().map(String::as_str)), (0, Some("Target.closeTarget")));
    for failure in (1..=calls.len()).flat_map(|nth| FAILURES.map(|failure| (nth, failure))) {
        assert_eq!(
            with_failure(Some(failure), open_and_close).0,
            0,
            "{failure:?} at {}",
            calls[failure.0 - 1]
        );
    }
}
