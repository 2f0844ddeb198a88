// Parts that several screens have.

import { moveTag, withCards } from "./cards.js";
import { field, html, select } from "./dom.js";
import { recall, remember } from "./memory.js";
import { capital, signed } from "./words.js";

const PACES = { slow: 1500, normal: 800, fast: 350, instant: 0 };

/** The milliseconds between two moves. */
export const pace = () => PACES[recall("pace", "normal")];

/** This browser remembers the choice, for watching and for the next game. */
export function paceField(chosen = recall("pace", "normal"), onchoose) {
  const choices = Object.keys(PACES).map((name) => [name, capital(name)]);
  const onchange = ({ target }) => {
    remember("pace", target.value);
    onchoose?.(target.value);
  };
  return field("Pace", select(choices, chosen, { onchange }));
}

export const WORTH =
  "The chips that you can expect to win or lose in the rest of this deal, beside the average player.";

/** A table with panels beside it, or on a narrow screen below it. */
export function room(table, ...panels) {
  return html("div", { class: "room" }, table, html("aside", null, panels));
}

export function rulesText(text) {
  const line = (words) =>
    html("p", { class: words.startsWith("- ") && "point" }, withCards(words.replace(/^- /, "")));
  return html("div", { class: "rules" }, text.split("\n").map(line));
}

export function figures(head, rows, foot) {
  const row = ([first, ...rest]) =>
    html(
      "tr",
      null,
      html("th", { scope: "row" }, first),
      rest.map((n) => html("td", null, n)),
    );
  const names = html(
    "tr",
    null,
    head.map((name) => html("th", { scope: "col" }, name)),
  );
  return html(
    "table",
    { class: "figures" },
    html("thead", null, names),
    html("tbody", null, rows.map(row)),
    foot && html("tfoot", null, row(foot)),
  );
}

/** `earlier` has the chips of the evening's games before this one. */
export function scoreSheet(scores, seats, earlier = []) {
  if (!scores.length && !earlier.length)
    return html("p", { class: "quiet" }, "No deal is over yet.");
  const isSame = scores.every(({ goal }) => goal === scores[0].goal);
  const ifWide = (text) => html("span", { class: "wide" }, text);
  const name = (goal, index) => [`Deal ${index + 1}`, !isSame && ifWide(` ${goal.split(":")[0]}`)];
  const row = (title, chips) => [title, ...chips.map((each) => signed(each))];
  const rows = [
    ...earlier.map((chips, index) => row(`Game ${index + 1}`, chips)),
    ...scores.map(({ goal, chips }, index) => row(name(goal, index), chips)),
  ];
  const totals = row("Total", eveningTotals({ scores, earlier }));
  return figures(["", ...seats.map((seat) => capital(seat.name))], rows, totals);
}

export function eveningTotals({ scores, earlier }) {
  const games = [...earlier, ...scores.slice(-1).map((row) => row.totals)];
  return games[0].map((_, seat) => games.reduce((sum, chips) => sum + chips[seat], 0));
}

/** What came of a move, as a sentence. */
export function outcome({ events }) {
  return events.length ? `${capital(events.join("; "))}.` : "";
}

/** The moves of a deal, numbered as reviews number them. */
export function moveLog(played) {
  const line = (move, index) =>
    html(
      "li",
      null,
      html("span", { class: "number" }, `${index + 1}.`),
      withCards(capital(move.text)),
      move.events.length > 0 && html("small", null, withCards(outcome(move))),
    );
  if (!played.length) return html("p", { class: "quiet" }, "No move yet.");
  const names = { role: "group", "aria-label": "Moves", tabindex: 0 };
  return html("div", { class: "log", ...names }, html("ol", null, played.map(line)));
}

/** Moves with bars. Each row has a `move`, a `share` of the width and a `text`. */
export function moveBars(rows, actions) {
  const line = ({ move, share, text, isMarked }) =>
    html(
      "li",
      { class: isMarked && "marked" },
      moveTag(move, actions),
      html("span", { class: "bar", "--share": share }),
      html("b", null, text),
    );
  return html("ol", { class: "bars" }, rows.map(line));
}

/** The shares that bars of chips get: the best has all the width, and the worst a little. */
export function shareAmong(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => 1 - (0.9 * (most - value)) / Math.max(most - least, 1);
}
