// The three ways of telling the person something apart from the screen itself.

import { spoken } from "./cards.js";
import { fill, html, update } from "./dom.js";

const ALERT_MILLISECONDS = 7000;
const MOST_ANNOUNCEMENTS = 12;
const notices = new Set();
let alertTimer;

export function showAlert(message) {
  const box = document.getElementById("alert");
  if (box.textContent !== message) fill(box, message && html("p", null, message));
  clearTimeout(alertTimer);
  alertTimer = setTimeout(() => fill(box), ALERT_MILLISECONDS);
}

/** Says what is being waited for, after `delay` and until the function that it returns is called. */
export function notice(text, delay = 0) {
  const entry = { text };
  const draw = () => {
    const latest = [...notices].at(-1);
    update(document.getElementById("notice"), latest && html("p", null, latest.text));
  };
  const timer = setTimeout(() => draw(notices.add(entry)), delay);
  return () => draw(clearTimeout(timer), notices.delete(entry));
}

/** For screen readers only. */
export function announce(text) {
  const log = document.getElementById("announcements");
  log.append(html("p", null, spoken(text)));
  if (log.childElementCount > MOST_ANNOUNCEMENTS) log.firstChild.remove();
}

/** Before someone else takes the screen. */
export function forgetWhatWasSaid() {
  fill(document.getElementById("announcements"));
  showAlert("");
}
