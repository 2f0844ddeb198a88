// What lies over the table while one screen goes from one person to the next.

import { button, fill, html, oncePerClick } from "./dom.js";

const FINGER = 24;
let lastPress;

addEventListener("pointerdown", (event) => (lastPress = event), true);

function isUnderTheFinger(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const { clientX: x, clientY: y } = lastPress ?? {};
  return x > left - FINGER && x < right + FINGER && y > top - FINGER && y < bottom + FINGER;
}

/** Its button is neither focused nor where the last press was, so no repeated press confirms it. */
export function handOver(cover, name, onConfirm) {
  const kind = { class: "button primary large" };
  const control = button(`I am ${name}: show my cards`, oncePerClick(onConfirm), kind);
  const plea = html("p", { tabindex: -1 }, `Pass the screen to ${name}.`);
  fill(cover, plea, control).classList.remove("low");
  cover.classList.toggle("low", isUnderTheFinger(control));
  plea.focus({ preventScroll: true });
}
