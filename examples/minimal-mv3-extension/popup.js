/** @param {{ add: number, reset?: boolean }} message */
async function send(message) {
  const count = await chrome.runtime.sendMessage(message);
  document.getElementById("count")?.replaceChildren(`Count: ${count}`);
}

document.getElementById("add")?.addEventListener("click", () => send({ add: 1 }));
document.getElementById("reset")?.addEventListener("click", () => send({ add: 0, reset: true }));
send({ add: 0 });
