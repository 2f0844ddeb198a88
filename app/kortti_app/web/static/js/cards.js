// Cards and moves, drawn and in words. A card is 13 * suit + rank, and other moves come after.

import { html, svg } from "./dom.js";

export const NUM_CARDS = 52;
export const SUITS = ["clubs", "diamonds", "hearts", "spades"];
export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const SYMBOLS = "♣♦♥♠";
const RANK_WORDS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const LABEL = /((?:10|[2-9JQKA])[♣♦♥♠])/;

export const suitOf = (card) => Math.floor(card / RANKS.length);
export const rankOf = (card) => card % RANKS.length;
export const cardOf = (suit, rank) => suit * RANKS.length + rank;

export function cardName(card) {
  const rank = RANKS[rankOf(card)];
  return `${RANK_WORDS[rank] ?? rank} of ${SUITS[suitOf(card)]}`;
}

export const cardLabel = (card) => RANKS[rankOf(card)] + SYMBOLS[suitOf(card)];

function labelled(label) {
  return cardOf(SYMBOLS.indexOf(label.at(-1)), RANKS.indexOf(label.slice(0, -1)));
}

/** A text with each card, such as "Q♠", replaced by what `convert` makes of it. */
function converted(text, convert) {
  return text.split(LABEL).map((part, index) => (index % 2 ? convert(labelled(part)) : part));
}

export const spoken = (text) => converted(text, cardName).join("");
export const withCards = (text) => converted(text, cardTag);

// Where the pips of the ranks 2 to 10 lie, from -1 to 1 across and down.
const pair = (y) => [[-1, y], [1, y]];
const CORNERS = [...pair(-1), ...pair(1)];
const EIGHT = [...CORNERS, ...pair(-1 / 3), ...pair(1 / 3)];
const PIPS = [
  [[0, -1], [0, 1]],
  [[0, -1], [0, 0], [0, 1]],
  CORNERS,
  [...CORNERS, [0, 0]],
  [...CORNERS, ...pair(0)],
  [...CORNERS, ...pair(0), [0, -0.5]],
  [...CORNERS, ...pair(0), [0, -0.5], [0, 0.5]],
  [...EIGHT, [0, 0]],
  [...EIGHT, [0, -2 / 3], [0, 2 / 3]],
];
const UPSIDE_DOWN = "rotate(180 50 70)";

function pip(suit, x, y, size, isTurned = false) {
  const scale = size / (isTurned ? -100 : 100);
  return svg("use", { href: `#${suit}`, transform: `translate(${x} ${y}) scale(${scale})` });
}

function centre(suit, rank) {
  if (rank < PIPS.length) {
    return PIPS[rank].map(([x, y]) => pip(suit, 50 + 12.5 * x, 70 + 45 * y, 17, y > 0));
  }
  if (RANKS[rank] === "A") return pip(suit, 50, 70, 46);
  const href = `#${RANK_WORDS[RANKS[rank]]}`;
  return [
    svg("rect", { class: "frame", x: 29, y: 12, width: 42, height: 116, rx: 4 }),
    svg("use", { href }),
    svg("use", { href, transform: UPSIDE_DOWN }),
    svg("path", { class: "sash", d: "M29 70H71" }),
  ];
}

function drawing(card, kind, viewBox, ...parts) {
  const names = { role: "img", "aria-label": cardName(card), "data-card": card };
  return svg("svg", { class: [kind, SUITS[suitOf(card)]], viewBox, ...names }, parts);
}

/** A whole playing card. */
export function cardFace(card) {
  const [suit, rank] = [SUITS[suitOf(card)], rankOf(card)];
  const isWide = RANKS[rank].length > 1;
  const corner = (transform) =>
    svg(
      "g",
      { transform },
      svg("text", { x: isWide ? 14 : 15, y: 27, class: isWide && "wide" }, RANKS[rank]),
      pip(suit, 15, 42, 19),
    );
  return drawing(card, "card", "0 0 100 140", corner(), corner(UPSIDE_DOWN), centre(suit, rank));
}

/** A card for tight places: only its rank above its suit. */
export function cardTile(card) {
  const rank = svg("text", { x: 15, y: 18 }, RANKS[rankOf(card)]);
  return drawing(card, "tile", "0 0 30 40", rank, pip(SUITS[suitOf(card)], 15, 29, 14));
}

export function suitIcon(suit) {
  const names = { role: "img", "aria-label": SUITS[suit] };
  const attributes = { class: ["suit", SUITS[suit]], viewBox: "-50 -50 100 100", ...names };
  return svg("svg", attributes, svg("use", { href: `#${SUITS[suit]}` }));
}

/** A card within a line of text. */
export function cardTag(card) {
  const names = { role: "img", "aria-label": cardName(card) };
  const attributes = { class: ["tag", SUITS[suitOf(card)]], ...names };
  return html("span", attributes, RANKS[rankOf(card)], suitIcon(suitOf(card)));
}

/** `actions` are the game's names of the moves that are not cards. */
export function moveTag(move, actions) {
  if (move < NUM_CARDS) return cardTag(move);
  return html("span", { class: "tag" }, actions[move - NUM_CARDS]);
}
