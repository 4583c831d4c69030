// Asks for the typed sites' cards, and again for those that are still being crawled.
// The server escapes the cards' HTML; all other text is set as text.

const POLL_MS = 1500;
const form = document.querySelector("form");
const { sites, token } = form.elements;
const [results, message, notice, leftOut] = ["results", "message", "notice", "left-out"].map(
  (id) => document.getElementById(id),
);
let search = new AbortController();

class Refusal extends Error {}

async function fetchCards(text, signal) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token.value.trim()}`;
  const body = JSON.stringify({ text });
  const response = await fetch("cards", { method: "POST", headers, body, signal });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Refusal("That token is not right.");
  if (response.status === 413) throw new Refusal("That is too much text.");
  if (response.status < 500) throw new Refusal((await response.json()).detail);
  throw new Error(response.statusText);
}

function show(element, text) {
  element.textContent = text ?? "";
  element.hidden = !text;
}

// Returns the sites to ask about again.
function draw(found, slots) {
  show(notice, found.notice?.replace(/`(.*?)`/g, "“$1”"));
  for (const { site, html } of found.cards) {
    if (!slots.has(site)) {
      slots.set(site, { element: results.appendChild(document.createElement("div")) });
    }
    const slot = slots.get(site);
    if (slot.html !== html) slot.element.innerHTML = slot.html = html;
  }
  return found.cards.filter((card) => card.is_pending).map((card) => card.site);
}

async function follow(text, signal) {
  const slots = new Map();
  while (!signal.aborted) {
    try {
      const found = await fetchCards(text, signal);
      if (!slots.size && found.left_out.length) {
        show(leftOut, `Left out, as they name no site: ${found.left_out.slice(0, 20).join(", ")}`);
      }
      const pending = draw(found, slots);
      show(message, pending.length ? `Reading ${pending.length} of ${slots.size}…` : "");
      if (!pending.length) return;
      text = pending.join("\n");
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal) return show(message, error.message);
      show(message, "The service is not answering. Trying again…");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search.abort();
  search = new AbortController();
  results.replaceChildren();
  show(leftOut, "");
  show(message, "Estimating…");
  follow(sites.value, search.signal);
});

sites.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
