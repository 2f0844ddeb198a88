// What a policy makes of a position: its moves, its value and its beliefs about the other hands.

import { RANKS, SUITS, cardName, cardOf, suitIcon } from "./cards.js";
import { html } from "./dom.js";
import { moveBars } from "./parts.js";
import { percent, signed } from "./words.js";

const MOST_BARS = 6;

function movesOf({ probabilities }, played, actions) {
  const shown = probabilities.filter(([move], place) => place < MOST_BARS || move === played);
  const row = ([move, share]) => ({ move, share, text: percent(share), isMarked: move === played });
  return moveBars(shown.map(row), actions);
}

/** Opinions side by side. The move that was made in the game is marked. */
export function opinionColumns(opinions, played, actions) {
  const column = (opinion) =>
    html(
      "div",
      { class: "opinion" },
      html("h3", { title: opinion.player }, opinion.player),
      html(
        "small",
        null,
        opinion.value === null ? "No value" : `Value ${signed(opinion.value, 1)}`,
      ),
      movesOf(opinion, played, actions),
    );
  return html("div", { class: "opinions" }, opinions.map(column));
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
