// The search box and the settings.

import { searched } from "./address.js";
import { byId } from "./dom.js";
import { go, state } from "./navigation.js";
import { count, number } from "./words.js";

const [q, p, method, test, hits] = ["q", "p", "method", "test", "hits"].map(byId);

byId("search").onsubmit = (event) => {
  event.preventDefault();
  go(searched(state(), q.value));
};

for (const control of [p, method, test]) {
  control.onchange = () => {
    const now = q.value.trim() === state().q ? state() : searched(state(), q.value);
    if (control.reportValidity()) go({ ...now, [control.id]: control.value, pick: [] });
  };
}

// Other hits make other topics, so what was gathered no longer applies.
hits.onchange = () => go({ ...searched(state(), q.value), hits: hits.value });

export function showControls(about) {
  const now = state();
  if (![...hits.options].some((option) => option.value === now.hits)) {
    hits.add(new Option(number(Number(now.hits)), now.hits));
  }
  for (const control of [q, p, method, test, hits]) control.value = now[control.id];
  q.placeholder = `Search ${about.size ? count(about.size, "document") : about.engine}`;

  const isBrowsing = about.size && !now.q;
  const browsing = isBrowsing && "Search first: browsing follows the index's hierarchy.";
  const noNodes = ["direct", "vrca"].includes(now.method) && "This method selects no nodes.";
  disable(method, browsing);
  disable(hits, browsing);
  disable(test, browsing || noNodes || (!about.size && "Without an index there are no nodes."));
}

function disable(control, reason) {
  control.disabled = Boolean(reason);
  control.parentElement.title = reason || "";
}
