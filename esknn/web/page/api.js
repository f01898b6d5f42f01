// Talking to the server.

import { h } from "./dom.js";
import { ask } from "./notices.js";
import { t } from "./wording.js";

export class Conflict extends Error {
  constructor({ error, reason, current }) {
    super(error);
    Object.assign(this, { reason, current });
  }
}

/** GET, or with a `body` POST. Paths are relative, so a proxy may serve the page under any prefix. */
export async function call(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = body === undefined ? { headers } : { headers, method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(t("unreachable"));
  });
  if (response.status === 401) {
    await askForToken(token !== null);
    return call(path, body);
  }
  if (response.ok) return response.status === 204 ? null : response.json();
  // A proxy's own error pages are not JSON.
  const fault = await response.json().catch(() => ({ error: `${response.status} ${response.statusText}` }));
  throw fault.reason ? new Conflict(fault) : new Error(t("failed", fault.error));
}

async function askForToken(wasRefused) {
  const field = h("input", {
    type: "password",
    required: true,
    pattern: " *[!-~]+ *",
    "aria-label": t("token"),
  });
  const answer = await ask(
    t("token"),
    [wasRefused && h("p.warning", {}, t("wrongToken")), field],
    ["signIn"],
  );
  if (answer) sessionStorage.setItem("token", field.value.trim());
}
