// What has been entered of a real deal. It lives in the browser's storage, and every edit starts
// from what is there, so that neither a reload nor a second tab loses anything.

import { recall, remember } from "../memory.js";

const KEY = "real hand";
const BOUNCE_MILLISECONDS = 600;
const BLANK = { hand: [], moves: [], number: 0, stakes: null, at: null, isDealt: false };

/** `at` is the index of the move that the next entry replaces, and `number` counts the deals. */
export function read() {
  const known = recall(KEY);
  return known?.setting && { ...BLANK, dealer: known.setting.players - 1, ...known };
}

export function write(change) {
  const real = read();
  remember(KEY, { ...real, ...change(real) });
}

export function onChangeElsewhere(listener, signal) {
  addEventListener("storage", ({ key }) => key?.endsWith(KEY) && listener(), { signal });
}

/** A finger that bounces taps the same key twice. */
export function debounced(action) {
  let last = {};
  return (key) => {
    const now = performance.now();
    if (key === last.key && now - last.time < BOUNCE_MILLISECONDS) return;
    last = { key, time: now };
    action(key);
  };
}

export const seatName = (seat) => (seat ? `Seat ${seat}` : "You");

export function seatChoice(seat, players) {
  const side = (seat === 1 && "left") || (seat === players - 1 && "right");
  return seatName(seat) + (side && players > 2 ? `, on your ${side}` : "");
}
