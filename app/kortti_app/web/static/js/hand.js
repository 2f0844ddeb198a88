// The cards at the near edge of the table, and the moves that are not cards.

import { NUM_CARDS, cardFace, moveTag } from "./cards.js";
import { fill, html, oncePerClick } from "./dom.js";

const MOST_IN_A_NARROW_ROW = 9;

/** One stop of the Tab key for a group of buttons, between which the arrow keys move. */
export function arrowKeys(group, columns = 1) {
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const buttons = () => [...group.querySelectorAll("button:enabled")];
  group.addEventListener("keydown", (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    const all = buttons();
    const from = all.indexOf(event.target);
    const first = group.querySelector("button.legal") ?? all[0];
    (from < 0 ? first : all.at((from + steps[event.key]) % all.length))?.focus();
  });
  group.addEventListener("focusin", (event) => {
    if (event.target === group) return;
    for (const each of buttons()) each.tabIndex = each === event.target ? 0 : -1;
  });
  return group;
}

export class Hand {
  /** Without `onMove`, the hand is only looked at. */
  constructor(onMove) {
    this.onMove = onMove;
    this.cards = html("div", { class: "hand" });
    this.others = html("div", { class: "other-moves" });
    const names = { role: onMove ? "toolbar" : "group", "aria-label": "Hand", tabindex: -1 };
    this.element = arrowKeys(html("div", { class: "moves", ...names }, this.others, this.cards));
    this.places = new Map();
  }

  /** `marks` are labels for some moves, each with a `kind` that gives its colour. */
  show(seat, actions, marks = {}) {
    const [cards, legal] = [seat?.cards ?? [], seat?.legal ?? []];
    const others = legal.filter((move) => move >= NUM_CARDS);
    const hadFocus = this.element.contains(document.activeElement);

    // A card that stays keeps its element, and so its focus and a click that has begun.
    const moves = [...others, ...cards];
    if (moves.join() !== [...this.places.keys()].join()) {
      const kept = this.places;
      this.places = new Map(moves.map((m) => [m, kept.get(m) ?? this.place(m, actions)]));
      for (const [move, place] of kept) if (!this.places.has(move)) place.remove();
      if (others.some((m) => !kept.has(m)))
        fill(
          this.others,
          others.map((m) => this.places.get(m)),
        );
      if (cards.some((m, index) => this.cards.children[index] !== this.places.get(m)))
        fill(
          this.cards,
          cards.map((m) => this.places.get(m)),
        );
    }
    const rows = Math.ceil(cards.length / MOST_IN_A_NARROW_ROW) || 1;
    this.cards.style.setProperty("--count", cards.length || 1);
    this.cards.style.setProperty("--narrow-count", Math.ceil(cards.length / rows) || 1);
    const hasCard = cards.some((card) => legal.includes(card));
    this.cards.classList.toggle("on-turn", hasCard || others.length === 1);
    this.others.classList.toggle("above", hasCard);
    // All groups but the last are marked, in two colours, so that melds can be told apart.
    const groups = (seat?.groups ?? []).flatMap((size, number) => Array(size).fill(number));
    cards.forEach((card, index) => {
      this.places.get(card).dataset.group = groups[index] < groups.at(-1) ? groups[index] % 2 : "";
    });

    for (const [move, place] of this.places) {
      place.classList.toggle("legal", legal.includes(move));
      place.querySelector(".mark")?.remove();
      if (marks[move]) {
        place.append(html("span", { class: ["mark", marks[move].kind] }, marks[move].label));
      }
      if (this.onMove) place.setAttribute("aria-disabled", !legal.includes(move));
    }
    if (this.onMove) this.offerFocus(legal, hadFocus);
  }

  place(move, actions) {
    const face = move < NUM_CARDS ? cardFace(move) : moveTag(move, actions);
    const attributes = { class: "place", "data-move": move };
    if (!this.onMove) return html("div", attributes, face);
    // The second click of a double click would land on the card that slid under the pointer.
    const onclick = oncePerClick(() => this.onMove(move));
    return html("button", { type: "button", onclick, ...attributes }, face);
  }

  /** The focus goes to the hand and never to a card, which one Enter too many would play. */
  offerFocus(legal, hadFocus) {
    const all = [...this.places.values()];
    const isNewTurn = legal.join() !== this.legalBefore;
    const focused = !isNewTurn && all.find((place) => place === document.activeElement);
    const stop = focused || all.find((place) => place.classList.contains("legal")) || all[0];
    this.legalBefore = legal.join();
    for (const place of all) place.tabIndex = place === stop ? 0 : -1;
    if (!focused && (hadFocus || !document.activeElement.matches("main *, header *"))) {
      this.element.focus({ preventScroll: true });
    }
  }
}
