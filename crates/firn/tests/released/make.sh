#!/usr/bin/env bash
# Has a released firn write a home folder and two projects, and packs them. See README.md.
set -euo pipefail
binary=$(realpath "$1") browser=$(realpath "$2") archive=$(realpath "$3")
root=/tmp/firn-released site=http://127.0.0.1:19410

mkdir "$root"
cd "$root"
mkdir user site shop legacy prices
printf '#!/bin/sh\nexec "%s" "$@"\n' "$browser" >browser
chmod +x browser

# Without the desktop's variables there is no keychain, and nothing of this machine is published with a task.
firn=(env -i PATH=/usr/local/bin:/usr/bin:/bin HOME=$root/user FIRN_HOME=$root/home FIRN_BROWSER=$root/browser "$binary")
firn() { "${firn[@]}" "$@"; }
# A second firn plays the everyday Chrome and its user.
chrome() { "${firn[@]:0:6}" FIRN_HOME=$root/user/firn "$binary" "$@"; }
field() { python3 -c "import json, sys; print(json.load(sys.stdin)['data']$1)"; }

echo '<!doctype html><title>Lamp shop</title><link rel=icon href=data:,><h1>Brass lamp</h1>' >site/index.html
python3 -m http.server --bind 127.0.0.1 --directory site "${site##*:}" >/dev/null 2>&1 &
server=$!
trap 'firn automation stop; firn stop; chrome stop; kill $server; rm -rf "$root"' EXIT

cat >shop/firn.config.json <<END
{
  "version": 2,
  "project": { "name": "Lamp shop" },
  "services": [{ "name": "worker", "runner": "sh", "command": "echo up; exec sleep 600", "ready": { "log": "up" } }],
  "browser": {
    "profile": { "name": "general" },
    "capabilities": { "requests": [{ "type": "device", "viewport": "320x200" }] }
  },
  "scenarios": {
    "front": {
      "steps": [
        { "action": "navigate", "url": "$site/" },
        { "action": "assert", "locator": { "role": "heading" }, "text": "Brass lamp" }
      ]
    },
    "sale": {
      "steps": [
        { "action": "navigate", "url": "$site/" },
        { "action": "assert", "locator": { "css": "h1" }, "text": "Sale", "timeoutMs": 200 }
      ]
    }
  },
  "tests": [
    { "name": "unit", "type": "command", "command": ["echo", "fine"] },
    { "name": "health", "type": "api", "url": "$site/", "expect": { "status": 200, "text": "Brass" } },
    { "name": "front", "type": "page", "scenario": "front" },
    { "name": "sale", "type": "page", "scenario": "sale" }
  ]
}
END
cat >legacy/firn.config.json <<END
{
  "version": 1,
  "project": { "name": "Old shop" },
  "browser": {
    "capabilities": { "permissions": { "clear": true, "entries": [{ "origin": "$site", "permissions": ["camera"] }] } }
  },
  "tests": [
    { "name": "unit", "type": "command", "runner": "sh", "command": "true" },
    { "name": "front", "type": "page", "url": "$site/", "title": "Lamp shop", "text": "Brass lamp", "selector": "h1" }
  ]
}
END
cat >prices/task.meta.json <<END
{
  "task": { "id": "prices", "name": "Prices", "goal": "Price a lamp." },
  "environment": {}, "success_path": {}, "recovery_hints": {}, "failures": [], "knowledge": {}
}
END
task() { printf 'def run(flow, inputs):\n    print("pricing")\n    return {"price": %s, **inputs}\n' "$1" >prices/task.py; }

firn project add shop
firn project add legacy
firn profile policy --name work --allow-host 127.0.0.1 --allow-host '*.shop.test' --deny-host ads.shop.test --deny-private
printf made-up-password | firn secret set SHOP_PASSWORD --origin $site --origin https://shop.test

firn run --root legacy
rm -r legacy/.firn
firn run --root shop || [ $? = 15 ]

task 40
firn automation publish prices
task 45
cat >prices/automation.toml <<END
[automation]
id = "prices"
name = "Weekly prices"
[task]
path = "task.py"
meta_path = "task.meta.json"
[inputs]
lamp = "brass"
[schedule]
mode = "weekly"
weekday = "Monday"
hour = 9
minute = 30
timezone = "Europe/Berlin"
[hooks]
after_success = "echo priced"
[runtime]
timeout_seconds = 300
retry_attempts = 2
END
firn automation publish prices
firn automation run prices
firn automation publish shop --every 12h --test unit
firn automation disable lamp-shop-checks
firn automation stop

firn open $site --profile work
firn stop
in_terminal='import os, pty, sys
pid, terminal = pty.fork()
if not pid: os.execvp(sys.argv[1], sys.argv[1:])
shown = b""
while b"[yes/no]" not in shown: shown += os.read(terminal, 999)
os.write(terminal, b"yes\n")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))'
python3 -c "$in_terminal" "${firn[@]}" profile reset --name work --reason 'left the firm'
firn open $site --profile work
# A session cookie, since any other would expire.
firn eval 'document.cookie = "user=ada"' --profile work
firn resize 320 200 --profile work
firn screenshot --profile work

code=$(firn install chrome --json | field '["code"]')
chrome extension load home/chrome-extension
chrome extension open popup.html
chrome fill css=input "$code"
chrome click 'role=button[name="Pair"]'
chrome verify-text Connected
chrome stop
firn stop

# The tabs stay on record when the daemon leaves by itself.
"${firn[@]:0:6}" FIRN_IDLE_TIMEOUT=1s "$binary" open "$site/?cart" --profile work --agent ada
while [ -e home/daemon.sock ]; do sleep 0.2; done

sed -i 's/"browserLock":"[^"]*-/"browserLock":"host-/' home/profiles/*/firn-profile.json
tar --create --sort=name --owner=0 --group=0 --numeric-owner \
  home/{*.json,*.jsonl,automations.sqlite*,automations,policies,screenshots} \
  home/profiles/*/firn-profile.json home/profiles/work/Default/Cookies shop legacy | gzip -9n >"$archive"
