// A hand at a real table: first its cards, then each move as it is made.

import { link, request } from "../api.js";
import { fill } from "../dom.js";
import { Entry } from "../real/entry.js";
import { Moves } from "../real/moves.js";
import { onChangeElsewhere, read, write } from "../real/notebook.js";

export async function advice(main, signal) {
  const setting = read()?.setting;
  if (!setting) return location.replace(link("new", "advice"));
  const questions = await request("questions", setting, signal);

  const show = () => {
    const real = read();
    if (JSON.stringify(real.setting) !== JSON.stringify(setting)) return location.reload();
    const step = real.isDealt ? moves : entry;
    if (!step.element.isConnected) fill(main, step.element);
    return step.refresh();
  };
  const entry = new Entry(questions, signal, () => show(write(() => ({ isDealt: true }))));
  const moves = new Moves(questions, signal, show);
  onChangeElsewhere(show, signal);
  return show();
}
