// Requests to the server, and the events that it pushes.

import { pause } from "./dom.js";
import { notice } from "./telling.js";
import { capital } from "./words.js";

export const UNREACHABLE = 0;
export const OUT_OF_DATE = 409;
export const ILLEGAL = 422;
const BUSY = 429;
const NO_SERVER = [UNREACHABLE, 502, 503, 504];
const FAILED = "The request failed. The terminal of kortti serve may show the cause.";
const PREPARING = "Preparing… The first use of a game or a player can take a minute.";
const RECONNECTING = "The connection is lost. Trying again…";
const SLOW_MILLISECONDS = 1500;
const RETRY_MILLISECONDS = 500;
const SILENT_MILLISECONDS = 12000;

class Refusal extends Error {
  constructor(message, status) {
    super(capital(message));
    this.status = status;
  }
}

async function attempt(path, body, signal) {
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

/** A GET, or a POST where there is a body. An aborted `signal` means that it is no longer wanted.
 *  It waits while the server is busy, and with `resend` also while there is no answer. */
export async function request(path, body, signal, { resend = false, quiet = false } = {}) {
  let clear = quiet ? () => {} : notice(PREPARING, SLOW_MILLISECONDS);
  try {
    for (;;) {
      try {
        return await attempt(path, body, signal);
      } catch (error) {
        const isBusy = error.status === BUSY;
        if (!isBusy && !(resend && NO_SERVER.includes(error.status))) throw error;
        clear();
        clear = notice(isBusy ? `Waiting for the server. ${error.message}.` : RECONNECTING);
      }
      await pause(RETRY_MILLISECONDS);
    }
  } finally {
    clear();
  }
}

/** One stream of a table's states. It resolves when that breaks, falls silent or is hidden. */
function listen(id, signal, onState) {
  const source = new EventSource(`api/${gamePath(id)}/events`);
  const over = new AbortController();
  let timer;
  return new Promise((resolve) => {
    const wind = () => {
      clearTimeout(timer);
      timer = setTimeout(resolve, SILENT_MILLISECONDS);
    };
    source.addEventListener("ping", wind);
    source.onmessage = (event) => wind(onState(JSON.parse(event.data)));
    source.onerror = resolve;
    // A browser has only six connections to a server, for all of its tabs.
    document.addEventListener("visibilitychange", resolve, { signal: over.signal });
    signal.addEventListener("abort", resolve, { signal: over.signal });
    wind();
  }).finally(() => {
    clearTimeout(timer);
    over.abort();
    source.close();
  });
}

/** Follows a table until `signal` is aborted, or it is refused for good. `onState` is also told
 *  whether a state is the first of a stream, whose numbers may begin anew. */
export async function follow(id, signal, onState) {
  let clear = () => {};
  try {
    while (!signal.aborted) {
      // Unlike a stream, this tells why it is refused.
      onState(await request(gamePath(id), null, signal, { resend: true }), true);
      if (document.hidden) {
        await new Promise((go) =>
          document.addEventListener("visibilitychange", go, { once: true }),
        );
        continue;
      }
      let isFirst = true;
      await listen(id, signal, (state) => {
        clear();
        onState(state, isFirst);
        isFirst = false;
      });
      clear();
      if (signal.aborted || document.hidden) continue;
      clear = notice(RECONNECTING, RETRY_MILLISECONDS);
      await pause(RETRY_MILLISECONDS);
    }
  } finally {
    clear();
  }
}

export const gamePath = (id) => `games/${encodeURIComponent(id)}`;

export function link(screen, ...parts) {
  return ["#", screen, ...parts.map(encodeURIComponent)].join("/");
}

const ADDRESS_MILLISECONDS = 400;
let addressTimer, wanted;

/** Note in the address what a screen shows. Safari throws if that is done too often. */
export function keepAddress(hash, signal) {
  wanted = { hash, signal };
  const write = () => {
    addressTimer = wanted && setTimeout(write, ADDRESS_MILLISECONDS);
    if (wanted && !wanted.signal.aborted) history.replaceState(null, "", wanted.hash);
    wanted = null;
  };
  if (!addressTimer) write();
}
