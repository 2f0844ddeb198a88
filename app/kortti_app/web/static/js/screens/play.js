// Playing. The page asks for one move at a time, so that it sets the pace.

import { BUSY, ILLEGAL, OUT_OF_DATE, UNREACHABLE } from "../api.js";
import { announce, gamePath, link, request, showAlert } from "../api.js";
import { NUM_CARDS, cardName } from "../cards.js";
import { button, dialog, field, fill, html, oncePerClick, panel, pause } from "../dom.js";
import { shortcuts, update } from "../dom.js";
import { recall, remember } from "../memory.js";
import { moveBars, moveLog, outcome, pace, paceField, room, rulesText } from "../parts.js";
import { scoreSheet, shareAmong } from "../parts.js";
import { Table } from "../table.js";
import { capital, signed } from "../words.js";

const RETRY_MILLISECONDS = 1500;
const LOOK_MILLISECONDS = 4000;
const PACES_AFTER_AN_EVENT = 1.8;

function verdict({ scores, scene }) {
  const { totals } = scores.at(-1);
  const most = Math.max(...totals);
  const winners = scene.seats.filter((_, seat) => totals[seat] === most).map((seat) => seat.name);
  return `${capital(winners.join(" and "))} won, with ${signed(most)}`;
}

class Game {
  constructor(id, signal) {
    Object.assign(this, { id, signal, work: Promise.resolve(), waiting: 0, seat: null, near: 0 });
    this.table = new Table((move) => this.choose(move));
    this.prompt = html("div", { class: "prompt" });
    this.hintPanel = html("div");
    this.log = html("div");
    this.links = html("div", { class: "buttons" });
    this.table.element.append(this.prompt);

    const onchange = (event) => {
      remember("forced", event.target.checked);
      this.goOn();
    };
    const forced = html("input", { type: "checkbox", checked: recall("forced", false), onchange });
    this.element = room(
      this.table.element,
      this.tools(),
      this.hintPanel,
      panel("This deal", this.log),
      panel("This game", this.links, paceField(), field("Play my only move for me", forced)),
    );
  }

  tools() {
    const commands = {
      Hint: () => this.canHint && this.enqueue(() => this.hint()),
      Undo: () => this.state.can_undo && this.enqueue(() => this.undo()),
      Scores: () => dialog("Score sheet", scoreSheet(this.state.scores, this.state.scene.seats)),
      Rules: () => dialog("Rules", rulesText(this.state.rules)),
    };
    this.buttons = {};
    for (const [label, command] of Object.entries(commands)) {
      this.buttons[label] = button(label, oncePerClick(command), { "aria-keyshortcuts": label[0] });
      shortcuts({ [label[0].toLowerCase()]: command }, this.signal);
    }
    return html("div", { class: "buttons tools" }, Object.values(this.buttons));
  }

  get isAsked() {
    return this.state.asked !== null && this.state.asked === this.state.viewer;
  }

  get canHint() {
    return this.isAsked;
  }

  /** One thing at a time. When all is done, the game goes on by itself if it can. */
  enqueue(task) {
    this.waiting += 1;
    this.element.ariaBusy = true;
    this.work = this.work
      .then(task)
      .catch((error) => this.recover(error))
      .finally(() => {
        this.waiting -= 1;
        this.element.ariaBusy = this.waiting > 0;
        this.goOn();
      });
  }

  goOn() {
    if (this.waiting || this.signal.aborted || document.hidden) return;
    const { finished, asked, scene, people } = this.state;
    const legal = scene.seats[this.near].legal;
    if (this.isStale) this.enqueue(() => this.look());
    else if (finished || this.hasFailed) return;
    else if (asked === null) this.enqueue(() => this.send("advance", {}, this.rest()));
    else if (legal.length === 1 && people.length === 1 && recall("forced", false)) {
      this.enqueue(() => this.rest().then(() => this.send("move", { move: legal[0] })));
    }
  }

  rest() {
    const isEventful = this.state.played.at(-1)?.events.length > 0;
    return pause(pace() * (isEventful ? PACES_AFTER_AN_EVENT : 1));
  }

  async recover(error) {
    if (this.signal.aborted) return;
    if (error.status === ILLEGAL) {
      this.table.say(error.message, true);
      announce(error.message);
      return;
    }
    if (error.status !== OUT_OF_DATE) showAlert(error.message);
    if ([UNREACHABLE, BUSY].includes(error.status)) await pause(RETRY_MILLISECONDS);
    this.isStale = [UNREACHABLE, BUSY, OUT_OF_DATE].includes(error.status);
    this.hasFailed = !this.isStale;
  }

  choose(move) {
    if (this.state.finished) return;
    if (!this.isAsked) return this.table.say("It is not your turn.", true);
    // A card that is picked while another is on its way names the same version, and is refused.
    const { version } = this.state;
    this.enqueue(() => this.send("move", { move, version }));
  }

  ask(path, body) {
    return request(gamePath(this.id) + path, { seat: this.seat, ...body }, this.signal);
  }

  /** Catch up with another tab, or with a server that was started again. */
  async look({ always } = {}) {
    const state = await this.ask("");
    if (this.isStale) showAlert("");
    this.isStale = this.hasFailed = false;
    if (always || state.version !== this.state.version) this.show(state);
  }

