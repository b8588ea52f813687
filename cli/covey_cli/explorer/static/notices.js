// What stands in place of the results when there are none.

import { fresh, searched } from "./address.js";
import { byId, element } from "./dom.js";
import { linkTo, state } from "./navigation.js";

export function showNoHits(about) {
  const { q } = state();
  if (!q) return show("empty", "No documents", `${about.name} is empty.`, []);
  const advice = about.size ? "Every word must occur in a document. Try fewer" : "Try other";
  show("empty", `No hits for “${q}”`, `${advice} words, or check the spelling.`, [
    ["Browse all documents", searched(state(), "")],
  ]);
}

export function showError(error) {
  if (error.name === "AbortError") return;
  show("error", "These topics cannot be shown", error.message, [
    ["Try again", state()],
    ["Start over", fresh(state().q)],
  ]);
}

export function hideNotice() {
  byId("notice").hidden = true;
  byId("results").hidden = byId("tools").hidden = false;
}

function show(kind, title, text, actions) {
  byId("notice").hidden = false;
  byId("results").hidden = byId("tools").hidden = true;
  byId("times").replaceChildren();
  byId("notice").className = kind;
  byId("notice-title").textContent = title;
  byId("notice-text").textContent = text;
  byId("notice-actions").replaceChildren(
    ...actions.map(([name, next]) => element("a", { className: "button", ...linkTo(next) }, name)),
  );
}
