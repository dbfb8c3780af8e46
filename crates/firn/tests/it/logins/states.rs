//! State files with IndexedDB and session storage, and other programs' cookie files.

use serde_json::json;

use crate::support::{Firn, assert_has, assert_lacks, run_peer};

const DATABASE: &str = "const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const opening = indexedDB.open('auth', 3);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore('users', {keyPath: 'id'}).createIndex('both', ['id', 'name'], {unique: true});
      opening.result.createObjectStore('loose');
    };";

const WRITES: &str = "globalThis.done = result(opening).then(async (database) => {
      const writing = database.transaction(['users', 'loose'], 'readwrite');
      const shared = {n: NaN};
      writing.objectStore('users').put({id: 1, name: 'Åda', at: new Date(5), key: Uint8Array.of(1, 2), big: 7n, none: null,
        map: new Map([['a', new Set([/b/i])]]), twice: [shared, shared]});
      for (let at = 0; at < 450; at++) writing.objectStore('loose').put(at ? {at} : 'first', ['key', at]);
      await new Promise((resolve) => (writing.oncomplete = resolve));
      document.body.append('Written');
    });";

const READS: &str = "globalThis.done = result(opening).then(async (database) => {
      const reading = database.transaction(['users', 'loose']);
      const [user, first, count] = await Promise.all([reading.objectStore('users').index('both').get([1, 'Åda']),
        reading.objectStore('loose').get(['key', 0]), reading.objectStore('loose').count()].map(result));
      document.body.append(['Read', user.at.getTime(), user.key.constructor.name, user.key, typeof user.big, String(user.none),
        [...user.map.get('a')], user.twice[0] === user.twice[1], user.twice[0].n, first, count].join(' '));
    });";

#[test]
fn a_state_with_indexed_db_goes_both_ways_between_firn_and_playwright() {
    let firn = Firn::new();
    let [writes, reads] = [("/writes", WRITES), ("/reads", READS)].map(|(path, script)| {
        firn.site.page(path, &format!("<meta charset=utf-8><body><script>{DATABASE}{script}</script>"))
    });
    let expected = "Read 5 Uint8Array 1,2 bigint null /b/i true NaN first 450";

    run_peer(&firn, "playwright-state.js", &[&writes, "theirs.json"]);
    assert_has(&firn.ok("storage-load theirs.json"), "1 IndexedDB database");
    firn.ok(&format!("open {reads}"));
    firn.ok(&format!("verify-text '{expected}'"));
    // The page keeps its database open.
    firn.ok("storage-load theirs.json");

    // After a restart, only the profile's files tell of the origin.
    firn.ok("stop");
    firn.ok("storage-save ours.json");
    assert_eq!(run_peer(&firn, "playwright-state.js", &[&reads, "again.json", "ours.json"]), expected);
}

#[test]
fn session_storage_reaches_the_first_tab_of_its_origin_before_the_page_runs_and_only_once() {
    let firn = Firn::showing("<script>document.write(sessionStorage.token ?? 'signed out')</script>");
    firn.ok("storage-set token abc --session");
    firn.eval("crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, false, ['encrypt']).then((key) => new Promise((resolve) => {
        const opening = indexedDB.open('keys');
        opening.onupgradeneeded = () => opening.result.createObjectStore('all').put(key, 1);
        opening.onsuccess = () => resolve(1);
    }))");
    let saved = firn.run("storage-save state.json");
    assert_has(&(saved.err.clone() + &saved.ok()), "is left out: it holds a value of the type CryptoKey");
    assert_has(
        &run_peer(&firn, "playwright-state.js", &[&firn.site.url("/page"), "again.json", "state.json"]),
        "signed out",
    );

    let text_after = |line: &str| {
        firn.ok(&format!("--profile other {line}"));
        firn.ok("--profile other text")
    };
    firn.ok("--profile other storage-load state.json");
    assert_eq!(text_after(&format!("open {}", firn.site.away("/page"))), "signed out");
    assert_eq!(text_after(&format!("open {}", firn.site.url("/page"))), "abc");
    firn.ok("--profile other storage-clear --session");
    assert_eq!(text_after("reload"), "signed out");
    firn.ok("--profile other storage-load state.json");
    assert_eq!(text_after("reload"), "abc");
}

