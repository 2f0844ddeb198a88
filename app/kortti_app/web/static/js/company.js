// The people at a table: who is there, their names, and the host's links for them.

import { gamePath } from "./api.js";
import { askFirst, button, dialog, field, fill, html, oncePerClick, redraw } from "./dom.js";
import { select } from "./dom.js";
import { recall, remember } from "./memory.js";
import { playerChoices } from "./screens/new.js";
import { capital } from "./words.js";

const LONGEST_NAME = 24;
const ON_THIS_MACHINE = /^[a-z]+:\/\/(127\.|localhost|\[::1\])/;

export const isFriend = (seat) => seat.player === "friend";
export const isPerson = (seat) => isFriend(seat) || seat.player === "human";

/** A few words under a seat's name. */
export function seatLabel(seat, hasFriends) {
  if (!isPerson(seat)) return seat.agent;
  if (seat.agent) return `${seat.agent} plays`;
  if (!hasFriends || seat.devices) return "";
  return seat.name || !isFriend(seat) ? "away" : "invited";
}

/** `ask(verb, body)` sends a request about the table, and `games()` gives the catalogue. */
export class Company {
  constructor(ask, games) {
    Object.assign(this, { ask, games });
    this.element = html("div");
  }

  show(state) {
    const { company, own, asked, scene, is_host: isHost } = (this.state = state);
    const hasFriends = company.some(isFriend);
    const small = (label, action) => button(label, oncePerClick(action), { class: "button small" });
    const row = (seat, number) => {
      const isOwn = own.includes(number);
      const remarks = [
        seatLabel(seat, true) || "here",
        isFriend(seat) && seat.devices > 1 && `on ${seat.devices} devices`,
        (number === asked || seat.is_reading) && "awaited",
      ];
      const name = isOwn && seat.name ? seat.name : capital(scene.seats[number].name);
      const mayHelp = isHost && isFriend(seat) && !seat.devices && !seat.agent;
      const mayReturn = isFriend(seat) && seat.agent && (isHost || isOwn);
      return html(
        "li",
        { class: isPerson(seat) && (seat.devices ? "here" : "away") },
        html(
          "div",
          null,
          html("b", null, name),
          html("small", null, remarks.filter(Boolean).join(", ")),
        ),
        isOwn && small("Name", () => this.askName(number)),
        mayHelp && small("Seat an agent", () => this.seatAgent(number)),
        mayReturn &&
          small(isOwn ? "Take my seat back" : "Give it back", () => this.giveBack(number)),
      );
    };
    const isWorthIt = company.filter(isPerson).length > 1 || hasFriends;
    const invite = isHost && hasFriends && button("Invite friends", () => this.invite());
    const facts = [company, own, asked];
    const parts = [html("h2", null, "At the table"), html("ul", null, company.map(row)), invite];
    redraw(
      this.element,
      facts,
      () => isWorthIt && html("section", { class: "panel company" }, parts),
    );
    if (hasFriends) this.welcomed ??= this.welcome();
  }

  async welcome() {
    const { company, own, is_host: isHost } = this.state;
    for (const seat of own.filter((each) => !company[each].name)) await this.askName(seat);
    const isAlone = !this.state.company.some(
      (seat) => isFriend(seat) && (seat.name || seat.devices),
    );
    if (isHost && isAlone) await this.invite();
  }

  askName(seat) {
    const { company, own } = this.state;
    const value = company[seat].name || (own.length === 1 ? recall("name", "") : "");
    const about = { type: "text", maxlength: LONGEST_NAME, autocomplete: "nickname" };
    const input = html("input", { ...about, value, required: true, autofocus: true });
    const objection = html("p", { class: "objection", role: "alert" });
    const onsubmit = async (event) => {
      event.preventDefault();
      try {
        await this.ask("name", { name: input.value, seat });
        if (own.length === 1) remember("name", input.value);
        form.closest("dialog").close();
      } catch (error) {
        fill(objection, error.message);
      }
    };
    const label = own.length === 1 ? "Your name" : `The name of Player ${seat}`;
    const submit = html("button", { class: "button primary large" }, "Sit down");
    const form = html("form", { class: "stack", onsubmit }, field(label, input), objection, submit);
    return dialog("Welcome to the table", form, null);
  }

  giveBack(seat) {
    return this.ask("stand-in", { seat, agent: null });
  }

  async seatAgent(seat) {
    const game = (await this.games()).find((each) => each.id === this.state.game);
    const agent = select(playerChoices(game), game.usual_opponent);
    const help = "It plays until you, or your friend, take the seat back.";
    const title = `An agent for ${this.state.scene.seats[seat].name}`;
    if (await dialog(title, field("Agent", agent, help), "Cancel", ["Seat it"])) {
      await this.ask("stand-in", { seat, agent: agent.value });
    }
  }

  async invite() {
    const list = html("div", { class: "invitations" });
    const draw = ({ links }) => fill(list, Object.entries(links).map(invitation));
    const invitation = ([seat, url]) => {
      const name = this.state.scene.seats[seat].name;
      const onfocus = (event) => event.target.select();
      const about = { type: "text", readonly: true, "aria-label": `The link of ${name}` };
      const copy = ({ target }) =>
        navigator.clipboard.writeText(url).then(() => fill(target, "Copied"));
      const withdraw = async () => {
        const text = `The link of ${name} stops working, and the seat gets a new one.`;
        if (!(await askFirst("Withdraw this link?", text, "Withdraw"))) return;
        draw(await this.ask("withdraw", { seat: Number(seat) }));
      };
      // A browser would keep the picture of a withdrawn link.
      const src = `api/${gamePath(this.state.id)}/qr?seat=${seat}#${Date.now()}`;
      const tools = [navigator.clipboard && button("Copy", copy), button("Withdraw", withdraw)];
      return html(
        "section",
        null,
        html("h3", null, name),
        html("img", { src, alt: `The QR code of the link of ${name}` }),
        html("input", { ...about, value: url, onfocus }),
        html("div", { class: "buttons tools" }, tools),
      );
    };
    const answer = await this.ask("links");
    draw(answer);
    const help = "Let each friend scan one code, or send them its link. It opens that seat alone.";
    const isLocal = ON_THIS_MACHINE.test(Object.values(answer.links)[0]);
    const warning =
      "These work only on this computer. For other devices, start kortti serve --share.";
    const notes = [html("p", null, help), isLocal && html("p", { class: "objection" }, warning)];
    await dialog("Invite friends", [notes, list], "To the table");
  }
}
