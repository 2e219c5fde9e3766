// Fetches the parts that the daemon draws, and puts them in place.

const LIVE_EVERY_MS = 2000;
const PLOT_EVERY_MS = 60000;
const PATIENCE_MS = 4000;
const root = document.documentElement;
const conversation = String(Math.random());

root.classList.toggle("night", localStorage.getItem("night") === "true");

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
async function load(path, options = { signal: AbortSignal.timeout(PATIENCE_MS) }) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response;
}

/** @returns {Promise<void>} */
async function refresh() {
  try {
    const parts = document.createElement("template");
    parts.innerHTML = await (await load("/live")).text();
    for (const part of [...parts.content.children]) {
      const shown = document.getElementById(part.id);
      if (shown && !shown.isEqualNode(part)) shown.replaceWith(part);
    }
    root.classList.remove("lost");
  } catch {
    root.classList.add("lost");
  }
}

/** @returns {Promise<void>} */
async function plot() {
  const [choice, place] = [document.forms.namedItem("choice"), document.getElementById("plot")];
  if (!choice || !place) return;
  const query = new URLSearchParams([...new FormData(choice)].map(([key, value]) => [key, String(value)]));
  place.innerHTML = await load(`/plot?${query}`).then(
    (response) => response.text(),
    () => "<p>The history could not be fetched.</p>",
  );
}

/**
 * Sends a request, and shows the reply with its time: an answer left on screen grows old.
 * @param {object} request
 * @param {string} id
 * @returns {Promise<void>}
 */
async function send(request, id) {
  const place = document.getElementById(id);
  if (!place) return;
  place.textContent = "…";
  try {
    const headers = { "Content-Type": "application/json" };
    const reply = await (await load("/api", { method: "POST", headers, body: JSON.stringify(request) })).json();
    const time = document.createElement("time");
    time.textContent = new Date().toLocaleTimeString([], { timeStyle: "short" });
    place.replaceChildren(reply.text, time);
  } catch {
    place.textContent = "No answer came from leadsman.";
  }
  await refresh();
}

/**
 * @param {string} id
 * @param {(fields: FormData, form: HTMLFormElement) => void} act
 * @returns {void}
 */
function onSubmit(id, act) {
  const form = document.forms.namedItem(id);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    act(new FormData(form), form);
  });
}

document.addEventListener("DOMContentLoaded", () => {
  const night = document.getElementById("night");
  night?.setAttribute("aria-pressed", String(root.classList.contains("night")));
  night?.addEventListener("click", () => {
    const isNight = String(root.classList.toggle("night"));
    night.setAttribute("aria-pressed", isNight);
    localStorage.setItem("night", isNight);
  });
  onSubmit("ask", (fields, form) => {
    send({ ask: { question: fields.get("question"), conversation } }, "answer");
    form.reset();
  });
  onSubmit("watch", (fields) => {
    // Setting it again while dragging would move the circle to the boat, and call that holding.
    if (document.querySelector(".swing") && !confirm("Move the anchor watch to where the boat is now?")) return;
    send({ watch: { radius: Number(fields.get("radius")) } }, "watched");
  });
  document.getElementById("clear")?.addEventListener("click", () => {
    if (confirm("End the anchor watch?")) send({ watch: null }, "watched");
  });
  document.getElementById("choice")?.addEventListener("change", plot);
  // A phone that wakes shows what it had when it went to sleep.
  document.addEventListener("visibilitychange", () => {
    root.classList.add("lost");
    if (!document.hidden) refresh();
  });
  setInterval(() => document.hidden || refresh(), LIVE_EVERY_MS);
  setInterval(() => document.hidden || plot(), PLOT_EVERY_MS);
  plot();
});
