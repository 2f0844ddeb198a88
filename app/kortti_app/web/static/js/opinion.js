// What a policy makes of a position: its moves, its value and its beliefs about the other hands.

import { RANKS, SUITS, cardName, cardOf, moveTag, suitIcon } from "./cards.js";
import { html } from "./dom.js";
import { percent, signed } from "./words.js";

/** Every legal move in a row, with a column for each opinion. The move made is marked. */
export function opinionTable(opinions, played, actions) {
  const shares = opinions.map((opinion) => new Map(opinion.probabilities));
  const moves = [...shares[0].keys()].sort((a, b) => shares[0].get(b) - shares[0].get(a));
  const head = ({ player, remark, value }) => {
    const worth = value !== null && html("small", null, `expects ${signed(value, 1)} chips`);
    return html("th", { scope: "col" }, player, remark && html("small", null, remark), worth);
  };
  const cell = (share) =>
    html("td", null, html("span", { class: "bar", "--share": share }), percent(share));
  const row = (move) =>
    html(
      "tr",
      { class: move === played && "marked" },
      html("th", { scope: "row" }, moveTag(move, actions)),
      shares.map((each) => cell(each.get(move))),
    );
  const names = html("thead", null, html("tr", null, html("td"), opinions.map(head)));
  return html("table", { class: "opinions" }, names, html("tbody", null, moves.map(row)));
}

/** The chance of each card that one seat holds it. `held` are the cards that it does hold. */
export function beliefGrid({ player, beliefs, is_inferred: isInferred }, seat, held) {
  const cell = (card) => {
    const [chance, isHeld] = [beliefs[seat][card], held.includes(card)];
    const title = `${cardName(card)}: ${percent(chance)}${isHeld ? ", held" : ""}`;
    const attributes = { class: isHeld && "held", "--chance": chance, title, "aria-label": title };
    return html("td", attributes, chance > 0 && Math.round(100 * chance));
  };
  const row = (name, suit) => {
    const cells = RANKS.map((_, rank) => cell(cardOf(suit, rank)));
    return html("tr", null, html("th", { class: name, scope: "row" }, suitIcon(suit)), cells);
  };
  const head = RANKS.map((rank) => html("th", { scope: "col" }, rank));
  return html(
    "table",
    { class: "beliefs" },
    html(
      "caption",
      null,
      isInferred ? player : `${player}, for which all possible deals are alike`,
    ),
    html("tr", null, html("td"), head),
    SUITS.map(row),
  );
}
