// The whole pack as a keypad, for entering the cards of a real table. No key ever moves.

import { NUM_CARDS, RANKS, SUITS, cardOf, cardTile } from "./cards.js";
import { html } from "./dom.js";
import { arrowKeys } from "./hand.js";

export class Pack {
  constructor(label, onTap) {
    this.buttons = Array.from({ length: NUM_CARDS }, (_, card) => {
      const attributes = { type: "button", "data-move": card, tabindex: card ? -1 : 0 };
      return html("button", { ...attributes, onclick: () => onTap(card) }, cardTile(card));
    });
    const keys = (suit) => RANKS.map((_, rank) => this.buttons[cardOf(suit, rank)]);
    const rows = SUITS.map((_, suit) => html("div", null, keys(suit)));
    const names = { role: "toolbar", "aria-label": label };
    this.element = arrowKeys(html("div", { class: "pack", ...names }, rows), RANKS.length);
  }

  /** Each is a list of cards. Those that are not `possible` can be tapped, to be told why not. */
  show({ present, possible = present, chosen, own = chosen, best = [] }) {
    this.buttons.forEach((each, card) => {
      each.classList.toggle("absent", !present.includes(card));
      each.classList.toggle("own", own.includes(card));
      each.classList.toggle("advised", best.includes(card));
      each.ariaDisabled = !possible.includes(card);
      if (chosen) each.ariaPressed = chosen.includes(card);
    });
  }
}
