// Requests to the server, and the two ways of telling the person something.

import { spoken } from "./cards.js";
import { fill, html } from "./dom.js";
import { capital } from "./words.js";

export const UNREACHABLE = 0;
export const OUT_OF_DATE = 409;
export const ILLEGAL = 422;
export const BUSY = 429;
const FAILED = "The request failed. The terminal of kortti serve may show the cause.";
const ALERT_MILLISECONDS = 7000;
const MOST_ANNOUNCEMENTS = 12;

class Refusal extends Error {
  constructor(message, status) {
    super(capital(message));
    this.status = status;
  }
}

/** A GET, or a POST where there is a body. An aborted `signal` means that the screen was left. */
export async function request(path, body, signal) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { ...post, signal });
    const isJson = response.headers.get("Content-Type") === "application/json";
    answer = isJson ? await response.json() : { error: FAILED };
  } catch {
    signal?.throwIfAborted();
    throw new Refusal("There is no answer. Is kortti serve still running?", UNREACHABLE);
  }
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

export const gamePath = (id) => `games/${encodeURIComponent(id)}`;

export function link(screen, ...parts) {
  return ["#", screen, ...parts.map(encodeURIComponent)].join("/");
}

let alertTimer;

export function showAlert(message) {
  const box = document.getElementById("alert");
  if (box.textContent !== message) fill(box, message && html("p", null, message));
  clearTimeout(alertTimer);
  alertTimer = setTimeout(() => fill(box), ALERT_MILLISECONDS);
}

/** For screen readers only. */
export function announce(text) {
  const log = document.getElementById("announcements");
  log.append(html("p", null, spoken(text)));
  if (log.childElementCount > MOST_ANNOUNCEMENTS) log.firstChild.remove();
}
