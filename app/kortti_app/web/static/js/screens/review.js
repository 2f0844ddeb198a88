// A seat's choices, rated: the timeline, the totals, and each choice on the table.

import { gamePath, keepAddress, link, request } from "../api.js";
import { moveTag, withCards } from "../cards.js";
import { button, field, fill, html, oncePerClick, panel, select } from "../dom.js";
import { shortcuts } from "../dom.js";
import { recall, remember } from "../memory.js";
import { figures, room } from "../parts.js";
import { Table } from "../table.js";
import { announce } from "../telling.js";
import { timeline } from "../timeline.js";
import { waysOn } from "../ways.js";
import { capital, counted, signed } from "../words.js";

const EFFORTS = [
  [0.1, "Quick"],
  [1, "Normal"],
  [3, "Thorough"],
];
const GRADES = {
  best: "No move was found to be better.",
  close: "Another move may be better, but the difference is too small to be sure of.",
};

function totals(result) {
  const figure = (value, label) => html("div", null, html("b", null, value), label);
  return html(
    "div",
    { class: "totals" },
    figure(signed(result.result, 1), "result"),
    figure(result.total_loss.toFixed(1), "chips lost"),
    figure(result.complete ? signed(result.luck, 1) : "–", "luck"),
    figure(result.loss_per_move.toFixed(2), "lost a move"),
  );
}

function byDeal({ deals, adviser }) {
  const row = ({ deal, name, result, loss, luck }) => [
    deals.some((other) => other.name !== name) ? `${deal} ${name}` : deal,
    signed(result, 1),
    loss.toFixed(1),
    luck === null ? "–" : signed(luck, 1),
  ];
  const key = `A result is your chips less the average player's. Luck is what it would have been with nothing lost. The moves were rated by ${adviser}.`;
  return [figures(["Deal", "Result", "Lost", "Luck"], deals.map(row)), html("small", null, key)];
}

class Review {
  constructor(about, signal) {
    Object.assign(this, { about, signal });
    this.table = new Table();
    this.verdict = html("div", { class: "verdict" });
    this.progress = html("div", { class: "stack" });
    [this.bars, this.list, this.deals] = [1, 2, 3].map(() => html("div", { class: "stack" }));
    this.openHands = html("input", { type: "checkbox", onchange: () => this.pick(this.picked) });
    this.empty = html("p", { class: "waiting" });

    const beside = (offset) => () => {
      const { moves } = this.result;
      return this.picked && this.pick(moves[moves.findIndex(this.isPicked) + offset]);
    };
    shortcuts({ arrowleft: beside(-1), arrowright: beside(1) }, signal);
    const onRetry = oncePerClick(() => this.retry());
    const retry = button("Try again from here", onRetry, { class: "button primary" });
    const earlier = button("‹", beside(-1), { "aria-label": "The choice before" });
    const later = button("›", beside(1), { "aria-label": "The choice after" });
    const tools = html("div", { class: "buttons tools" }, earlier, !about.visible && retry, later);
    this.choice = html("section", { class: "panel" }, this.verdict, tools);
    this.settings = html("div", { class: "stack" });
    this.element = room(
      [this.table.element, this.empty],
      this.progress,
      this.choice,
      panel("Chips lost", this.bars),
      panel("Costliest first", this.list),
      panel("Deals", this.deals),
      panel("This review", this.settings),
    );
    this.element.classList.add("looking");
  }

  isPicked = ({ deal, move }) => deal === this.picked?.deal && move === this.picked.move;

  /** Another seat or effort takes the place of this one, whose work then stops. */
  begin(seat, wanted) {
    this.work?.abort();
    Object.assign(this, { seat, wanted, picked: null, work: new AbortController() });
    this.showSettings();
    this.show({ moves: [], deals: [], complete: false });
    keepAddress(
      link("review", this.about.id, seat, ...(wanted ? [wanted.deal, wanted.move] : [])),
      this.signal,
    );
    return this.rate();
  }

  /** The server rates some more at each request. */
  async rate() {
    const signal = AbortSignal.any([this.signal, this.work.signal]);
    const body = { seat: this.seat, effort: recall("effort", 1) };
    try {
      while (!this.result.complete) {
        const options = { quiet: this.result.moves.length > 0 };
        const result = await request(`${gamePath(this.about.id)}/review`, body, signal, options);
        signal.throwIfAborted();
        this.show(result);
        const { deal, move } = this.wanted ?? {};
        const wanted = result.moves.find((each) => each.deal === deal && each.move === move);
        const costliest =
          !this.wanted || result.complete ? (this.mistakes[0] ?? result.moves[0]) : null;
        const first = wanted ?? costliest;
        if (first && !this.isPicked(first)) await this.showChoice(first);
      }
    } catch (error) {
      if (signal.aborted) return;
      const text = html("p", { class: "objection", role: "alert" }, error.message);
      const goOn = button("Go on", () => this.rate(this.show(this.result)));
      this.progress.firstChild.append(text, goOn);
    }
  }

