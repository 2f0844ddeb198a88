// The saved games, and opening a record from elsewhere.

import { gamePath, link, request } from "../api.js";
import { button, fill, html, panel } from "../dom.js";
import { counted, signed } from "../words.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function standing({ people, chips, finished, deal, deals }) {
  const progress = finished ? "finished" : `deal ${deal}${deals ? ` of ${deals}` : ""}`;
  const own = people.length === 1 && `your chips ${signed(chips[people[0]])}`;
  return [counted(chips.length, "player"), progress, own].filter(Boolean).join(" · ");
}

function ways({ id, people, finished, deal }) {
  const way = (label, screen) => html("a", { class: "button", href: link(screen, id) }, label);
  const hasPast = finished || deal > 1;
  return [
    people.length > 0 && !finished && way("Resume", "play"),
    hasPast && way("Review", "review"),
    (people.length === 0 || hasPast) && way(people.length ? "Replay" : "Watch", "watch"),
  ];
}

/** With `onDelete`, each game has a button for that. */
export function savedList(games, onDelete) {
  const item = (game) => {
    const about = html(
      "div",
      null,
      html("b", null, game.title ?? `${game.id}.json`),
      html("small", null, game.error ?? standing(game)),
      onDelete && game.labels && html("small", null, [...new Set(game.labels)].join(", ")),
      html("small", null, WHEN.format(game.saved)),
    );
    const controls = !game.error && [
      ways(game),
      onDelete && button("Delete", () => onDelete(game)),
    ];
    return html("li", null, about, html("div", { class: "buttons" }, controls));
  };
  return html("ul", { class: "saved" }, games.map(item));
}

export async function saved(main, signal) {
  const list = html("div");
  const refresh = async () => {
    const games = await request("games", null, signal);
    const none = html("p", { class: "quiet" }, "The games that you play or watch are kept here.");
    fill(list, games.length ? savedList(games, remove) : none);
    return games;
  };
  const remove = async (game) => {
    if (!confirm(`Delete this game of ${game.title}? Its file is removed.`)) return;
    await request(`${gamePath(game.id)}/delete`, {}, signal);
    await refresh();
  };
  const upload = async ({ target }) => {
    const [file] = target.files;
    if (!file) return;
    const { id } = await request("uploads", file, signal).finally(() => (target.value = ""));
    const game = (await refresh()).find((each) => each.id === id);
    const choices = ways(game).filter(Boolean);
    location.hash = (choices.find((way) => way.textContent === "Review") ?? choices[0]).hash;
  };

  await refresh();
  const input = html("input", { type: "file", accept: ".json", onchange: upload });
  const chooser = html("label", { class: "button primary upload" }, "Open a record…", input);
  const help = html("small", null, "A record from kortti play, or from another kortti serve.");
  const parts = [
    panel("From a file", html("div", null, chooser), help),
    panel("Saved games", list),
  ];
  fill(main, html("div", { class: "page" }, html("h1", null, "Review a game"), parts));
}
