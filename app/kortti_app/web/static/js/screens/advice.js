// A hand at a real table: first its cards, then each move as it is made, with advice on your own.

import { announce, link, request, showAlert } from "../api.js";
import { NUM_CARDS, cardLabel, cardTag, moveTag, withCards } from "../cards.js";
import { button, dialog, field, fill, html, panel, select, update } from "../dom.js";
import { recall, remember } from "../memory.js";
import { Pack } from "../pack.js";
import { figures, moveBars, moveLog, room, shareAmong } from "../parts.js";
import { Table } from "../table.js";
import { capital, signed } from "../words.js";

const MOVES_COMPARED = 3;

const seatName = (seat) => (seat ? `Player ${seat}` : "You");

/** The first step. `real` is what is remembered of the hand, and `onDone` is called with it set. */
function entry(real, questions, onDone) {
  const { pack: present, deals, title, stake_labels: stakeLabels } = questions;
  const { players } = real.setting;
  const chosen = [...(real.hand ?? [])];
  const count = html("p", { class: "chosen", role: "status" });
  const done = html("button", { class: "button primary large" }, "Start the deal");
  const pack = new Pack("Your hand", (card) => {
    if (chosen.includes(card)) chosen.splice(chosen.indexOf(card), 1);
    else if (present.includes(card)) chosen.push(card);
    refresh();
  });
  const refresh = () => {
    const size = deals[kind.selectedIndex].hand_size;
    chosen.sort((a, b) => a - b);
    pack.show({ present, chosen });
    fill(count, html("b", null, `${chosen.length} of ${size} cards`), chosen.map(cardTag));
    done.disabled = chosen.length !== size;
  };

  const seats = Array.from({ length: players }, (_, seat) => [seat, seatName(seat)]);
  seats[1][1] += ", on your left";
  if (players > 2) seats.at(-1)[1] += ", on your right";
  const dealer = select(seats, real.dealer ?? players - 1);
  const kind = select(
    deals.map(({ deal, name }) => [deal, `${deal}: ${name}`]),
    real.deal,
  );
  const fields = html("div", { class: "fields" });
  let stakes;
  const showFields = (given) => {
    const usual = Object.entries(given ?? deals[kind.selectedIndex].stakes);
    stakes = usual.map(([name, value]) => [name, html("input", { type: "number", min: 0, value })]);
    const amounts = stakes.map(([name, input]) => field(withCards(stakeLabels[name]), input));
    fill(fields, deals.length > 1 && field("Deal", kind), field("Dealer", dealer), amounts);
  };
  kind.onchange = () => {
    showFields();
    refresh();
    kind.focus();
  };

  const onsubmit = (event) => {
    event.preventDefault();
    const amounts = Object.fromEntries(stakes.map(([name, input]) => [name, Number(input.value)]));
    const deal = Number(kind.value);
    return onDone({ hand: chosen, deal, dealer: Number(dealer.value), stakes: amounts });
  };
  showFields(real.stakes);
  refresh();
  const form = html("form", { class: "panel setup" }, pack.element, count, fields, done);
  form.onsubmit = onsubmit;
  return html("div", { class: "page" }, html("h1", null, `${title}: tap your cards`), form);
}

/** What the best few moves lead to, such as the chance of going out first. */
function outcomeTable(options, actions) {
  const best = options.slice(0, MOVES_COMPARED);
  const labels = Object.keys(best[0].outcomes);
  const row = (label) => [withCards(capital(label)), ...best.map((each) => each.outcomes[label])];
  const head = ["", ...best.map(({ move }) => moveTag(move, actions))];
  return labels.length > 0 && figures(head, labels.map(row));
}

class RealTable {
  constructor(real, questions, signal, onEdit) {
    Object.assign(this, { real, questions, signal, work: Promise.resolve() });
    this.table = new Table((move) => this.tap(move));
    this.pack = new Pack("The card that was played", (card) => this.tap(card));
    this.others = html("div", { class: "buttons" });
    this.advice = html("div", { class: "stack" });
    this.log = html("div");

    const text = html("input", { type: "text", placeholder: "7h 2:8h pass", spellcheck: "false" });
    const onsubmit = async (event) => {
      event.preventDefault();
      if (text.value.trim() && (await this.change((moves) => [...moves, text.value])))
        text.value = "";
    };
    const tools = [
      button("Undo", () => this.change((moves) => moves.slice(0, -1))),
      button("Edit my hand", () => onEdit(this.real)),
      button("Next deal", () => onEdit({ setting: real.setting })),
    ];
    const typing = html("form", { onsubmit }, field("Or type moves, and press Enter", text));
    this.mine = panel("Advice", this.advice);
    this.theirs = panel("Tap what the others play", this.others, this.pack.element);
    this.element = room(
      this.table.element,
      this.theirs,
      this.mine,
      html("div", { class: "buttons tools" }, tools),
      panel("This deal", this.log, typing),
    );
    this.element.classList.add("real");
  }

