// Advice, first step: the hand as it was dealt, the dealer, and the chips on the table.

import { request } from "../api.js";
import { cardTag, withCards } from "../cards.js";
import { button, field, fill, html, redraw, select } from "../dom.js";
import { Pack } from "../pack.js";
import { showAlert } from "../telling.js";
import { debounced, read, seatChoice, write } from "./notebook.js";

export class Entry {
  constructor(questions, signal, onDone) {
    Object.assign(this, { questions, signal });
    this.pack = new Pack(
      "Your hand",
      debounced((card) => this.toggle(card)),
    );
    this.chosen = html("p", { class: "chosen", role: "status" });
    this.fields = html("div", { class: "fields" });
    this.done = button("", onDone, { class: "button primary" });

    const about = { type: "text", spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
    const oninput = ({ target }) => write(() => ({ typedHand: target.value }));
    this.text = html("input", {
      ...about,
      placeholder: "AKQ.J32.T98.7654",
      value: read().typedHand,
      oninput,
    });
    const onsubmit = (event) => this.type(event.preventDefault());
    const enter = html("button", { class: "button" }, "Enter");
    const typing = html(
      "form",
      { class: "typing", onsubmit },
      field("Or type your hand", this.text),
      enter,
    );
    const clear = button("Clear", () => this.edit(() => ({ hand: [] })));
    const title = html("h1", null, `${questions.title}: your hand as dealt`);
    this.element = html(
      "div",
      { class: "console alone" },
      html("div", { class: "readout" }, title, this.chosen, typing, this.fields),
      html(
        "div",
        { class: "keypad" },
        this.pack.element,
        html("div", { class: "keys" }, clear, this.done),
      ),
    );
  }

  edit(change) {
    write(change);
    this.refresh();
  }

  toggle(card) {
    if (!this.questions.pack.includes(card)) return;
    const without = (hand) => hand.filter((each) => each !== card);
    this.edit(({ hand }) => ({
      hand: hand.includes(card) ? without(hand) : [...hand, card].sort((a, b) => a - b),
    }));
  }

  async type() {
    const hand = await request("hand", { text: this.text.value }, this.signal);
    if (!hand.every((card) => this.questions.pack.includes(card))) {
      return showAlert("One of those cards is not in the pack for so many players.");
    }
    this.text.value = "";
    this.text.blur();
    return hand.length && this.edit(() => ({ hand, typedHand: "" }));
  }

  refresh() {
    const { pack: present, deals, order } = this.questions;
    const { hand, moves, number, setting } = read();
    const deal = deals.find((each) => each.deal === order[number % order.length]);
    this.pack.show({ present, chosen: hand });
    fill(
      this.chosen,
      html("b", null, `${hand.length} of ${deal.hand_size} cards`),
      hand.map(cardTag),
    );
    fill(this.done, moves.length ? "Back to the moves" : "Start the deal");
    this.done.disabled = hand.length !== deal.hand_size;
    const { dealer, stakes } = read();
    const isEditing = this.fields.contains(document.activeElement);
    const facts = isEditing && this.shownDeal === deal ? this.facts : [deal.deal, dealer, stakes];
    [this.facts, this.shownDeal] = [facts, deal];
    redraw(this.fields, facts, () =>
      this.questionsFor(deal, setting.players, dealer, stakes ?? deal.stakes),
    );
  }

  questionsFor(deal, players, dealer, stakes) {
    const { deals, order, stake_labels: labels } = this.questions;
    const changes = (change) => ({
      onchange: ({ target }) => this.edit((real) => change(Number(target.value), real)),
    });
    const kinds = deals.map((each) => [each.deal, `${each.deal}: ${each.name}`]);
    const seats = Array.from({ length: players }, (_, seat) => [seat, seatChoice(seat, players)]);
    const amount = ([name, value]) => {
      const change = changes((chips, real) => ({
        stakes: { ...(real.stakes ?? stakes), [name]: chips },
      }));
      const input = html("input", {
        type: "number",
        inputmode: "numeric",
        min: 0,
        value,
        ...change,
      });
      return field(withCards(labels[name]), input);
    };
    return [
      deals.length > 1 &&
        field(
          "Deal",
          select(
            kinds,
            deal.deal,
            changes((kind) => ({ number: order.indexOf(kind), stakes: null })),
          ),
        ),
      field(
        "Dealer",
        select(
          seats,
          dealer,
          changes((seat) => ({ dealer: seat })),
        ),
      ),
      Object.entries(stakes).map(amount),
    ];
  }
}
