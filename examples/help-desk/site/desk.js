const IDLE_MS = 15 * 60_000;

/** @typedef {{id: number, title: string, closed: boolean}} Ticket */

/** @param {string} selector */
const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));
const [problem, status] = [find("[name=title]"), find("[role=status]")];

/**
 * @param {string} path
 * @param {string} method
 * @param {object} [body]
 */
async function api(path, method = "GET", body) {
  const headers = { "Content-Type": "application/json" };
  return (await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

/** @param {Ticket} ticket */
function row({ id, title, closed }) {
  const item = Object.assign(document.createElement("li"), {
    className: closed ? "ticket closed" : "ticket",
  });
  item.dataset.id = String(id);
  item.append(Object.assign(document.createElement("span"), { textContent: title }));
  if (localStorage.role === "agent" && !closed) {
    const onclick = () => api(`tickets/${id}`, "PATCH", { closed: true }).then(showTickets);
    item.append(Object.assign(document.createElement("button"), { textContent: "Close", onclick }));
  }
  return item;
}

async function showTickets() {
  find("ul").replaceChildren(...(await api("tickets")).map(row));
}

async function start() {
  const me = await api("me");
  [find("#login").hidden, find("main").hidden] = [Boolean(me), !me];
  if (!me) return;
  localStorage.role = me.role;
  problem.value = sessionStorage.draft ?? "";
  problem.focus();
  setTimeout(() => (status.textContent = "Are you still there?"), IDLE_MS);
  await showTickets();
  find("#who").textContent = `${me.user}, ${me.role}, on ${new Date().toISOString().slice(0, 10)}`;
  if ("showOutages" in window) {
    status.textContent = (await (await fetch("https://status.example.com/outages")).json()).summary;
  }
}

find("#login").onsubmit = (event) => {
  event.preventDefault();
  api("login", "POST", { user: find("[name=user]").value, password: find("[name=password]").value }).then(
    start,
  );
};
problem.oninput = () => (sessionStorage.draft = problem.value);
find("#new").onsubmit = async (event) => {
  event.preventDefault();
  const { id } = await api("tickets", "POST", { title: problem.value });
  sessionStorage.removeItem("draft");
  problem.value = "";
  await showTickets();
  location.hash = `ticket-${id}`;
  status.textContent = `Opened ticket ${id}`;
};
start();
