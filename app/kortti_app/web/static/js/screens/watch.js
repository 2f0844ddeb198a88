// Going through a game with all hands open, with what policies make of each position.

import { gamePath, keepAddress, link, request } from "../api.js";
import { button, dialog, field, fill, html, panel, pause, select } from "../dom.js";
import { oncePerClick, shortcuts, update } from "../dom.js";
import { recall, remember } from "../memory.js";
import { beliefGrid, opinionTable } from "../opinion.js";
import { moveLog, outcome, pace, paceField, room, rulesText, scoreSheet } from "../parts.js";
import { Table } from "../table.js";
import { announce } from "../telling.js";
import { waysOn } from "../ways.js";
import { capital } from "../words.js";
import { playerChoices } from "./new.js";

const OWN_PLAYER = "";
const NOBODY = "-";
const ENDS_HERE = "The record ends here. Play from here goes on in a copy.";

class Viewer {
  constructor(about, game, signal) {
    Object.assign(this, { about, game, signal, opinions: [] });
    this.table = new Table();
    this.thoughts = html("div");
    this.beliefs = html("div", { class: "stack" });
    this.log = html("div");

    const onchange = ({ target }) => {
      remember(`compared ${game.id}`, [this.first.value, this.second.value]);
      target.blur(); // Or it would keep the arrow keys.
      return this.think();
    };
    const choices = playerChoices(game);
    const [first, second] = recall(`compared ${game.id}`, []);
    this.first = select([[OWN_PLAYER, "its own"], ...choices], first, { onchange });
    this.second = select([[NOBODY, "nobody"], ...choices], second, { onchange });
    const pair = [field("Player", this.first), field("Compare with", this.second)];
    const tools = [
      button("Scores", () => this.showScores()),
      button("Rules", () => dialog("Rules", rulesText(about.rules))),
      button(
        "Play from here",
        oncePerClick(() => this.takeSeat()),
      ),
      waysOn(about, "watch"),
    ];
    this.element = room(
      this.table.element,
      this.controls(),
      panel("The next move", html("div", { class: "pair" }, pair), this.thoughts),
      panel("Beliefs", this.beliefs),
      panel("This deal", this.log),
      panel("This game", html("div", { class: "buttons tools" }, tools), paceField()),
    );
    this.element.classList.add("looking");
  }

  controls() {
    const byHand = (task) => () => {
      this.setRunning(false);
      return task();
    };
    const [back, step] = [byHand(() => this.back()), byHand(() => this.step())];
    const toggle = () => this.setRunning(!this.run);
    shortcuts({ arrowleft: back, arrowright: step, p: toggle }, this.signal);
    this.toggle = button("Play", toggle, { class: "button primary", "aria-keyshortcuts": "p" });
    this.slider = html("input", { type: "range", min: 1, "aria-label": "Move" });
    this.slider.onchange = byHand(() => this.goTo(this.position.deal, Number(this.slider.value)));
    this.deals = select([], null, { "aria-label": "Deal" });
    this.deals.onchange = byHand(() => this.goTo(Number(this.deals.value), 1, this.deals.blur()));
    const parts = [button("Back", back), this.toggle, button("Step", step), this.deals];
    return html("div", { class: "buttons tools controls" }, parts, this.slider);
  }

  ask(verb, body, signal = this.signal) {
    return request(`${gamePath(this.about.id)}/${verb}`, body, signal);
  }

  async setRunning(isRunning) {
    const run = (this.run = isRunning && {});
    fill(this.toggle, isRunning ? "Pause" : "Play");
    try {
      while (run && run === this.run) await Promise.all([this.step(), pause(pace() * 1.5)]);
    } finally {
      if (run && run === this.run) this.setRunning(false);
    }
  }

  back() {
    const { deal, move, lengths } = this.position;
    if (move > 1) return this.goTo(deal, move - 1);
    return deal > 1 && this.goTo(deal - 1, lengths[deal - 2] + 1);
  }

  step() {
    const { deal, move, next, turn, lengths } = this.position;
    if (next !== null) return this.goTo(deal, move + 1, true);
    if (turn === null && deal < lengths.length) return this.goTo(deal + 1, 1);
    if (turn !== null) this.table.say(ENDS_HERE);
    return this.setRunning(false);
  }

