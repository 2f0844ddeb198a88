// Playing. The server runs the game, and this draws each state that it pushes.

import { ILLEGAL, OUT_OF_DATE, follow, gamePath, link, request } from "../api.js";
import { NUM_CARDS, cardName } from "../cards.js";
import { Company, isFriend, isPerson, seatLabel } from "../company.js";
import { handOver } from "../cover.js";
import { askFirst, button, dialog, field, fill, html, oncePerClick, panel } from "../dom.js";
import { redraw, shortcuts, update, way } from "../dom.js";
import { WORTH, eveningTotals, moveBars, moveLog, outcome, paceField, room } from "../parts.js";
import { rulesText, scoreSheet, shareAmong } from "../parts.js";
import { Table } from "../table.js";
import { announce, forgetWhatWasSaid, showAlert } from "../telling.js";
import { waysOn } from "../ways.js";
import { capital, signed } from "../words.js";

const REOPENS = "That goes back into a deal that is over, whose cards have been seen.";

const namesOf = ({ scene }, seats) => seats.map((seat) => scene.seats[seat].name).join(" and ");
const seatsWhere = (list, holds) => [...list.keys()].filter((seat) => holds(list[seat]));

function verdict(state) {
  const { totals } = state.scores.at(-1);
  const most = Math.max(...totals);
  const winners = seatsWhere(totals, (total) => total === most);
  if (winners.length === totals.length) return "The game is over, and it is a draw.";
  return `${capital(namesOf(state, winners))} won, with ${signed(most)}.`;
}

function yourTurn({ scene, viewer, actions }) {
  const [only, ...more] = scene.seats[viewer].legal;
  if (more.length || only < NUM_CARDS) return `Your turn ${scene.task}.`;
  const move = actions[only - NUM_CARDS];
  return move === "pass" ? "You cannot play, so you must pass." : `Your only move: ${move}.`;
}

/** What has just happened, and what is due. */
function statusOf(state) {
  const { played, asked, viewer, company, own } = state;
  const latest = played.at(-1);
  const happened = latest ? outcome(latest) || (asked === null && `${capital(latest.text)}.`) : "";
  const readers = seatsWhere(company, (seat) => seat.is_reading);
  const awaited = asked === null ? readers : [asked];
  let due = "";
  if (state.finished) due = verdict(state);
  else if (asked !== null && asked === viewer) due = yourTurn(state);
  else if (awaited.length && !state.between && !own.includes(asked)) {
    const isAway = asked !== null && !company[asked].devices;
    due = `Waiting for ${namesOf(state, awaited)}${isAway ? ", who is not here" : ""}.`;
  }
  return state.trouble || [happened, due].filter(Boolean).join(" ");
}

class Game {
  constructor(id, signal) {
    Object.assign(this, { id, signal, sending: 0, awaited: 0, near: 0 });
    this.table = new Table((move) => this.choose(move));
    const games = () => request("catalogue", null, signal);
    this.company = new Company((verb, body) => this.ask(verb, body), games);
    this.cover = html("div", { class: "cover" });
    this.prompt = html("div", { class: "prompt" });
    this.question = html("div", { class: "question", role: "alert" });
    this.table.element.append(this.cover, this.question, this.prompt);
    [this.hintPanel, this.log] = [html("div"), html("div")];
    this.about = html("div", { class: "stack" });
    const panels = [panel("This deal", this.log), panel("This game", this.about)];
    this.element = room(
      this.table.element,
      this.tools(),
      this.hintPanel,
      this.company.element,
      panels,
    );
  }

  tools() {
    const sheet = ({ scores, scene, earlier }) => scoreSheet(scores, scene.seats, earlier);
    const commands = {
      Hint: ["h", () => this.hint()],
      Undo: ["u", () => this.takeBack("undo")],
      Redo: ["y", () => this.takeBack("redo")],
      Scores: ["s", () => dialog("Score sheet", sheet(this.state))],
      Rules: ["r", () => dialog("Rules", rulesText(this.state.rules))],
    };
    this.buttons = {};
    for (const [label, [key, command]] of Object.entries(commands)) {
      this.buttons[label] = button(label, oncePerClick(command), { "aria-keyshortcuts": key });
      shortcuts({ [key]: () => this.state && command() }, this.signal);
    }
    return html("div", { class: "buttons tools" }, Object.values(this.buttons));
  }

  get isAsked() {
    return this.state.asked !== null && this.state.asked === this.state.viewer;
  }

  /** From a change until the state that it led to. What is pressed meanwhile is ignored. */
  get isBusy() {
    return this.sending > 0 || this.state.number < this.awaited;
  }

  ask(verb, body, options) {
    return request(`${gamePath(this.id)}/${verb}`, body, this.signal, options);
  }

