// The whole pack as buttons, for entering the cards of a real table.

import { NUM_CARDS, RANKS, SUITS, cardOf, cardTile } from "./cards.js";
import { html } from "./dom.js";
import { arrowKeys } from "./hand.js";

export class Pack {
  constructor(label, onTap) {
    this.buttons = Array.from({ length: NUM_CARDS }, (_, card) => {
      const attributes = { type: "button", "data-move": card, tabindex: -1 };
      const onclick = (event) => event.detail < 2 && onTap(card);
      return html("button", { ...attributes, onclick }, cardTile(card));
    });
    const row = (_, suit) =>
      html(
        "div",
        null,
        RANKS.map((_, rank) => this.buttons[cardOf(suit, rank)]),
      );
    const names = { role: "toolbar", "aria-label": label };
    const all = html("div", { class: "pack", ...names }, SUITS.map(row));
    this.element = arrowKeys(all, RANKS.length);
  }

  /** Each is a list of cards. Those that are not `possible` can be tapped, to be told why not. */
  show({ present, possible = present, chosen }) {
    this.buttons.forEach((each, card) => {
      each.classList.toggle("absent", !present.includes(card));
      each.ariaDisabled = !possible.includes(card);
      if (chosen) each.ariaPressed = chosen.includes(card);
    });
    if (!this.buttons.some((each) => each.tabIndex === 0)) this.buttons[0].tabIndex = 0;
  }
}