  /** Steps that are asked for while a position is on its way are dropped. */
  async goTo(deal, move, isStep) {
    if (this.isMoving) return;
    this.element.ariaBusy = this.isMoving = true;
    this.forget();
    try {
      this.position = await this.ask("position", { deal, move });
    } catch (error) {
      if (this.position && !this.signal.aborted) this.think();
      throw error;
    } finally {
      this.element.ariaBusy = this.isMoving = false;
    }
    const { scene, played, lengths } = this.position;
    const last = played.at(-1);
    const status = [last && outcome(last), `${capital(scene.status)}.`].filter(Boolean).join(" ");
    const { actions, labels } = this.about;
    this.table.show(scene, { actions, labels, last: isStep && last, status });
    if (isStep) announce(`${last.text}. ${outcome(last)}`);

    update(this.log, moveLog(played));
    const option = (_, index) => html("option", { value: index + 1 }, `Deal ${index + 1}`);
    update(this.deals, lengths.map(option));
    this.deals.value = deal;
    Object.assign(this.slider, { max: lengths[deal - 1] + 1, value: move });
    keepAddress(link("watch", this.about.id, deal, move), this.signal);
    await this.think();
  }

  /** Figures of one position never stand beside another. */
  forget() {
    this.thinking?.abort();
    this.opinions = [];
    fill(this.thoughts, html("p", { class: "quiet" }, "Thinking…"));
    fill(this.beliefs);
  }

  askedPlayers(turn) {
    const { agents, labels, names } = this.about;
    const absent = labels[turn] === "person" ? names[turn] : labels[turn];
    const own = agents[turn]
      ? { player: agents[turn] }
      : { player: this.game.usual_opponent, remark: `standing in for ${absent}` };
    const first = this.first.value === OWN_PLAYER ? own : { player: this.first.value };
    return this.second.value === NOBODY ? [first] : [first, { player: this.second.value }];
  }

  async think() {
    this.forget();
    const { deal, move, turn, next } = this.position;
    if (turn === null)
      return fill(this.thoughts, html("p", { class: "quiet" }, "The deal is over."));
    const signal = AbortSignal.any([this.signal, (this.thinking = new AbortController()).signal]);
    try {
      for (const { player, remark } of this.askedPlayers(turn)) {
        const opinion = await this.ask("opinion", { deal, move, player }, signal);
        signal.throwIfAborted();
        this.opinions.push({ ...opinion, remark });
        fill(this.thoughts, opinionTable(this.opinions, next, this.about.actions));
        this.showBeliefs();
      }
    } catch (error) {
      if (signal.aborted) return null;
      const again = button("Try again", () => this.think());
      fill(this.thoughts, html("p", { class: "objection" }, error.message), again);
    }
    return null;
  }

  showBeliefs() {
    const { turn, scene } = this.position;
    const isOther = this.holder !== undefined && this.holder !== turn;
    const holder = isOther ? this.holder : (turn + 1) % scene.seats.length;
    const others = [...scene.seats.entries()].filter(([seat]) => seat !== turn);
    const grids = html("div", { class: "stack" });
    const draw = (seat) =>
      fill(
        grids,
        this.opinions.map((each) => beliefGrid(each, seat, scene.seats[seat].cards)),
      );
    const onchange = (event) => draw((this.holder = Number(event.target.value)));
    const chooser = select(
      others.map(([seat, { name }]) => [seat, name]),
      holder,
      { onchange },
    );
    const label = `What ${scene.seats[turn].name} can tell of the hand of`;
    const key = html("small", null, "Chances in percent. The cards that it holds are framed.");
    fill(this.beliefs, field(label, chooser), draw(holder), key);
  }

  async showScores() {
    await dialog("Score sheet", scoreSheet(await this.ask("scores"), this.position.scene.seats));
  }

  async takeSeat() {
    const { deal, move, turn } = this.position;
    if (turn === null) return this.table.say("Go back to a move that is still to be made.", true);
    const { id } = await this.ask("retry", {
      deal,
      move,
      seat: turn,
      pace: recall("pace", "normal"),
    });
    return void (location.hash = link("play", id));
  }
}

export async function watch(main, signal, id, deal = 1, move = 1) {
  const about = await request(`${gamePath(id)}/about`, null, signal);
  const games = await request("catalogue", null, signal);
  const viewer = new Viewer(
    about,
    games.find((game) => game.id === about.game),
    signal,
  );
  const shown = viewer.goTo(Number(deal), Number(move));
  fill(main, viewer.element);
  await shown;
}
