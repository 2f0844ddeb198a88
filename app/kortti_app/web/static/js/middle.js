// The cards in the middle of the table: a trick, rows by suit, cards with chips on them, or piles.

import { RANKS, SUITS, cardFace, cardOf, cardTile, rankOf, suitIcon } from "./cards.js";
import { html } from "./dom.js";
import { counted } from "./words.js";

export function chipPile(amount, label) {
  const disc = html("span", { class: "chip", "aria-hidden": "true" });
  return html("span", { class: "pile" }, disc, label && `${label} `, html("b", null, amount));
}

function trick({ plays, taker, complete }, scene, near) {
  const placed = plays.map(([seat, card]) => {
    const angle = (2 * Math.PI * (seat - near)) / scene.seats.length;
    const place = { "--x": -Math.sin(angle).toFixed(3), "--y": Math.cos(angle).toFixed(3) };
    // Nearer cards lie on top, so that none hides the corner of another.
    place["--depth"] = Math.round(10 + 10 * Math.cos(angle));
    const name = html("span", { class: "unseen" }, scene.seats[seat].name);
    const kind = ["laid", seat === taker && "winning"];
    return html("div", { class: kind, ...place }, name, cardFace(card));
  });
  const kind = ["trick", complete && "complete", scene.seats.length > 4 && "crowded"];
  return html("div", { class: kind, role: "group", "aria-label": "The trick" }, placed);
}

function rows({ played, pack, ranks, openings, latest }) {
  const slot = (suit, card) => {
    if (played.includes(card)) {
      return html("div", { class: ["slot", card === latest && "latest"] }, cardTile(card));
    }
    const isOpening = openings.includes(card);
    const kind = ["slot", pack.includes(card) && "empty", isOpening && "opening"];
    const hint = pack.includes(card) && [RANKS[rankOf(card)], isOpening && suitIcon(suit)];
    return html("div", { class: kind, "aria-hidden": "true" }, hint);
  };
  const slots = SUITS.map((_, suit) => ranks.map((rank) => slot(suit, cardOf(suit, rank))));
  const names = { role: "group", "aria-label": "The cards played" };
  return html("div", { class: "rows", "--columns": ranks.length, ...names }, slots);
}

function stakes({ label, chips, rows: played }) {
  const stake = ([card, amount]) =>
    html("div", { class: ["stake", !amount && "taken"] }, cardTile(Number(card)), chipPile(amount));
  const names = { role: "group", "aria-label": label };
  return [
    html("div", { class: "stakes", ...names }, Object.entries(chips).map(stake)),
    rows(played),
  ];
}

function piles({ piles: all }) {
  const heap = ({ label, cards, face_down: faceDown, is_small: isSmall }) => {
    const count = faceDown > 1 && html("b", null, faceDown);
    const names = { role: "img", "aria-label": `${counted(faceDown, "card")} face down` };
    const back = faceDown > 0 && html("div", { class: "back", ...names }, count);
    const gap = !back && !cards.length && html("div", { class: "gap" });
    const shown = html("div", null, back, gap, cards.map(isSmall ? cardTile : cardFace));
    const kind = ["heap", isSmall && "small"];
    return html("figure", { class: kind }, shown, html("figcaption", null, label));
  };
  return html("div", { class: "piles" }, all.map(heap));
}

/** `near` is the seat at the near edge. */
export function middle(scene, near) {
  const { cards } = scene;
  const draw = { Trick: trick, Rows: rows, Stakes: stakes, Piles: piles }[cards.kind];
  return html("div", { class: "middle" }, draw(cards, scene, near));
}
