// Shows whatever the address says.

import { placeOf } from "./address.js";
import { apiUrl, get } from "./api.js";
import { linkExports, showTimes, showTrail } from "./bar.js";
import "./call.js";
import { showControls } from "./controls.js";
import { byId } from "./dom.js";
import { showHits } from "./hits.js";
import "./keys.js";
import { onNavigate, state } from "./navigation.js";
import { hideNotice, showError, showNoHits } from "./notices.js";
import { showPicked, showTopics } from "./topics.js";

let about;
let shown = {};
let pending = new AbortController();

onNavigate(async (afresh) => {
  pending.abort(); // A slow answer must not replace a later one.
  const { signal } = (pending = new AbortController());
  byId("main").ariaBusy = true;
  try {
    about ??= await get("api/about", signal);
    const isOnScreen = shown.place === placeOf(state()) && byId("notice").hidden;
    if (isOnScreen && !afresh) showPicked();
    else await visit(signal);
    linkExports();
    if (shown.view.size) await showHits(shown.view, signal);
  } catch (error) {
    if (about && !signal.aborted) showTrail(about);
    showError(error);
  }
  if (!signal.aborted) byId("main").ariaBusy = false;
});

async function visit(signal) {
  const focused = document.activeElement;
  shown = {};
  showControls(about);
  byId("topics-pane").inert = true; // Its topics' numbers mean nothing in the new place.
  const view = await get(apiUrl("topics", state()), signal);
  byId("topics-pane").inert = false;
  shown = { place: placeOf(state()), view };
  showTrail(about, view.trail);
  if (!view.size) return showNoHits(about);
  hideNotice();
  showTimes(about, view);
  showTopics(view);
  // The keyboard's place may have gone with the old topics.
  if (focused !== document.body && !focused.closest("header")) {
    (byId("topics").querySelector(".face") ?? byId("summary")).focus({ preventScroll: true });
  }
}
