// The chips lost at each choice of a game, deal by deal.

import { html } from "./dom.js";
import { arrowKeys } from "./hand.js";

/** `onPick` is given a rated move. The bars are in the order of `moves`. */
export function timeline(moves, onPick) {
  const most = Math.max(1, ...moves.map((move) => move.loss));
  const bar = (rated) => {
    const loss = rated.loss > 0 ? `${rated.loss.toFixed(1)} chips lost` : "nothing lost";
    const title = `Deal ${rated.deal}, move ${rated.move}: ${loss}`;
    const attributes = { type: "button", class: rated.grade, "--share": rated.loss / most };
    const tabindex = rated === moves[0] ? 0 : -1;
    const names = { title, "aria-label": title };
    return html("button", { ...attributes, ...names, tabindex, onclick: () => onPick(rated) });
  };
  const deal = (number) => {
    const bars = moves.filter((move) => move.deal === number).map(bar);
    const label = html("small", null, `Deal ${number}`);
    return html("div", null, label, html("div", null, bars));
  };
  const deals = [...new Set(moves.map((move) => move.deal))].map(deal);
  const names = { role: "toolbar", "aria-label": "Timeline of chips lost" };
  return arrowKeys(html("div", { class: "timeline", ...names }, deals));
}
