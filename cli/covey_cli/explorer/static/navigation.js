// Moves from one state to another, through the browser's history.

import { queryString, readState } from "./address.js";

export const state = readState;

let listener = () => {};

/** Calls `callback` now and after every move, with whether to ask the server afresh. */
export function onNavigate(callback) {
  listener = callback;
  addEventListener("popstate", () => listener(false));
  listener(true);
}

/** `how` is "push" for a move that Back should undo, or "replace". */
export function go(next, how = "push") {
  const query = queryString(next);
  const isMove = how === "push" && query !== queryString(state());
  history[isMove ? "pushState" : "replaceState"](null, "", query === "?" ? "./" : query);
  listener(how === "push");
}

/** The properties of a link to a state. It can still be opened in a new tab. */
export function linkTo(next) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(next);
  };
  return { href: queryString(next), onclick };
}