  /** A change names the version that it builds on, so sending it again does no harm. */
  async change(verb, body) {
    if (this.isBusy) return;
    this.sending += 1;
    this.element.ariaBusy = true;
    try {
      this.awaited = (await this.ask(verb, body, { resend: true })).number;
    } catch (error) {
      if (error.status === ILLEGAL) this.object(error.message);
      else if (error.status !== OUT_OF_DATE) throw error;
    } finally {
      this.sending -= 1;
      this.element.ariaBusy = this.isBusy;
    }
  }

  /** The reason stays until the game moves on, whoever comes or goes meanwhile. */
  object(reason) {
    this.objection = { reason, version: this.state.version };
    this.table.say(reason, true);
    announce(reason);
  }

  choose(move) {
    if (!this.isAsked) return this.object("It is not your turn.");
    return this.change("move", { move, version: this.state.version });
  }

  async takeBack(verb) {
    const { version, reopens, proposal, [`can_${verb}`]: isPossible } = this.state;
    if (this.isBusy || proposal || !isPossible) return;
    const sure = verb === "undo" && reopens;
    if (sure && !(await askFirst("Reopen the deal?", REOPENS, "Reopen it"))) return;
    await this.change("undo", { verb, sure, version });
  }

  async hint() {
    const { version, customs } = this.state;
    if (this.isBusy || !this.isAsked || !customs.hints || this.hinted?.version === version) return;
    const asked = (this.hinted = { version });
    this.objection = null;
    this.table.say("Thinking…");
    try {
      Object.assign(asked, await this.ask("hint", { version }));
    } catch (error) {
      if (this.hinted === asked) this.hinted = null;
      if (error.status !== OUT_OF_DATE) showAlert(error.message);
    }
    if (this.state.version === version) this.draw();
  }

  receive(state, isFirst) {
    const before = this.state;
    this.state = state;
    if (isFirst) this.awaited = 0;
    if (before && before.viewer !== state.viewer) {
      forgetWhatWasSaid();
      this.objection = null; // It names cards of the last player's hand.
    }
    if (this.hinted?.version !== state.version || !this.isAsked) this.hinted = null;
    const isSameDeal = before?.record === state.record && before.deal === state.deal;
    const news = isSameDeal ? state.played.slice(before.played.length) : [];
    for (const move of news) announce(`${move.text}. ${outcome(move)}`);
    if (isSameDeal && state.played.length < before.played.length) announce("It was taken back.");
    if (this.isAsked && (before?.version !== state.version || before.viewer !== state.viewer)) {
      announce(yourTurn(state));
    }
    const { complete, taker } = before?.scene.cards ?? {};
    if (complete && news.length && state.customs.pace !== "instant") this.table.gather(taker);
    this.draw(news.at(-1));
  }

  draw(last) {
    const { state } = this;
    const { scene, actions, asked, viewer, own, company, between, finished } = state;
    const hasFriends = company.some(isFriend);
    const isHandOver = viewer === null && own.includes(asked);
    const handless = viewer === null || between || finished;
    this.near =
      viewer ?? (isHandOver ? asked : own.includes(this.near) ? this.near : (own[0] ?? 0));

    const labels = company.map((seat) => seatLabel(seat, hasFriends));
    const { marks, status = statusOf(state) } = this.drawHint();
    if (!isHandOver) this.cover.drawnFor = fill(this.cover);
    this.drawPrompt();
    this.table.show(scene, { actions, near: this.near, labels, marks, last, status, handless });
    if (this.objection?.version === state.version) this.table.say(this.objection.reason, true);
    if (isHandOver && this.cover.drawnFor !== state.version) {
      const sit = () => this.change("show", { version: state.version });
      handOver(this.cover, capital(scene.seats[asked].name), sit);
      this.cover.drawnFor = state.version;
    }
    this.drawQuestion();
    this.buttons.Hint.hidden = !state.customs.hints;
    this.buttons.Hint.ariaDisabled = !this.isAsked;
    this.buttons.Undo.ariaDisabled = !state.can_undo;
    this.buttons.Redo.ariaDisabled = !state.can_redo;
    update(this.log, moveLog(state.played));
    this.company.show(state);
    this.drawAbout();
    this.element.ariaBusy = this.isBusy;
  }

  drawHint() {
    const { adviser, ratings, unit } = this.hinted ?? {};
    const { actions } = this.state;
    fill(this.hintPanel);
    if (!ratings) return {};
    const [best, top] = ratings[0];
    const equals = ratings.filter(([, rating]) => rating === top);
    const marks = Object.fromEntries(equals.map(([move]) => [move, { label: "✓", kind: "best" }]));
    const move = best < NUM_CARDS ? `play the ${cardName(best)}` : actions[best - NUM_CARDS];
    const status = `Hint: ${move}.`;
    if (!this.hinted.isTold) announce(status);
    this.hinted.isTold = true;
    if (unit === "chips") {
      const share = shareAmong(ratings.map(([, chips]) => chips));
      const rows = ratings.map(([move, n]) => ({ move, share: share(n), text: signed(n, 1) }));
      const note = html("small", { title: adviser }, WORTH);
      fill(this.hintPanel, panel("Hint", moveBars(rows, actions), note));
    }
    return { marks, status };
  }

