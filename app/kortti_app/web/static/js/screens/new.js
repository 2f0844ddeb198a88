// Choosing a game, its players and its house rules: to play, to watch or for a real hand.

import { link, request } from "../api.js";
import { cardFace } from "../cards.js";
import { field, fill, html, panel, select } from "../dom.js";
import { recall, remember } from "../memory.js";
import { rulesText } from "../parts.js";
import { capital } from "../words.js";
import { savedList } from "./saved.js";

const PURPOSES = {
  play: { title: "Take a seat", start: "Deal" },
  watch: { title: "Watch agents play", start: "Watch" },
  advice: { title: "Advice on a real hand", start: "Enter my hand" },
};
const ORNAMENTS = [
  [49, 11, 38],
  [18, 5, 31],
  [9, 24, 38],
  [36, 51, 23],
];
const RECENT_GAMES = 3;

/** The choices of a `select` of players. */
export function playerChoices(game) {
  const builtIn = game.opponents.map(([id, about]) => [id, `${id}: ${about}`]);
  return [...builtIn, ...game.checkpoints.map((id) => [id, id])];
}

function radios(legend, kind, choices, chosen, onchoose) {
  const choice = ([value, ...content]) => {
    const attributes = { type: "radio", name: kind, checked: value === chosen };
    const input = html("input", { ...attributes, onchange: () => onchoose(value) });
    return html("label", null, input, content);
  };
  const all = html("div", { class: ["radios", kind] }, choices.map(choice));
  return html("fieldset", null, html("legend", null, legend), all);
}

function ruleField({ name, type, usual, help, choices }, typed, onchange) {
  const value = typed[name] ?? usual;
  let control;
  if (type === "bool") control = html("input", { type: "checkbox", checked: value === "true" });
  else if (choices.length)
    control = select(
      choices.map((each) => [each, each]),
      value,
    );
  else control = html("input", { type: type === "int" ? "number" : "text", value });
  control.addEventListener("change", () => {
    const text = type === "bool" ? String(control.checked) : control.value.trim();
    if (text && text !== usual) typed[name] = text;
    else delete typed[name];
    onchange();
  });
  return field(capital(name.replaceAll("_", " ")), control, help);
}

class Form {
  constructor(purpose, games, signal) {
    Object.assign(this, { purpose, games, signal });
    this.counts = html("div");
    this.seating = html("div", { class: "seating" });
    this.houseRules = html("div", { class: "fields" });
    this.objection = html("p", { class: "objection", role: "alert" });
    this.rules = html("div");

    const first = games.find((game) => game.id === recall("game")) ?? games[0];
    const choices = games.map((game, index) => {
      const cards = ORNAMENTS[index % ORNAMENTS.length].map(cardFace);
      return [game, html("span", { class: "fan", "aria-hidden": "true" }, cards), game.title];
    });
    this.element = html(
      "form",
      { class: "panel setup", onsubmit: (event) => this.start(event) },
      radios("Game", "games", choices, first, (game) => this.chooseGame(game)),
      this.counts,
      this.seating,
      html("details", null, html("summary", null, "House rules"), this.houseRules),
      this.objection,
      html("button", { class: "button primary large" }, PURPOSES[purpose].start),
    );
    this.ready = this.chooseGame(first);
  }

  get setting() {
    return { game: this.game.id, players: this.players, rules: this.typed };
  }

  chooseGame(game) {
    Object.assign(this, { game, typed: {}, opponent: game.usual_opponent });
    remember("game", game.id);
    const counts = game.seats.map((count) => [count, count]);
    const onchoose = (count) => this.choosePlayers(count);
    fill(this.counts, radios("Players", "counts", counts, game.usual_seats, onchoose));
    return this.choosePlayers(game.usual_seats);
  }

  choosePlayers(players) {
    this.players = players;
    if (this.purpose !== "advice") this.showSeats();
    return this.check({ withFields: true });
  }

  showSeats() {
    const isPlaying = this.purpose === "play";
    const policies = playerChoices(this.game);
    const choices = isPlaying ? [["human", "a person at this screen"], ...policies] : policies;
    this.seats = Array.from({ length: this.players }, (_, seat) =>
      select(choices, isPlaying && seat === 0 ? "human" : this.opponent),
    );
    const onchange = (event) => {
      this.opponent = event.target.value;
      for (const seat of this.seats) if (seat.value !== "human") seat.value = this.opponent;
    };
    const each = this.seats.map((control, seat) => field(`Player ${seat}`, control));
    const summary = isPlaying ? "Seat by seat, or with friends" : "Seat by seat";
    fill(
      this.seating,
      field(isPlaying ? "Opponents" : "Agents", select(policies, this.opponent, { onchange })),
      html("details", null, html("summary", null, summary), html("div", { class: "fields" }, each)),
    );
  }

  /** Ask the server what the rules come to. Only the answer to the latest question is shown. */
  async check({ withFields } = {}) {
    const question = (this.question = this.setting);
    if (withFields) {
      const { fields } = await request("setting", { ...question, rules: {} }, this.signal);
      if (question.game !== this.game.id || question.players !== this.players) return;
      const controls = fields.map((rule) => ruleField(rule, this.typed, () => this.check()));
      fill(this.houseRules, controls.length ? controls : html("small", null, "It has none."));
    }
    const answer = await request("setting", question, this.signal).catch((error) => error);
    if (question !== this.question) return;
    fill(this.objection, answer.message);
    if (answer.rules) fill(this.rules, rulesText(answer.rules));
  }

  async start(event) {
    event.preventDefault();
    const control = event.submitter;
    control.disabled = true;
    fill(this.objection);
    try {
      if (this.purpose === "advice") {
        await request("setting", this.setting, this.signal);
        remember("real hand", { setting: this.setting });
        location.hash = link("advice");
      } else {
        fill(control, "Shuffling…");
        const seats = this.seats.map((seat) => seat.value);
        const { id } = await request("games", { ...this.setting, seats }, this.signal);
        location.hash = link(seats.includes("human") ? "play" : "watch", id);
      }
    } catch (error) {
      fill(this.objection, error.message);
      fill(control, PURPOSES[this.purpose].start).disabled = false;
    }
  }
}

function goOn(purpose, saved) {
  if (purpose === "advice") {
    const back = html("a", { href: link("advice") }, "Back to the hand that you entered");
    return recall("real hand")?.hand && panel("Go on", back);
  }
  const isMeant = (game) => game.people?.length > 0 === (purpose === "play");
  const open = saved.filter((game) => !game.error && !game.finished && isMeant(game));
  const all = html("a", { href: link("saved") }, "All saved games");
  return open.length > 0 && panel("Go on", savedList(open.slice(0, RECENT_GAMES)), all);
}

export async function newGame(main, signal, given) {
  const purpose = Object.hasOwn(PURPOSES, given) ? given : "play";
  const [games, saved] = await Promise.all(
    ["catalogue", "games"].map((path) => request(path, null, signal)),
  );
  const form = new Form(purpose, games, signal);
  await form.ready;
  const beside = html("aside", null, goOn(purpose, saved), panel("Rules", form.rules));
  const title = html("h1", null, PURPOSES[purpose].title);
  fill(main, html("div", { class: "page columns" }, title, form.element, beside));
}
