// A plan's screen: its name, target, progress and downloads.

import { byId, copy, counted, fill, say } from "./elements.js";
import { forget, remember } from "./recent.js";
import { ask, attempt, follow, send } from "./requests.js";
import { resetTable, showRows } from "./table.js";

const [alert, targetForm, renaming, deleting, downloads] = ["plan-error", "plan-target", "renaming", "deleting", "downloads"].map(byId);
export const current = { id: null, name: null, target: null };

// Returns whether the plan is still the one that is wanted.
export async function openPlan(id) {
  if (id !== current.id) {
    Object.assign(current, { id, name: null, target: null });
    resetTable();
    say(alert, "");
  }
  try {
    return await follow(`views/plans/${id}`, null, draw);
  } catch (error) {
    if (error.isMissing) forget(id);
    current.id = null;
    throw error;
  }
}

function draw(view) {
  if (view.target !== current.target) targetForm.elements.target.value = view.target;
  Object.assign(current, { name: view.name, target: view.target });
  remember({ ...current, placements: view.rows.length });
  byId("plan-name").textContent = view.name;
  say(byId("target-notes"), view.target_notes);
  fill(byId("summary"), view.summary);
  fill(byId("explained"), view.explained);
  showRows(view);
  return drawProgress(view.progress, view.has_failures);
}

function drawProgress({ waiting, reading, unread, done }, hasFailures) {
  const isPending = waiting + reading > 0;
  const bar = byId("progress").querySelector("progress");
  Object.assign(bar, { max: waiting + reading + unread + done || 1, value: unread + done, hidden: !isPending });
  byId("progress").hidden = !isPending && !unread;
  byId("progress-text").textContent = isPending
    ? `Reading sites: ${waiting} waiting, ${reading} being read, ${unread + done} done. The figures may change.`
    : `${counted(unread, "site")} ${hasFailures ? "could not be read, or only in part" : "not read yet"}.`;
  say(byId("retry"), isPending ? "" : hasFailures ? "Try again" : "Read now");
  return isPending;
}

async function change(json) {
  await ask(`plans/${current.id}`, { method: "PATCH", json });
  current.target = null;
  await openPlan(current.id);
}

targetForm.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(alert, byId("plan"), () => change({ target: targetForm.elements.target.value }));
});

byId("retry").addEventListener("click", ({ target }) =>
  attempt(alert, target, async () => {
    const { queued } = await ask(`plans/${current.id}/retry`, { method: "POST" });
    if (!queued) say(alert, "These sites have asked us to come back later.");
    await openPlan(current.id);
  }),
);

byId("rename").addEventListener("click", () => {
  renaming.showModal();
  Object.assign(renaming.querySelector("input"), { value: current.name }).select();
});
renaming.addEventListener("submit", ({ target }) =>
  attempt(alert, renaming, () => change({ name: target.elements.name.value.trim() })),
);

byId("delete").addEventListener("click", () => deleting.showModal());
deleting.addEventListener("submit", () =>
  attempt(alert, deleting, async () => {
    await send(`plans/${current.id}`, { method: "DELETE" });
    forget(current.id);
    current.id = null;
    location.replace("#/");
  }),
);

byId("share").addEventListener("click", ({ target }) => copy(location.href, target));

// A plain link could not carry the token.
downloads.addEventListener("click", ({ target }) => {
  const file = target.closest("[data-file]")?.dataset.file;
  if (!file) return;
  downloads.open = false;
  downloads.firstElementChild.focus();
  attempt(alert, downloads.firstElementChild, async () => {
    const response = await send(`plans/${current.id}/${file}`);
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
});
addEventListener("click", ({ target }) => downloads.contains(target) || (downloads.open = false));
downloads.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  downloads.open = false;
  downloads.firstElementChild.focus();
});
