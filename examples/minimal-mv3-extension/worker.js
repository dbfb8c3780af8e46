console.log("worker started");

// The count is in storage, since the browser stops an idle worker and its variables are then lost.
/** @param {{ add: number, reset?: boolean }} message */
async function change({ add, reset }) {
  const stored = await chrome.storage.local.get({ count: 0 });
  const count = (reset ? 0 : Number(stored.count)) + add;
  await chrome.storage.local.set({ count });
  return count;
}

chrome.runtime.onMessage.addListener((message, _sender, respond) => {
  change(message).then(respond);
  return true;
});
