// Going through a game with all hands open. At the end of a game among agents, they play on.

import { announce, gamePath, link, request } from "../api.js";
import { button, dialog, field, fill, html, panel, pause, select } from "../dom.js";
import { oncePerClick, shortcuts, update } from "../dom.js";
import { beliefGrid, opinionColumns } from "../opinion.js";
import { moveLog, outcome, pace, paceField, room, rulesText, scoreSheet } from "../parts.js";
import { Table } from "../table.js";
import { capital } from "../words.js";
import { playerChoices } from "./new.js";

const OWN_PLAYER = "";
const NOBODY = "-";

class Viewer {
  constructor(state, game, signal) {
    Object.assign(this, { state, game, signal, work: Promise.resolve(), opinions: [] });
    this.table = new Table();
    this.thoughts = html("div");
    this.beliefs = html("div", { class: "stack" });
    this.log = html("div");

    const onchange = () => this.enqueue(() => this.think());
    const choices = playerChoices(game);
    this.first = select([[OWN_PLAYER, "its own"], ...choices], OWN_PLAYER, { onchange });
    this.second = select([[NOBODY, "nobody"], ...choices], NOBODY, { onchange });
    const pair = [field("Player", this.first), field("Compare with", this.second)];
    const takeSeat = oncePerClick(() => this.takeSeat());
    const tools = [
      button("Scores", () => this.showScores()),
      button("Rules", () => dialog("Rules", rulesText(state.rules))),
      button("Play from here", takeSeat),
    ];
    this.element = room(
      this.table.element,
      this.controls(),
      panel("The next move", html("div", { class: "opinions" }, pair), this.thoughts),
      panel("Beliefs", this.beliefs),
      panel("This deal", this.log),
      panel("This game", html("div", { class: "buttons tools" }, tools), paceField()),
    );
  }

  controls() {
    const byHand = (task) => () => {
      this.setRunning(false);
      this.enqueue(task);
    };
    const [back, step] = [byHand(() => this.back()), byHand(() => this.step())];
    const toggle = () => this.setRunning(!this.run);
    shortcuts({ arrowleft: back, arrowright: step, p: toggle }, this.signal);
    this.toggle = button("Play", toggle, { class: "button primary", "aria-keyshortcuts": "P" });
    const jump = (deal, move) => byHand(() => this.goTo(deal, move))();
    this.slider = html("input", { type: "range", min: 1, "aria-label": "Move" });
    this.slider.onchange = () => jump(this.position.deal, Number(this.slider.value));
    this.deals = select([], null, { "aria-label": "Deal" });
    this.deals.onchange = () => jump(Number(this.deals.value), 1);
    const parts = [button("Back", back), this.toggle, button("Step", step), this.deals];
    return html("div", { class: "buttons tools" }, parts, this.slider);
  }

  enqueue(task) {
    const done = this.work.then(() => {
      this.element.ariaBusy = true;
      return task();
    });
    this.work = done
      .catch(() => this.setRunning(false))
      .finally(() => (this.element.ariaBusy = false));
    return done.then(() => {});
  }

  ask(path, body) {
    return request(gamePath(this.state.id) + path, body, this.signal);
  }

  async setRunning(isRunning) {
    const run = (this.run = isRunning && {});
    fill(this.toggle, isRunning ? "Pause" : "Play");
    while (run && run === this.run) {
      await Promise.all([this.enqueue(() => this.step()), pause(pace() * 1.5)]);
    }
  }

  back() {
    const { deal, move, lengths } = this.position;
    if (move > 1) return this.goTo(deal, move - 1);
    return deal > 1 && this.goTo(deal - 1, lengths[deal - 2] + 1);
  }

  async step() {
    const { deal, move, next, turn, lengths } = this.position;
    if (turn === null && deal < lengths.length) return this.goTo(deal + 1, 1);
    if (next === null) {
      if (turn === null || !this.position.can_advance) return this.setRunning(false);
      // Another tab may have made the move since.
      const latest = await this.ask("/position", { deal, move });
      if (latest.next === null) await this.ask("/advance", { version: latest.version });
    }
    return this.goTo(deal, move + 1, true);
  }

  async goTo(deal, move, isStep) {
    const position = (this.position = await this.ask("/position", { deal, move }));
    const { scene, played, lengths } = position;
    const last = played.at(-1);
    const status = [last && outcome(last), `${capital(scene.status)}.`].filter(Boolean).join(" ");
    const { actions, labels } = this.state;
    this.table.show(scene, { actions, labels, last: isStep && last, status });
    if (isStep) announce(`${last.text}. ${outcome(last)}`);

    update(this.log, moveLog(played));
    if (this.deals.length !== lengths.length) {
      fill(
        this.deals,
        lengths.map((_, n) => html("option", { value: n + 1 }, `Deal ${n + 1}`)),
      );
    }
    this.deals.value = deal;
    Object.assign(this.slider, { max: lengths[deal - 1] + 1, value: move });
    history.replaceState(null, "", link("watch", this.state.id, deal, move));
    await this.think();
  }

  async think() {
    const { deal, move, turn, next } = this.position;
    const own = this.state.players[turn] === "human" ? null : this.state.players[turn];
    const players = [this.first.value || own || this.game.usual_opponent, this.second.value];
    const asked = turn === null ? [] : players.filter((player) => player !== NOBODY);
    this.opinions = [];
    try {
      for (const player of asked) {
        this.opinions.push(await this.ask("/opinion", { deal, move, player }));
      }
    } finally {
      const none = html("p", { class: "quiet" }, turn === null && "The deal is over.");
      const columns = opinionColumns(this.opinions, next, this.state.actions);
      fill(this.thoughts, this.opinions.length ? columns : none);
      this.showBeliefs();
    }
  }

  showBeliefs() {
    const { turn, scene } = this.position;
    if (!this.opinions[0]?.beliefs) return fill(this.beliefs);
    const isOther = this.about !== undefined && this.about !== turn;
    const about = isOther ? this.about : (turn + 1) % scene.seats.length;
    const others = [...scene.seats.entries()].filter(([seat]) => seat !== turn);
    const grids = html("div", { class: "stack" });
    const draw = (seat) =>
      fill(
        grids,
        this.opinions.map((each) => beliefGrid(each, seat, scene.seats[seat].cards)),
      );
    const onchange = (event) => draw((this.about = Number(event.target.value)));
    const chooser = select(
      others.map(([seat, { name }]) => [seat, name]),
      about,
      { onchange },
    );
    const label = `What ${scene.seats[turn].name} can tell of the hand of`;
    const key = html("small", null, "Chances in percent. The cards that it holds are framed.");
    return fill(this.beliefs, field(label, chooser), draw(about), key);
  }

  async showScores() {
    const { scores, scene } = await this.ask("", {});
    await dialog("Score sheet", scoreSheet(scores, scene.seats));
  }

  async takeSeat() {
    const { deal, move, turn } = this.position;
    if (turn === null) return this.table.say("Go back to a move that is still to be made.", true);
    const { id } = await this.ask("/retry", { deal, move, seat: turn });
    location.hash = link("play", id);
  }
}

export async function watch(main, signal, id, deal = 1, move = 1) {
  const state = await request(gamePath(id), {}, signal);
  const games = await request("catalogue", null, signal);
  const viewer = new Viewer(
    state,
    games.find((game) => game.id === state.game),
    signal,
  );
  const shown = viewer.enqueue(() => viewer.goTo(Number(deal), Number(move)));
  fill(main, viewer.element);
  await shown;
}
