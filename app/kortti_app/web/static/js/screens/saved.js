// The saved games, and opening a record from elsewhere.

import { gamePath, link, request } from "../api.js";
import { askFirst, button, dialog, fill, html, panel } from "../dom.js";
import { waysOn } from "../ways.js";
import { counted, signed } from "../words.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const PAGE = 30;

function progress({ finished, deals_over: over, deals, moves }) {
  if (finished) return "finished";
  return `deal ${over + 1}${deals > 1 ? ` of ${deals}` : ""}, after ${counted(moves, "move")}`;
}

function standings({ labels, chips, people }) {
  const name = (label) => (label === "person" && people.length === 1 ? "You" : label);
  return labels.map((label, seat) => `${name(label)} ${signed(chips[seat])}`).join(" · ");
}

/** With `onDelete`, it tells and offers all. Without, each game has only a way back into it. */
export function savedList(games, onDelete) {
  const item = (game) => {
    const about = game.error
      ? [html("b", null, `${game.id}.json`), html("small", { class: "objection" }, game.error)]
      : [
          html("b", null, game.title, html("small", null, ` ${progress(game)}`)),
          html("span", null, standings(game)),
          game.house_rules.length > 0 && html("small", null, game.house_rules.join(", ")),
        ];
    const when = html("small", null, WHEN.format(game.saved), onDelete && ` · ${game.id}`);
    const ways = game.error ? [] : waysOn(game, "saved");
    const controls = [ways, onDelete && button("Delete", () => onDelete(game))];
    return html(
      "li",
      null,
      html("div", null, about, when),
      html("div", { class: "buttons" }, controls),
    );
  };
  return games.map(item);
}

export async function saved(main, signal) {
  const list = html("ul", { class: "saved" });
  const none = html("p", { class: "quiet" }, "The games that you play or watch are kept here.");
  const older = button("Show older games", () => more());
  let games = [];
  const draw = () => {
    fill(list, savedList(games, remove));
    none.hidden = games.length > 0;
  };
  const more = async () => {
    const page = await request(`games?skip=${games.length}&count=${PAGE}`, null, signal);
    games = [...games, ...page.filter(({ id }) => !games.some((game) => game.id === id))];
    older.hidden = page.length < PAGE;
    draw();
  };
  const remove = async ({ id }) => {
    if (!(await askFirst("Delete this game?", `The file of ${id} is removed for good.`, "Delete")))
      return;
    await request(`${gamePath(id)}/delete`, {}, signal);
    draw((games = games.filter((game) => game.id !== id)));
  };
  const upload = async ({ target }) => {
    const [file] = target.files;
    if (!file) return;
    const game = await request("uploads", file, signal).finally(() => (target.value = ""));
    if (game.deals_over) return void (location.hash = link("review", game.id));
    draw(games.unshift({ ...game, saved: Date.now() }));
    const why = "This record stops in its first deal, and only deals that are over are reviewed.";
    const ways = html("div", { class: "buttons" }, waysOn(game, "saved")[0]);
    await dialog("There is no review yet", [html("p", null, why), ways]);
  };

  await more();
  const input = html("input", { type: "file", accept: ".json", onchange: upload });
  const chooser = html("label", { class: "button upload" }, "Open a record…", input);
  const head = html("div", { class: "heading" }, html("h1", null, "Saved games"), chooser);
  fill(main, html("div", { class: "page" }, head, panel("The newest first", none, list, older)));
}
