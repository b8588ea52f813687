// Calls the explorer's API. A failure's message is fit to show.

import { queryString } from "./address.js";

export const apiUrl = (route, state) => `api/${route}${queryString(state)}`;

export async function get(url, signal) {
  const response = await fetch(url, { signal }).catch(() => {
    signal?.throwIfAborted();
    throw new Error("The explorer does not answer. Is “covey explore” still running?");
  });
  const body = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && body) return body;
  throw new Error(body?.error ?? `The explorer answered with status ${response.status}.`);
}
