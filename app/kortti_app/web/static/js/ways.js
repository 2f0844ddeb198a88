// The ways on from a saved game: to its table, its replay, its review and its file.

import { gamePath, link } from "./api.js";
import { button, dialog, html, way } from "./dom.js";
import { counted } from "./words.js";

/** `game` is as the list of saved games has it. */
function download({ id, finished, deals_over: over, has_friends: hasFriends, people }) {
  const file = (label, whole, text) => {
    const href = `api/${gamePath(id)}/record?whole=${whole}`;
    const control = way(label, href, { class: "button primary", download: `${id}.json` });
    return html("div", { class: "offer" }, control, html("p", null, text));
  };
  const inPlay = "the deal in progress, with its hidden cards, and what the deals to come will be";
  const whole = `It holds every hand and move${finished ? "" : `, also ${inPlay}. You can go on from it`}.`;
  const part = `It holds ${counted(over, "finished deal")}. The deal in progress is not in it.`;
  const offers = [
    file("Download the whole game", true, whole),
    !finished && over > 0 && people.length > 0 && file("Download the finished deals", false, part),
  ];
  const wait = "The file holds your friends' hands, so you can download it when the game is over.";
  return dialog("Download", hasFriends && !finished ? html("p", null, wait) : offers);
}

/** Links from the screen `here`. */
export function waysOn(game, here, isHost = true) {
  const { id, people, finished, deals_over: over, has_friends: hasFriends } = game;
  const seesAll = isHost && (finished || !hasFriends);
  const table = here === "saved" && !finished ? "Resume" : "Table";
  const ways = [
    ["play", table, people.length > 0 && (game.is_current || here !== "saved")],
    ["review", "Review", over > 0 || here === "watch"],
    ["watch", people.length ? "Replay" : "Watch", seesAll && (over > 0 || !people.length)],
  ];
  return [
    ways.map(([screen, label, is]) => is && screen !== here && way(label, link(screen, id))),
    isHost && button("Download", () => download(game)),
  ];
}