#[test]
fn cookie_files_are_loaded_and_what_only_the_browser_refuses_changes_nothing_either() {
    let firn = Firn::new();
    let good = "# Netscape HTTP Cookie File\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tplanted\r\n";
    let store =
        json!({"name": "all", "keyPath": "id", "indexes": [], "records": [{"value": {"no": "planted"}}]});
    let stored = json!({"origin": firn.site.url(""), "localStorage": [{"name": "a", "value": "b"}]});
    let broken =
        json!({"origin": firn.site.away(""), "indexedDB": [{"name": "db", "version": 1, "stores": [store]}]});
    let cookie = json!({"name": "a", "value": "planted", "url": firn.site.url("/")});
    for (content, cause) in [
        (format!("{good}127.0.0.1\tFALSE\t/\tFALSE\t0\t__Host-id\tplanted\r\n"), "line 3: "),
        (format!("{{\"cookies\": [{cookie}], \"origins\": [\n{stored},\n\n{broken}]}}"), "line 4: "),
    ] {
        firn.write("login.txt", content);
        let error = firn.refuses("storage-load login.txt", "VALUE_REJECTED");
        assert_has(&error, cause);
        assert_lacks(&error, "planted");
    }
    firn.show("<p>Hi");
    assert_eq!([firn.ok("cookies"), firn.ok("storage")], ["no cookies", "no items"]);

    firn.write("cookies.txt", good);
    let exported = json!([{"domain": "127.0.0.1", "hostOnly": true, "name": "cart", "path": "/", "sameSite": "unspecified", "session": true, "value": "2"}]);
    firn.write("cookies.json", exported.to_string());
    firn.ok("storage-load cookies.txt");
    firn.ok("storage-load cookies.json");
    firn.ok("reload");
    assert_eq!(firn.site.await_request("/page").cookie, "login=planted; cart=2");
    assert_eq!(firn.eval("document.cookie"), "cart=2");
}

#[test]
fn half_a_surrogate_pair_survives_and_a_conflict_with_the_profile_changes_nothing() {
    let firn = Firn::showing("<p>Hi");
    let open = "(name, keyPath) => new Promise((resolve) => {
        const opening = indexedDB.open(name);
        opening.onupgradeneeded = () => opening.result.createObjectStore('all', {keyPath}).put({id: 1}, keyPath ? undefined : 1);
        opening.onsuccess = () => resolve(opening.result.close());
    })";
    let odd = r"'\ud800é\u{10fffd}0041\\ud800'";
    firn.eval(&format!("(async (open) => {{ localStorage.a = sessionStorage.a = {odd}; await open('a'); await open('b') }})({open})"));
    firn.ok("storage-save state.json");
    assert_has(&firn.read("state.json"), r#""\ud800é"#);

    let eval = |profile: &str, code: &str| firn.run_words(&["--profile", profile, "eval", code]).ok();
    firn.ok("--profile new storage-load state.json");
    firn.ok(&format!("--profile new open {}", firn.site.url("/page")));
    assert_eq!(eval("new", &format!("localStorage.a === {odd} && sessionStorage.a === {odd}")), "true");

    firn.ok(&format!("--profile other open {}", firn.site.url("/page")));
    eval("other", &format!("({open})('b', 'id')"));
    assert_has(
        &firn.refuses("--profile other storage-load state.json", "VALUE_REJECTED"),
        "the key that its store wants",
    );
    assert_eq!(
        eval("other", "indexedDB.databases().then((all) => [all.length, localStorage.length])"),
        "[1,0]"
    );
}