  ask(path, moves) {
    const { setting, hand, deal, dealer, stakes } = this.real;
    const story = { hand: hand.map(cardLabel), deal, dealer, stakes, moves };
    return request(path, { ...setting, ...story }, this.signal);
  }

  label(move) {
    if (move < 0) return "?";
    return move < NUM_CARDS ? cardLabel(move) : this.questions.actions[move - NUM_CARDS];
  }

  tap(move) {
    return this.change(async (moves) => {
      const { next_moves: next } = this.story;
      const seats = next.filter(([, open]) => open.includes(move)).map(([seat]) => seat);
      const seat = seats.length > 1 ? await this.whoPlayed(move, seats) : seats[0];
      if (seat === null) return moves;
      return [...moves, seat === undefined ? this.label(move) : `${seat}:${this.label(move)}`];
    });
  }

  async whoPlayed(move, seats) {
    let answer = null;
    const choice = (seat) =>
      button(seatName(seat), (event) => {
        answer = seat;
        event.target.closest("dialog").close();
      });
    const card = html("p", null, moveTag(move, this.questions.actions));
    const choices = html("div", { class: "buttons" }, seats.map(choice));
    await dialog("Who played it?", [card, choices], "Cancel");
    return answer;
  }

  /** Tell the story that `edit` makes of the moves so far. It resolves to whether that can be. */
  change(edit) {
    const attempt = async () => {
      try {
        await this.tell(await edit(this.real.moves));
        return true;
      } catch (error) {
        if (this.signal.aborted) return false;
        showAlert(error.message);
        return false;
      }
    };
    return (this.work = this.work.then(attempt));
  }

  async tell(moves) {
    const story = (this.story = await this.ask("story", moves));
    remember("real hand", Object.assign(this.real, { moves }));
    const next = new Map(story.next_moves);
    const theirs = [...new Set([...next].flatMap(([seat, open]) => (seat || story.awaited ? open : [])))];
    const gone = [...this.real.hand, ...story.moves.map(([, move]) => move)];
    const isPresent = (card) => !gone.includes(card) || theirs.includes(card);
    const present = this.questions.pack.filter(isPresent);
    this.pack.show({ present, possible: theirs });
    const others = theirs.filter((move) => move < 0 || move >= NUM_CARDS);
    fill(
      this.others,
      others.map((m) => button(capital(this.label(m)), () => this.tap(m))),
    );

    const line = ([seat, move]) => ({ text: `${seatName(seat)}: ${this.label(move)}`, events: [] });
    update(this.log, moveLog(story.moves.map(line)));
    this.draw();
    announce(story.scene.status);
    showAlert("");
    this.mine.hidden = !next.has(0) || story.awaited;
    this.theirs.hidden = theirs.length === 0;
    fill(this.advice, html("p", { class: "quiet" }, "Thinking…"));
    if (this.mine.hidden) return;
    // One request at a time, or quick taps would take up all of the server's thinking.
    const advise = () => story === this.story && this.advise(story, moves, next.size > 1);
    this.advising = Promise.allSettled([this.advising]).then(advise);
  }

  draw(marks) {
    const { scene } = this.story;
    this.table.show(scene, {
      actions: this.questions.actions,
      marks,
      status: capital(scene.status),
    });
  }

  async advise(story, moves, isUnsure) {
    const { options, adviser } = await this.ask("advice", moves);
    if (story !== this.story) return;
    const share = shareAmong(options.map(({ chips }) => chips));
    const row = ({ move, chips }) => ({ move, share: share(chips), text: signed(chips, 1) });
    const mark = ({ move, chips, close }, place) => {
      return [move, { label: signed(chips, 1), kind: (close || !place) && "best" }];
    };
    this.draw(Object.fromEntries(options.map(mark)));
    const verb = isUnsure ? "If it is your turn, play" : "Play";
    const advice = `${verb} ${this.label(options[0].move)}.`;
    const note = `Chips above the table's mean to the end of the deal, as ${adviser} rates them.`;
    const { actions } = this.questions;
    const bars = moveBars(options.map(row), actions);
    fill(this.advice, bars, html("small", null, note), outcomeTable(options, actions));
    this.table.say(advice);
    announce(advice);
  }
}

export async function advice(main, signal) {
  const known = recall("real hand");
  if (!known) return location.replace(link("new", "advice"));
  const { real_hand: questions } = await request("setting", known.setting, signal);

  const follow = async (real) => {
    const table = new RealTable(real, questions, signal, edit);
    await table.tell(real.moves);
    fill(main, table.element);
    scrollTo({ top: 0 });
  };
  // The moves so far are kept if the corrected hand allows them.
  const correct = (real) => follow(real).catch(() => follow({ ...real, moves: [] }));
  const edit = (real) =>
    fill(
      main,
      entry(real, questions, (given) => correct({ moves: [], ...real, ...given })),
    );
  return known.hand ? follow(known) : edit(known);
}