  /** An opponent thinks while the last move is still being looked at, for `delay`. */
  async send(verb, body, delay) {
    const { version, scene, played } = this.state;
    const answer = this.ask(`/${verb}`, { version, hurry: pace() === 0, ...body });
    const [state] = await Promise.all([answer, delay]);
    this.hasFailed = false;
    if (scene.cards.complete && pace() && delay) await this.table.gather(scene.cards.taker);
    const news = (state.closing ?? state).played.slice(played.length);
    const last = news.at(-1);
    if (!last) return this.show(state);
    for (const move of news) announce(`${move.text}. ${outcome(move)}`);
    if (state.closing) await this.closeDeal(state, last);
    return this.show(state, !state.closing && last);
  }

  async undo() {
    this.show(await this.ask("/undo", { version: this.state.version }));
    this.hasFailed = false;
    announce("The move was taken back.");
  }

  async closeDeal(state, last) {
    const { scene, played } = state.closing;
    this.draw(state, scene, { last, status: outcome(last) });
    update(this.log, moveLog(played));
    await pause(pace() * PACES_AFTER_AN_EVENT);
    this.signal.throwIfAborted();
    const content = [html("p", null, outcome(last)), scoreSheet(state.scores, scene.seats)];
    if (!state.finished) return dialog(`Deal ${state.scores.length} is over`, content, "Next deal");
    return dialog(verdict(state), [content, this.afterwards()]);
  }

  afterwards() {
    const way = (label, href) => html("a", { class: "button", href }, label);
    const review = way("Review the game", link("review", this.id));
    return html("div", { class: "buttons" }, review, way("New game", "#/"));
  }

  draw({ actions, labels }, scene, options) {
    fill(this.hintPanel);
    fill(this.prompt); // First, so that the hand can take the focus from a button there.
    this.table.show(scene, { actions, near: this.near, labels, ...options });
  }

  show(state, last) {
    const { scene, asked, viewer, played, finished, scores } = (this.state = state);
    this.seat = viewer;
    this.near = viewer ?? asked ?? this.near;

    const latest = played.at(-1);
    const happened = latest ? outcome(latest) || (asked === null && capital(latest.text)) : "";
    const turn = this.isAsked && `Your turn ${scene.task}.`;
    const status = finished ? verdict(state) : [happened, turn].filter(Boolean).join(" ");
    this.table.element.classList.toggle("no-hand", viewer === null || finished);
    this.draw(state, scene, { last, status });
    if (turn) announce(turn);

    const isHandOver = asked !== null && viewer === null;
    if (isHandOver) this.handOver(capital(scene.seats[asked].name));
    if (finished) fill(this.prompt, this.afterwards());

    this.buttons.Hint.ariaDisabled = !this.canHint;
    this.buttons.Undo.ariaDisabled = !state.can_undo;
    update(this.log, moveLog(played));
    this.showLinks(scores.length > 0);
  }

  handOver(name) {
    const sit = oncePerClick(() => {
      this.seat = this.state.asked;
      this.enqueue(() => this.look({ always: true }));
    });
    const control = button(`I am ${name}: show my cards`, sit, { class: "button primary large" });
    const plea = `Pass the screen to ${name}.`;
    fill(this.prompt, html("p", null, plea), control);
    control.focus({ preventScroll: true });
    announce(plea);
  }

  showLinks(hasPast) {
    const way = (label, href, download) => html("a", { class: "button", href, download }, label);
    const past = [
      way("Review", link("review", this.id)),
      way("Replay", link("watch", this.id)),
      way("Record", `api/${gamePath(this.id)}/record`, `${this.id}.json`),
    ];
    update(this.links, html("small", null, "It is saved after every move."), hasPast && past);
  }

  async hint() {
    const { version, actions, scene } = this.state;
    this.table.say("Thinking…");
    const { adviser, ratings, unit } = await this.ask("/hint", { version });
    const [best, top] = ratings[0];
    const equals = ratings.filter(([, rating]) => rating === top);
    const marks = Object.fromEntries(equals.map(([move]) => [move, { label: "✓", kind: "best" }]));
    const name = best < NUM_CARDS ? `the ${cardName(best)}` : actions[best - NUM_CARDS];
    const status = `Hint: play ${name}.`;
    this.draw(this.state, scene, { marks, status });
    announce(status);
    if (unit !== "chips") return;
    const share = shareAmong(ratings.map(([, chips]) => chips));
    const rows = ratings.map(([move, n]) => ({ move, share: share(n), text: signed(n, 1) }));
    const note = `Chips above the table's mean to the end of the deal, as ${adviser} rates them.`;
    fill(this.hintPanel, panel("Hint", moveBars(rows, actions), html("small", null, note)));
  }
}

export async function play(main, signal, id) {
  const game = new Game(id, signal);
  const state = await game.ask("");
  if (!state.people.length) return location.replace(link("watch", id));
  fill(main, game.element);
  game.show(state);
  for (const seat of state.stand_ins) {
    showAlert(`${state.labels[seat]} is not on offer here, so ${state.players[seat]} stands in.`);
  }

  const catchUp = () => game.waiting || document.hidden || game.enqueue(() => game.look());
  const timer = setInterval(catchUp, LOOK_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", catchUp, { signal });
  addEventListener("focus", catchUp, { signal });
  game.goOn();
}
