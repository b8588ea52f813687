// The ranked hits of the picked topics, a page at a time.

import { apiUrl, get } from "./api.js";
import { byId, element, span, tinted } from "./dom.js";
import { state } from "./navigation.js";
import { showError } from "./notices.js";
import { count, named, number, unit } from "./words.js";

const [list, more] = [byId("list"), byId("more")];

export async function showHits(view, signal, start = 0) {
  const page = await get(`${apiUrl("hits", state())}&start=${start}`, signal);
  if (start === 0) {
    list.replaceChildren();
    byId("scroller").scrollTop = 0;
    showHeading(view, page.listed);
  }
  if (start !== list.children.length) return;
  list.append(...page.hits.map((hit) => row(hit, view)));
  if (document.activeElement === more) list.children[start]?.querySelector("summary").focus();
  more.hidden = list.children.length >= page.listed;
  more.onclick = () => showHits(view, signal, list.children.length).catch(showError);
}

function showHeading(view, listed) {
  const picked = view.topics.filter((topic) => state().pick.includes(topic.number));
  const size = picked.reduce((total, topic) => total + topic.size, 0) || view.size;
  const sample = listed < size ? `a sample of ${number(listed)} from ` : "";
  const order = view.browsing || !state().q ? "" : ", best first";
  byId("listed").replaceChildren(
    picked.map((topic) => named(topic.label)).join(" + ") || "All topics",
    element("small", {}, ` ${sample}${count(size, unit(view))}${order}`),
  );
}

/** Plain and matching runs take turns. */
const marked = (runs) => runs.map((run, index) => (index % 2 ? element("mark", {}, run) : run));

function row(hit, view) {
  const topic = hit.topic
    ? tinted(span("tag", named(view.topics[hit.topic - 1].label)), hit.topic)
    : span("tag stray", "No topic");
  const summary = element(
    "summary",
    {},
    span("rank", number(hit.rank)),
    span("title", ...marked(hit.title)),
    span("snippet", ...marked(hit.snippet)),
    span("facts", topic, span("id", hit.id)),
  );
  const text = element("p", { className: "text", dir: "auto" }, hit.text || "It has no more text.");
  return element("li", {}, element("details", {}, summary, text));
}
