/** @param {string} text */
function list(text) {
  const item = document.createElement("li");
  item.textContent = text;
  document.querySelector("ul")?.append(item);
}

/** @param {string} path */
async function load(path) {
  const started = performance.now();
  const text = await fetch(path).then(
    (response) => response.text(),
    () => "refused",
  );
  list(`${path}${performance.now() - started >= 300 ? ", late" : ""}: ${text}`);
}

for (const path of ["/api/weather", "/api/ads", "/api/me"]) load(path);
list(`Width: ${innerWidth}`);
navigator.geolocation.getCurrentPosition(({ coords }) =>
  list(`Place: ${coords.latitude}, ${coords.longitude}`),
);
document.querySelector("button")?.addEventListener("touchend", () => list("Touched"));

const chat = new WebSocket("/chat");
chat.addEventListener("open", () => chat.send("ping"));
chat.addEventListener("message", ({ data }) => list(`Chat: ${data}`));
new WebSocket("/tracker").addEventListener("error", () => list("Tracker: refused"));
