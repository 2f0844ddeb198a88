// Choosing a game, its players and its house rules: to play, to watch or for a real hand.

import { link, request } from "../api.js";
import { cardFace } from "../cards.js";
import { askFirst, field, fill, html, panel, select, way } from "../dom.js";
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
const PEOPLE = [
  ["human", "a person at this screen"],
  ["friend", "a friend, by link"],
];
const [RECENT_GAMES, LOOKED_AT] = [3, 12];

const isPerson = (player) => PEOPLE.some(([id]) => id === player);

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
    this.hints = field("Allow hints at this table", html("input", { type: "checkbox" }));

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
    this.chooseGame(first);
  }

  get setting() {
    return { game: this.game.id, players: this.players, rules: this.typed };
  }

  chooseGame(game) {
    const { players = game.usual_seats, seats = [] } = this.remembered(game);
    const people = this.purpose === "play" ? (this.chosen ?? ["human"]) : [];
    Object.assign(this, { game, typed: {}, opponent: seats[0] ?? game.usual_opponent });
    this.chosen = this.purpose === "play" ? people.map((each) => isPerson(each) && each) : seats;
    remember("game", game.id);
    const counts = game.seats.map((count) => [count, count]);
    const onchoose = (count) => this.choosePlayers(count);
    fill(this.counts, radios("Players", "counts", counts, players, onchoose));
    for (const part of [this.rules, this.houseRules]) fill(part, html("small", null, "Preparing…"));
    return this.choosePlayers(players);
  }

  remembered(game) {
    return this.purpose === "watch" ? recall(`watched ${game.id}`, {}) : {};
  }

  choosePlayers(players) {
    this.players = players;
    if (this.purpose !== "advice") this.showSeats();
    return this.check({ withFields: true });
  }

  /** `chosen` keeps each seat's player, also while the table is too small for that seat. */
  showSeats() {
    const policies = playerChoices(this.game);
    const choices = this.purpose === "play" ? [...PEOPLE, ...policies] : policies;
    const showHints = () => (this.hints.hidden = !this.seats.some((s) => s.value === "friend"));
    this.seats = Array.from({ length: this.players }, (_, seat) => {
      const onchange = ({ target }) => showHints((this.chosen[seat] = target.value));
      return select(choices, this.chosen[seat] || this.opponent, { onchange });
    });
    const onchange = ({ target }) => {
      this.opponent = target.value;
      this.chosen = this.chosen.map((each) => isPerson(each) && each);
      for (const seat of this.seats) if (!isPerson(seat.value)) seat.value = this.opponent;
    };
    const each = this.seats.map((control, seat) => field(`Player ${seat}`, control));
    const all = select(policies, this.opponent, { onchange });
    showHints();
    fill(
      this.seating,
      field(this.purpose === "play" ? "Opponents" : "Agents", all),
      html("div", { class: "fields" }, each),
      this.hints,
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
    fill(control, "Preparing…").disabled = true;
    fill(this.objection);
    try {
      location.hash = await (this.purpose === "advice" ? this.startAdvice() : this.startGame());
    } catch (error) {
      fill(this.objection, error.message);
    }
    fill(control, PURPOSES[this.purpose].start).disabled = false;
  }

  async startAdvice() {
    await request("setting", this.setting, this.signal);
    const text = "The hand that you entered earlier is then forgotten.";
    if (recall("real hand")?.hand?.length && !(await askFirst("Start afresh?", text, "Start"))) {
      return location.hash;
    }
    remember("real hand", { setting: this.setting });
    return link("advice");
  }

  async startGame() {
    const seats = this.seats.map((seat) => seat.value);
    const hints = this.hints.hidden || this.hints.querySelector("input").checked;
    const body = { ...this.setting, seats, hints, pace: recall("pace", "normal") };
    const { id } = await request("games", body, this.signal);
    if (this.purpose === "watch")
      remember(`watched ${body.game}`, { players: body.players, seats });
    return link(seats.some(isPerson) ? "play" : "watch", id);
  }
}

function goOn(purpose, saved) {
  if (purpose === "advice") {
    const back = way("Back to the hand that you entered", link("advice"));
    return recall("real hand")?.hand?.length > 0 && panel("Go on", back);
  }
  const isOpen = (game) => game.people?.length > 0 && !game.finished;
  const games = saved.filter(purpose === "play" ? isOpen : (game) => game.people?.length === 0);
  const list = html("ul", { class: "saved" }, savedList(games.slice(0, RECENT_GAMES)));
  return games.length > 0 && panel("Go on", list);
}

export async function newGame(main, signal, given) {
  const purpose = Object.hasOwn(PURPOSES, given) ? given : "play";
  const [games, saved] = await Promise.all(
    ["catalogue", `games?count=${LOOKED_AT}`].map((path) => request(path, null, signal)),
  );
  const form = new Form(purpose, games, signal);
  const beside = html("aside", null, goOn(purpose, saved), panel("Rules", form.rules));
  const title = html("h1", null, PURPOSES[purpose].title);
  fill(main, html("div", { class: "page columns" }, title, form.element, beside));
}
