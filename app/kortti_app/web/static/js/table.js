// A scene on the felt. The server says what there is to see, and this only places it.

import { RANKS, SUITS, cardName, cardTag, rankOf, suitIcon, suitOf, withCards } from "./cards.js";
import { fill, html, update } from "./dom.js";
import { Hand } from "./hand.js";
import { chipPile, middle } from "./middle.js";
import { capital, counted, signed } from "./words.js";

const MOST_BACKS = 9;
const MOST_IN_A_LINE = 6;
const FLIGHT = { duration: 280, easing: "cubic-bezier(0.2, 0.7, 0.3, 1)" };

/** A hand as a bridge diagram, which takes little room. */
function diagram({ cards, groups }) {
  const isShort = cards.length <= MOST_IN_A_LINE;
  const line = (suit) => {
    const held = cards.filter((card) => suitOf(card) === suit);
    if (groups.length) held.sort((a, b) => a - b);
    const ranks = held.map((card) => RANKS[rankOf(card)]).join(" ");
    if (isShort && !ranks) return null;
    return html("div", { class: SUITS[suit] }, suitIcon(suit), html("span", null, ranks || "–"));
  };
  const names = { role: "img", "aria-label": cards.map(cardName).join(", ") };
  return html(
    "div",
    { class: ["diagram", isShort && "short"], ...names },
    SUITS.map((_, suit) => line(suit)),
  );
}

function backs(count) {
  const shown = Math.min(count, MOST_BACKS);
  const back = (_, index) => html("i", { "--turn": index - (shown - 1) / 2 });
  const names = { role: "img", "aria-label": counted(count, "card") };
  const number = count > 0 && html("b", null, count);
  return html("div", { class: "backs", ...names }, Array.from({ length: shown }, back), number);
}

function plate(seat, label) {
  const note = (text) =>
    text === "dealer"
      ? html("span", { class: "dealer", role: "img", title: text, "aria-label": text }, "D")
      : html("span", { class: "note" }, withCards(text));
  return html(
    "div",
    { class: "plate" },
    html("span", { class: "name", title: seat.name }, capital(seat.name)),
    chipPile(signed(seat.chips)),
    label && label !== "person" && label !== seat.name && html("small", { title: label }, label),
    seat.on_turn && html("span", { class: "unseen" }, "on turn"),
    seat.notes.map(note),
  );
}

const spaced = (card) => [" ", cardTag(card)];

function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

export class Table {
  /** `onMove` is given the moves that a person picks from the near hand. */
  constructor(onMove) {
    this.title = html("h1");
    this.goal = html("p", { class: "goal" });
    this.felt = html("div", { class: "felt" });
    this.status = html("p", { class: "status" });
    this.hand = new Hand(onMove);
    const heading = html("div", { class: "heading" }, this.title, this.goal);
    const parts = [heading, this.felt, this.status, this.hand.element];
    this.element = html("section", { class: "table" }, parts);
  }

  /** `last` is the move that led here, whose card then flies from its seat. With `handless`, the
   *  near seat is shown like the others. */
  show(scene, { actions, near = 0, labels = [], marks, last, status, handless }) {
    const { goal, pot, facts, cards } = scene;
    const count = scene.seats.length;
    const seat = (offset) => {
      const number = (near + offset) % count;
      const shown = scene.seats[number];
      const isBare = offset === 0 && !(handless && shown.cards?.length);
      const held = !isBare && (shown.cards?.length ? diagram(shown) : backs(shown.cards_held));
      const attributes = { class: ["seat", shown.on_turn && "on-turn"], "data-seat": number };
      return html("div", attributes, plate(shown, labels[number]), held);
    };
    const others = Array.from({ length: count - 1 }, (_, index) => seat(index + 1));
    const [left, right] = count > 2 ? [others.shift(), others.pop()] : [];
    const start = last && this.startOf(last);

    update(this.title, scene.title);
    const aside = scene.set_aside.length > 0 && [" · Set aside:", scene.set_aside.map(spaced)];
    update(this.goal, withCards([goal, ...facts].filter(Boolean).join(" · ")), aside);
    this.felt.dataset.middle = cards.kind;
    update(
      this.felt,
      html("div", { class: "left" }, left),
      html("div", { class: "far" }, others),
      html("div", { class: "right" }, right),
      middle(scene, near),
      html("div", { class: "near" }, seat(0)),
      pot !== null && html("div", { class: "pot" }, chipPile(pot, "Pot")),
    );
    this.say(status ?? scene.status);
    this.hand.show(handless ? null : scene.seats[near], actions, marks);
    if (start) this.fly(last.move, start);
  }

  say(text, isObjection = false) {
    fill(this.status, html("span", { class: isObjection && "objection" }, withCards(text)));
  }

  startOf({ seat, move }) {
    const source = this.hand.places.get(move) ?? this.felt.querySelector(`[data-seat="${seat}"]`);
    return source && !matchMedia("(prefers-reduced-motion: reduce)").matches && centreOf(source);
  }

  fly(card, start) {
    const laid = this.felt.querySelector(`:is(.trick, .rows, .piles) [data-card="${card}"]`);
    if (!laid) return;
    const end = centreOf(laid);
    const from = `${start.x - end.x}px ${start.y - end.y}px`;
    laid.animate({ translate: [from, "0 0"], opacity: [0.4, 1] }, FLIGHT);
  }

  /** Slide copies of a finished trick to the seat that took it, while the next one begins. */
  gather(taker) {
    const end = this.startOf({ seat: taker });
    for (const card of end ? this.felt.querySelectorAll(".trick .card") : []) {
      const [start, { x, y, width }] = [centreOf(card), card.getBoundingClientRect()];
      const place = { "--x": `${x}px`, "--y": `${y}px`, "--width": `${width}px` };
      const copy = html(
        "div",
        { class: "gathered", "aria-hidden": "true", ...place },
        card.cloneNode(true),
      );
      const to = { translate: `${end.x - start.x}px ${end.y - start.y}px`, opacity: 0 };
      document.body.append(copy);
      copy.animate(to, { ...FLIGHT, easing: "ease-in" }).finished.finally(() => copy.remove());
    }
  }
}
