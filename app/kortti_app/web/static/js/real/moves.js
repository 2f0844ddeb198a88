// Advice, second step: each move as it is made at the real table, with advice on your own.

import { request } from "../api.js";
import { NUM_CARDS, cardLabel, moveTag, withCards } from "../cards.js";
import { askFirst, button, field, fill, html, oncePerClick, panel, redraw } from "../dom.js";
import { Pack } from "../pack.js";
import { WORTH, figures, moveBars, shareAmong } from "../parts.js";
import { Table } from "../table.js";
import { announce } from "../telling.js";
import { capital, signed } from "../words.js";
import { debounced, read, seatName, write } from "./notebook.js";

const MOVES_COMPARED = 3;
const UNSEEN = -1;
const PATIENCE_MILLISECONDS = 45000;

/** What the best few moves lead to, such as the chance of going out first. */
function outcomeTable(options, actions) {
  const best = options.slice(0, MOVES_COMPARED);
  const labels = Object.keys(best[0].outcomes);
  const row = (label) => [withCards(capital(label)), ...best.map((each) => each.outcomes[label])];
  const head = ["", ...best.map(({ move }) => moveTag(move, actions))];
  return labels.length > 0 && figures(head, labels.map(row));
}

export class Moves {
  /** `onLeave` is called when the hand is to be entered. */
  constructor(questions, signal, onLeave) {
    Object.assign(this, { questions, signal, onLeave });
    const tap = debounced((move) => this.enter(this.label(move)));
    this.table = new Table(tap);
    this.pack = new Pack("The card that was played", tap);
    const named = questions.actions.map((_, index) => NUM_CARDS + index);
    const others = questions.has_secrets ? [UNSEEN, ...named] : named;
    const key = (move) =>
      button(move === UNSEEN ? "Unseen" : capital(this.label(move)), () => tap(move));
    this.others = new Map(others.map((move) => [move, key(move)]));
    this.otherKeys = html("div", { class: "keys others" }, [...this.others.values()]);
    this.status = html("p", { class: "due" });
    this.answer = html("div", { class: "stack" });
    this.log = html("ol", { class: "story", "aria-label": "The moves. Pick one to correct it." });

    const about = { type: "text", spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
    const text = html("input", { ...about, placeholder: "7h 2:8h pass" });
    const onsubmit = (event) => {
      event.preventDefault();
      if (text.value.trim()) this.enter(text.value);
      text.value = "";
    };
    const enter = html("button", { class: "button" }, "Enter");
    const typing = html("form", { class: "typing", onsubmit }, field("Or type moves", text), enter);
    const keys = [
      button("Undo", () => this.undo()),
      button("Edit my hand", () => this.leave(() => ({ isDealt: false }))),
      button(
        "Next deal",
        oncePerClick(() => this.nextDeal()),
      ),
    ];
    const keypad = [
      this.log,
      this.pack.element,
      this.otherKeys,
      html("div", { class: "keys" }, keys),
    ];
    const readout = html(
      "div",
      { class: "readout", role: "region", "aria-label": "Advice", tabindex: 0 },
      this.status,
      this.answer,
    );
    const console = html(
      "div",
      { class: "console" },
      readout,
      html("div", { class: "keypad" }, keypad),
    );
    const rest = html("div", { class: "beside" }, this.table.element, panel("Typing", typing));
    this.element = html("div", { class: "real" }, console, rest);
  }

  label(move) {
    if (move === UNSEEN) return "?";
    return move < NUM_CARDS ? cardLabel(move) : this.questions.actions[move - NUM_CARDS];
  }

  edit(change) {
    write(change);
    return this.refresh();
  }

  /** It is written down at once, in place of a move that is picked or cannot be. */
  enter(text) {
    const stuck = this.stuckAt();
    return this.edit(({ moves, at }) => ({
      moves: moves.toSpliced(at ?? stuck ?? moves.length, 1, text),
      at: null,
    }));
  }

  /** The index of the move to which the story on the screen objects, while that is the latest. */
  stuckAt() {
    const isLatest = this.story && this.toldFor === JSON.stringify(this.body());
    return isLatest && this.story.objection ? this.story.told.length : null;
  }

  /** A typed line is first taken apart, so that only one move goes. */
  async undo() {
    await this.settled();
    await this.edit(({ moves, at }) => ({
      moves: at === null ? moves.slice(0, -1) : moves,
      at: null,
    }));
  }

  async settled() {
    for (let seen; seen !== this.telling;) await (seen = this.telling);
  }

  leave(change) {
    this.work?.abort();
    write(change);
    this.onLeave();
  }

  async nextDeal() {
    await this.settled();
    const text = "The hand and the moves of this one are forgotten.";
    if (!this.story?.is_over && !(await askFirst("Go on to the next deal?", text, "Next deal")))
      return;
    const stakes = this.story?.next_stakes ?? null;
    this.leave(({ number, dealer, setting }) => {
      const next = { number: number + 1, dealer: (dealer + 1) % setting.players, stakes };
      return { ...next, hand: [], moves: [], at: null, isDealt: false };
    });
  }

  body() {
    const { setting, hand, moves, dealer, stakes, number, at } = read();
    const { order } = this.questions;
    return {
      ...setting,
      hand,
      moves,
      dealer,
      stakes: stakes ?? {},
      deal: order[number % order.length],
      before: at,
    };
  }

  /** An answer that never comes is an error too. */
  async ask(path, work) {
    const patience = new AbortController();
    const timer = setTimeout(
      () => patience.abort(new Error("No answer came.")),
      PATIENCE_MILLISECONDS,
    );
    const signal = AbortSignal.any([this.signal, work.signal, patience.signal]);
    const answer = await request(path, this.body(), signal).finally(() => clearTimeout(timer));
    work.signal.throwIfAborted();
    return answer;
  }

  /** Tell the server all that is written down. It gives up what it was doing for an earlier story. */
  refresh() {
    this.work?.abort();
    const work = (this.work = new AbortController());
    const failed = (error) => {
      if (work.signal.aborted || this.signal.aborted) return;
      const again = button("Try again", () => this.refresh());
      fill(this.answer, html("p", { class: "objection", role: "alert" }, error.message), again);
    };
    const tell = async () => {
      const sent = JSON.stringify(this.body());
      const story = await this.ask("story", work);
      if (sent !== JSON.stringify(this.body())) return void this.refresh();
      write(() => ({ moves: story.moves }));
      [this.story, this.toldFor] = [story, JSON.stringify(this.body())];
      return this.draw() && void this.advise(work).catch(failed);
    };
    this.element.ariaBusy = true;
    fill(this.answer);
    this.telling = tell()
      .catch(failed)
      .finally(() => (this.element.ariaBusy = work !== this.work));
    return this.telling;
  }

  /** It returns whether there is a move of the player's own to rate. */
  draw() {
    const { scene, told, moves, objection, awaited } = this.story;
    const { hand, at } = read();
    const next = new Map(this.story.next_moves);
    const possible = [...next.values()].flat();
    const own = scene.seats[0].cards ?? [];
    const gone = [...hand, ...told.map(([, move]) => move)];
    const isPresent = (card) =>
      !gone.includes(card) || possible.includes(card) || own.includes(card);
    this.keys = { present: this.questions.pack.filter(isPresent), possible, own };
    this.pack.show(this.keys);
    for (const [move, key] of this.others) key.ariaDisabled = !possible.includes(move);
    this.table.show(scene, { actions: this.questions.actions, status: "" });
    this.drawLog();

    const isOpen = objection || at !== null;
    const mine = next.size === 1 && next.has(0) && !awaited;
    this.say(isOpen ? `Correct move ${told.length + 1}` : mine ? "Your turn" : scene.status);
    fill(this.answer, isOpen && this.correction(told.length, moves.length));
    this.drawOtherKeys();
    return !isOpen && next.has(0) && !awaited;
  }

  say(text) {
    fill(this.status, withCards(capital(text)));
    announce(text);
  }

  drawLog() {
    const { told, moves, objection } = this.story;
    const isOpen = objection || read().at !== null;
    const entry = (text, index) => {
      const [seat, move] = told[index] ?? [];
      const words =
        seat === undefined
          ? text
          : `${seatName(seat)} ${this.label(move)}${text.endsWith("!") ? "!" : ""}`;
      const about = {
        class: seat === undefined && "doubtful",
        "aria-current": isOpen && index === told.length && "true",
      };
      const pick = () => this.edit(({ at }) => ({ at: at === index ? null : index }));
      return html(
        "li",
        null,
        button([html("small", null, `${index + 1}.`), withCards(words)], pick, about),
      );
    };
    const none = html("li", { class: "quiet" }, "Tap each card as it is played, yours too.");
    redraw(this.log, [told, moves, isOpen], () => (moves.length ? moves.map(entry) : none));
    const current = this.log.querySelector("[aria-current]");
    this.log.scrollLeft = current
      ? current.offsetLeft - this.log.clientWidth / 2
      : this.log.scrollWidth;
  }

  replace(index, ...texts) {
    return this.edit(({ moves }) => ({ moves: moves.toSpliced(index, 1, ...texts), at: null }));
  }

  /** Where it must be asked who played a card, the seats take the place of these keys. */
  drawOtherKeys() {
    const { movers, moves, told } = this.story;
    const by = (seat) => () => this.replace(told.length, `${seat}:${moves[told.length]}`);
    const seats = movers.map((seat) =>
      button(seatName(seat), by(seat), { class: "button primary" }),
    );
    const facts = movers.length > 0 && [movers, moves, told];
    redraw(this.otherKeys, facts, () => (facts ? seats : [...this.others.values()]));
  }

  correction(index, count) {
    const { objection, movers } = this.story;
    if (movers.length) {
      this.say(objection);
      return html("p", { class: "quiet" }, "Tap the seat below. Seat 1 is on your left.");
    }
    const insert = () =>
      this.edit(({ moves }) => ({ moves: moves.toSpliced(index, 0, "…"), at: index }));
    const cut = () => this.edit(({ moves }) => ({ moves: moves.slice(0, index), at: null }));
    const ways = [
      button("Remove it", () => this.replace(index)),
      button("Insert before", insert),
      index < count - 1 && button("Cut here", cut),
    ];
    const plea = capital(objection || "Tap the right move. The later ones stay.");
    announce(plea);
    return [
      html("p", { class: objection && "objection" }, withCards(plea)),
      html("div", { class: "keys" }, ways),
    ];
  }

  async advise(work) {
    fill(this.answer, html("p", { class: "quiet" }, "Thinking…"));
    const { options } = await this.ask("advice", work);
    const { actions } = this.questions;
    const share = shareAmong(options.map(({ chips }) => chips));
    const row = ({ move, chips }) => ({ move, share: share(chips), text: signed(chips, 1) });
    const best = options.filter(({ close }, place) => close || !place).map(({ move }) => move);
    const mark = ({ move, chips }) => [
      move,
      { label: signed(chips, 1), kind: best.includes(move) && "best" },
    ];
    this.table.show(this.story.scene, {
      actions,
      status: "",
      marks: Object.fromEntries(options.map(mark)),
    });
    this.pack.show({ ...this.keys, best });
    const move = `${options[0].move < NUM_CARDS ? "play " : ""}${this.label(options[0].move)}`;
    this.say(
      this.story.next_moves.length > 1 ? `If it is your turn, ${move}` : `Your turn: ${move}`,
    );
    fill(
      this.answer,
      moveBars(options.map(row), actions),
      html("small", null, WORTH),
      outcomeTable(options, actions),
    );
  }
}