  /** In place of the hand, when a deal or the game is over. */
  drawPrompt() {
    const { scene, scores, earlier, between, finished, version, record, own } = this.state;
    const isHost = this.state.is_host;
    const primary = (label, action) =>
      button(label, oncePerClick(action), { class: "button primary" });
    redraw(
      this.prompt,
      [between, finished && version, scene.seats.map((seat) => seat.name)],
      () => {
        if (!between && !finished) return null;
        const totals = eveningTotals({ scores, earlier });
        const chips = scene.seats.map(({ name }, seat) => {
          const figure = signed(finished ? totals[seat] : scores.at(-1).chips[seat]);
          return html("span", null, `${capital(name)}: `, html("b", null, figure));
        });
        const total = earlier.length ? `After ${earlier.length + 1} games` : "In all";
        const title = html("span", { class: "quiet" }, finished ? total : `Deal ${scores.length}`);
        const ways = [
          between && primary("Next deal", () => this.change("next", {})),
          finished && isHost && primary("Play again", () => this.change("again", { version })),
          finished && way(own.length ? "Review my play" : "Review", link("review", record)),
          finished && !isHost && html("small", null, "The host can start the next game."),
        ];
        return [html("p", null, title, chips), html("div", { class: "buttons" }, ways)];
      },
    );
    if (between && document.activeElement === this.table.hand.element) {
      this.prompt.querySelector("button").focus({ preventScroll: true });
    }
  }

  /** An undo that needs consent, or a seat that an agent has taken over. */
  drawQuestion() {
    const { proposal, own, version, company, viewer } = this.state;
    const isReplaced = viewer !== null && isFriend(company[viewer]) && company[viewer].agent;
    const answer = (label, agrees) =>
      button(
        label,
        oncePerClick(() => this.change("answer", { agrees, version })),
      );
    redraw(this.question, [proposal, proposal && version, isReplaced], () => {
      if (!proposal) {
        const back = button("Take my seat back", () => this.company.giveBack(viewer));
        return isReplaced && [html("p", null, `${capital(isReplaced)} is playing for you.`), back];
      }
      const { verb, by, awaited, reopens } = proposal;
      if (!awaited.some((seat) => own.includes(seat))) {
        const text = `Waiting for ${namesOf(this.state, awaited)} to agree to the ${verb}.`;
        return [html("p", null, text), answer("Cancel", false)];
      }
      const wish = verb === "undo" ? "take back their last move" : "make again what was taken back";
      const text = `${capital(namesOf(this.state, by))} would like to ${wish}. ${reopens ? REOPENS : ""}`;
      return [html("p", null, text), answer("Allow", true), answer("Refuse", false)];
    });
  }

  drawAbout() {
    const { record, customs, company, scores, finished, is_host: isHost } = this.state;
    const people = seatsWhere(company, isPerson);
    const hasFriends = company.some(isFriend);
    const game = {
      id: record,
      people,
      finished,
      deals_over: scores.length,
      has_friends: hasFriends,
    };
    const standIns = company.filter((seat) => !isPerson(seat) && seat.agent !== seat.player);
    const toggle = (label, name) => {
      const onchange = ({ target }) => this.ask("customs", { [name]: target.checked });
      return field(label, html("input", { type: "checkbox", checked: customs[name], onchange }));
    };
    redraw(this.about, [game, isHost || customs], () => [
      standIns.map((seat) => html("p", null, `${seat.agent} stands in for ${seat.player}.`)),
      html("div", { class: "buttons tools" }, waysOn(game, "play", isHost)),
      isHost && paceField(customs.pace, (pace) => this.ask("customs", { pace })),
      isHost && hasFriends && toggle("Allow hints", "hints"),
      isHost && people.length === 1 && toggle("Play my only move for me", "plays_forced"),
      html("small", null, "It is saved after every move."),
    ]);
  }
}

export async function play(main, signal, id) {
  const game = new Game(id, signal);
  await follow(id, signal, (state, isFirst) => {
    if (!state.company.some(isPerson)) return location.replace(link("watch", id));
    // A hand that another tab shows is not for whoever opens this one. The stream will hide it.
    if (!game.state && state.own.length > 1 && state.viewer !== null) return null;
    if (!game.element.isConnected) fill(main, game.element);
    return game.receive(state, isFirst);
  });
}
