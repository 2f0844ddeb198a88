// Shows the screen that the address names, as in #/play/ID.

import { link, request } from "./api.js";
import { button, fill, html, way } from "./dom.js";
import { advice } from "./screens/advice.js";
import { newGame } from "./screens/new.js";
import { play } from "./screens/play.js";
import { review } from "./screens/review.js";
import { saved } from "./screens/saved.js";
import { watch } from "./screens/watch.js";
import { forgetWhatWasSaid, showAlert } from "./telling.js";

// A screen fills `main`. Its signal is aborted when it is left, which ends its requests.
const SCREENS = { new: newGame, saved, play, watch, review, advice };
const FOR_FRIENDS = ["play", "review"];
const main = document.querySelector("main");
let current = new AbortController();
let me;

/** A link's token has become a cookie. A friend's begins with the name of the game. */
function takeTheTokenOff() {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  const game = token.split(".").slice(0, -2).join(".");
  history.replaceState(null, "", location.pathname + (game ? link("play", game) : location.hash));
}

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const hash = location.hash || "#/";
  for (const each of document.querySelectorAll(".masthead nav a")) {
    each.ariaCurrent = each.hash === hash ? "page" : null;
  }
  forgetWhatWasSaid();
  fill(main, html("p", { class: "waiting" }, "Setting the table…"));
  scrollTo({ top: 0 });
  try {
    me ??= await request("me", null, signal);
    document.querySelector(".masthead nav").hidden = !me.is_host;
    const [name, ...parts] = hash.split("/").slice(1).map(decodeURIComponent);
    if (!me.is_host && !FOR_FRIENDS.includes(name)) {
      return location.replace(link("play", me.tables.at(-1)));
    }
    if (document.activeElement.closest("header")) main.focus({ preventScroll: true });
    await (Object.hasOwn(SCREENS, name) ? SCREENS[name] : newGame)(main, signal, ...parts);
  } catch (error) {
    if (signal.aborted) return;
    current.abort();
    const again = button("Try again", route, { class: "button primary" });
    const ways = [again, me?.is_host && [way("New game", "#/"), way("Saved games", link("saved"))]];
    const parts = [
      html("p", { role: "alert" }, error.message),
      html("div", { class: "buttons" }, ways),
    ];
    fill(main, html("div", { class: "page" }, html("div", { class: "panel" }, parts)));
  }
}

addEventListener("hashchange", route);
// A key that is held would go on to press what gets the focus next.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "AbortError") showAlert(event.reason.message);
  if (event.reason.name === "AbortError" || "status" in event.reason) event.preventDefault();
});
takeTheTokenOff();
route();
