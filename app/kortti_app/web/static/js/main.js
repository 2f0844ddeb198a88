// Shows the screen that the address names, as in #/play/ID.

import { showAlert } from "./api.js";
import { fill, html } from "./dom.js";
import { advice } from "./screens/advice.js";
import { newGame } from "./screens/new.js";
import { play } from "./screens/play.js";
import { review } from "./screens/review.js";
import { saved } from "./screens/saved.js";
import { watch } from "./screens/watch.js";

// A screen fills `main`. Its signal is aborted when it is left, which ends its requests.
const SCREENS = { new: newGame, saved, play, watch, review, advice };
const main = document.querySelector("main");
let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const hash = location.hash || "#/";
  for (const each of document.querySelectorAll(".masthead nav a")) {
    each.ariaCurrent = each.hash === hash ? "page" : null;
  }
  showAlert("");
  fill(main, html("p", { class: "waiting" }, "Setting the table…"));
  try {
    const [name, ...parts] = hash.split("/").slice(1).map(decodeURIComponent);
    await (Object.hasOwn(SCREENS, name) ? SCREENS[name] : newGame)(main, signal, ...parts);
    if (document.activeElement.closest("header")) main.focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    const home = html("a", { href: "#/" }, "Start a new game");
    fill(main, html("div", { class: "page" }, html("p", { role: "alert" }, error.message), home));
  }
}

addEventListener("hashchange", route);
// A key that is held would go on to press what gets the focus next, and show a friend's cards.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "AbortError") showAlert(event.reason.message);
  if (event.reason.name === "AbortError" || "status" in event.reason) event.preventDefault();
});
route();
