// A seat's choices, rated: the timeline, the totals, and each choice on the table.

import { announce, gamePath, link, request } from "../api.js";
import { moveTag, withCards } from "../cards.js";
import { button, field, fill, html, oncePerClick, panel, pause, select } from "../dom.js";
import { shortcuts } from "../dom.js";
import { recall, remember } from "../memory.js";
import { figures, room } from "../parts.js";
import { Table } from "../table.js";
import { timeline } from "../timeline.js";
import { capital, signed } from "../words.js";

const EFFORTS = [
  [0.1, "Quick"],
  [1, "Normal"],
  [3, "Thorough"],
];
const POLL_MILLISECONDS = 250;
const GRADES = {
  best: "No move was found to be better.",
  close: "Another move may be better, but the difference is within the noise.",
};

async function rate(main, signal, id, seat) {
  const bar = html("progress", { "aria-label": "Progress of the review" });
  const help = "Each choice is played out many times, from what the seat knew then.";
  const parts = [html("h1", null, "Reviewing…"), bar, html("p", { class: "quiet" }, help)];
  fill(main, html("div", { class: "page" }, parts));
  for (;;) {
    const body = { seat, effort: recall("effort", 1) };
    const { progress, review: result } = await request(`${gamePath(id)}/review`, body, signal);
    if (result) return result;
    if (progress) bar.value = progress;
    await pause(POLL_MILLISECONDS);
  }
}

function totals(result) {
  const figure = (value, label) => html("div", null, html("b", null, value), label);
  const cut = "The time limit came before all the moves were rated.";
  return [
    html(
      "div",
      { class: "totals" },
      figure(signed(result.result, 1), "result"),
      figure(result.total_loss.toFixed(1), "chips lost"),
      figure(result.luck === null ? "–" : signed(result.luck, 1), "luck"),
      figure(result.loss_per_move.toFixed(2), "lost a move"),
    ),
    !result.complete && html("p", { class: "objection" }, cut),
  ];
}

function byDeal({ deals, adviser }) {
  const row = ({ deal, name, result, loss, luck }) => [
    deals.some((other) => other.name !== name) ? `${deal} ${name}` : deal,
    signed(result, 1),
    loss.toFixed(1),
    luck === null ? "–" : signed(luck, 1),
  ];
  const key = `Results are chips above the table's mean. The moves were rated by ${adviser}.`;
  return [figures(["Deal", "Result", "Lost", "Luck"], deals.map(row)), html("small", null, key)];
}

class Review {
  constructor(state, seat, result, signal) {
    Object.assign(this, { state, seat, result, signal });
    const { moves } = result;
    this.mistakes = moves.filter((move) => move.loss > 0).sort((a, b) => b.loss - a.loss);
    this.table = new Table();
    this.verdict = html("div", { class: "verdict" });
    this.timeline = timeline(moves, (move) => this.pick(move));
    this.list = html(
      "ol",
      { class: "mistakes" },
      this.mistakes.map((move) => this.entry(move)),
    );
    this.openHands = html("input", { type: "checkbox", onchange: () => this.pick(this.picked) });

    const beside = (offset) => () => this.pick(moves[moves.indexOf(this.picked) + offset]);
    shortcuts({ arrowleft: beside(-1), arrowright: beside(1) }, signal);
    const onRetry = oncePerClick(() => this.retry());
    const retry = button("Try again from here", onRetry, { class: "button primary" });
    const earlier = button("‹", beside(-1), { "aria-label": "The choice before" });
    const later = button("›", beside(1), { "aria-label": "The choice after" });
    const tools = html("div", { class: "buttons tools" }, earlier, retry, later);

    const none = html("p", { class: "quiet" }, "No mistake stood out from the noise.");
    const unplayed = html("p", { class: "waiting" }, "This seat never had a choice.");
    this.element = room(
      moves.length ? this.table.element : unplayed,
      moves.length > 0 && html("section", { class: "panel" }, this.verdict, tools),
      panel("Chips lost, by deal", totals(result), this.timeline),
      panel("Costliest first", this.mistakes.length ? this.list : none),
      panel("Deals", byDeal(result)),
      panel("This review", this.settings()),
    );
  }

  settings() {
    const { id, scene, labels } = this.state;
    const seats = scene.seats.map(({ name }, seat) => [seat, `${capital(name)} (${labels[seat]})`]);
    const chooseSeat = (event) => (location.hash = link("review", id, event.target.value));
    const chooseEffort = (event) => {
      remember("effort", Number(event.target.value));
      dispatchEvent(new HashChangeEvent("hashchange"));
    };
    return [
      field("Seat", select(seats, this.seat, { onchange: chooseSeat })),
      field("Care", select(EFFORTS, recall("effort", 1), { onchange: chooseEffort })),
      field("Show all hands", this.openHands),
    ];
  }

  entry(rated) {
    const { actions } = this.state;
    const content = [
      html("small", null, `Deal ${rated.deal}, move ${rated.move}`),
      html("span", null, moveTag(rated.best, actions), " not ", moveTag(rated.played, actions)),
      html("b", { class: rated.grade }, signed(-rated.loss, 1)),
    ];
    const onclick = () => this.pick(rated).then(() => scrollTo({ top: 0 }));
    return html("li", null, html("button", { type: "button", onclick }, content));
  }

  async pick(rated) {
    if (!rated) return;
    this.picked = rated;
    const { deal, move, played, best, loss, grade, reason } = rated;
    const { id, actions, labels } = this.state;
    const body = { deal, move, seat: this.openHands.checked ? null : this.seat };
    const { scene } = await request(`${gamePath(id)}/position`, body, this.signal);
    if (rated !== this.picked) return;

    const marks = { [best]: { label: "✓", kind: "best" } };
    if (loss > 0) marks[played] = { label: "✗", kind: "worse" };
    const status = `Move ${move}: ${scene.status}`;
    this.table.show(scene, { actions, labels, near: this.seat, marks, status });
    const cost = loss > 0 && ` lost ${loss.toFixed(1)} chips`;
    const why = GRADES[grade] ?? reason;
    const label = html("b", { class: grade }, capital(grade), ": ");
    const summary = html("p", null, label, moveTag(played, actions), cost);
    fill(this.verdict, summary, html("p", { class: "quiet" }, withCards(capital(why))));
    announce(`Deal ${deal}, move ${move}: ${grade}. ${why}`);

    const mark = (parent, all) =>
      parent.querySelectorAll("button").forEach((each, n) => (each.ariaCurrent = all[n] === rated));
    mark(this.timeline, this.result.moves);
    mark(this.list, this.mistakes);
  }

  async retry() {
    const { deal, move } = this.picked;
    const path = `${gamePath(this.state.id)}/retry`;
    const { id } = await request(path, { deal, move, seat: this.seat }, this.signal);
    location.hash = link("play", id);
  }
}

export async function review(main, signal, id, given) {
  const state = await request(gamePath(id), {}, signal);
  const seat = Number(given ?? state.people[0] ?? 0);
  const result = await rate(main, signal, id, seat);
  const screen = new Review(state, seat, result, signal);
  await screen.pick(screen.mistakes[0] ?? result.moves[0]);
  fill(main, screen.element);
}