  show(result) {
    const { moves, unrated, complete } = (this.result = result);
    this.mistakes = moves.filter((move) => move.loss > 0).sort((a, b) => b.loss - a.loss);
    const share = unrated !== undefined && { value: moves.length, max: moves.length + unrated };
    const bar = html("progress", { "aria-label": "Progress of the review", ...share });
    const left = share
      ? `${counted(unrated, "choice")} not rated yet.`
      : "Each choice is played out many times.";
    fill(this.progress, !complete && panel("Reviewing…", bar, html("p", null, left)));
    this.timeline = timeline(moves, (move) => this.pick(move));
    fill(this.bars, moves.length > 0 && totals(result), this.timeline);
    const none = complete ? "No mistake stood out." : "None so far, but not every choice is rated.";
    const entries = html(
      "ol",
      { class: "mistakes" },
      this.mistakes.map((move) => this.entry(move)),
    );
    fill(this.list, this.mistakes.length ? entries : html("p", { class: "quiet" }, none));
    fill(this.deals, result.deals.length > 0 && byDeal(result));
    fill(this.empty, complete && !moves.length ? "This seat never had a choice." : "Reviewing…");
    this.markPicked();
  }

  markPicked() {
    const mark = (parent, all) =>
      parent
        .querySelectorAll("button")
        .forEach((each, n) => (each.ariaCurrent = this.isPicked(all[n])));
    mark(this.timeline, this.result.moves);
    mark(this.list, this.mistakes);
    this.choice.hidden = this.table.element.hidden = !this.picked;
    this.empty.hidden = Boolean(this.picked);
  }

  showSettings() {
    const { names, labels, visible } = this.about;
    const label = (seat) =>
      ["person", names[seat]].includes(labels[seat]) ? "" : ` (${labels[seat]})`;
    const seats = (visible ?? [...names.keys()]).map((n) => [n, capital(names[n]) + label(n)]);
    const chooseSeat = (event) => this.begin(Number(event.target.value));
    const chooseEffort = (event) => {
      remember("effort", Number(event.target.value));
      return this.begin(this.seat, this.picked);
    };
    if (this.settings.firstChild) return;
    fill(
      this.settings,
      seats.length > 1 && field("Player", select(seats, this.seat, { onchange: chooseSeat })),
      field("Care", select(EFFORTS, recall("effort", 1), { onchange: chooseEffort })),
      !visible && field("Show all hands", this.openHands),
      html("div", { class: "buttons tools" }, waysOn(this.about, "review", this.about.is_host)),
    );
  }

  entry(rated) {
    const { actions } = this.about;
    const content = [
      html("small", null, `Deal ${rated.deal}, move ${rated.move}`),
      html("span", null, moveTag(rated.best, actions), " not ", moveTag(rated.played, actions)),
      html("b", { class: rated.grade }, signed(-rated.loss, 1)),
    ];
    const onclick = () => this.pick(rated).then(() => scrollTo({ top: 0 }));
    return html("li", null, html("button", { type: "button", onclick }, content));
  }

  async pick(rated) {
    if (!rated || !(await this.showChoice(rated))) return;
    this.wanted = rated;
    keepAddress(link("review", this.about.id, this.seat, rated.deal, rated.move), this.signal);
  }

  /** A choice counts as picked only once it is on the screen. */
  async showChoice(rated) {
    const { deal, move, played, best, loss, error, grade, reason } = rated;
    const { id, actions, labels } = this.about;
    const [turn, { work }] = [(this.turn = {}), this];
    const body = { deal, move, seat: this.openHands.checked ? null : this.seat };
    const { scene } = await request(`${gamePath(id)}/position`, body, this.signal);
    if (turn !== this.turn || work !== this.work) return false;

    const marks = { [best]: { label: "✓", kind: "best" } };
    if (loss > 0) marks[played] = { label: "✗", kind: "worse" };
    const status = `Move ${move}: ${scene.status}`;
    this.picked = rated;
    this.markPicked();
    this.table.show(scene, { actions, labels, near: this.seat, marks, status });
    const doubt = error >= 0.025 ? `, give or take ${(2 * error).toFixed(1)}` : "";
    const cost = loss > 0 && ` lost ${loss.toFixed(1)} chips${doubt}`;
    const why = GRADES[grade] ?? reason;
    const label = html("b", { class: grade }, capital(grade), ": ");
    const summary = html("p", null, label, moveTag(played, actions), cost);
    fill(this.verdict, summary, html("p", { class: "quiet" }, withCards(capital(why))));
    announce(`Deal ${deal}, move ${move}: ${grade}. ${why}`);
    return true;
  }

  async retry() {
    const { deal, move } = this.picked;
    const body = { deal, move, seat: this.seat, pace: recall("pace", "normal") };
    const { id } = await request(`${gamePath(this.about.id)}/retry`, body, this.signal);
    location.hash = link("play", id);
  }
}

export async function review(main, signal, id, seat, deal, move) {
  const about = await request(`${gamePath(id)}/about`, null, signal);
  if (!about.deals_over || about.visible?.length === 0) {
    const why = about.deals_over
      ? "It stays hidden until the game is over."
      : "Only deals that are over are reviewed.";
    const ways = html("div", { class: "buttons" }, waysOn(about, "review", about.is_host));
    return void fill(
      main,
      html("div", { class: "page" }, panel("There is no review yet", html("p", null, why), ways)),
    );
  }
  const screen = new Review(about, signal);
  const rating = screen.begin(
    Number(seat ?? about.own[0] ?? 0),
    deal && { deal: Number(deal), move: Number(move) },
  );
  fill(main, screen.element);
  return rating;
}
