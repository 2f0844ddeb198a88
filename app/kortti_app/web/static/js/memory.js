// What this browser remembers between visits. Where storage is forbidden, it lasts for one.

const kept = {};

export function recall(key, usual) {
  try {
    return JSON.parse(localStorage.getItem(`kortti.${key}`)) ?? kept[key] ?? usual;
  } catch {
    return kept[key] ?? usual;
  }
}

export function remember(key, value) {
  kept[key] = value;
  try {
    localStorage.setItem(`kortti.${key}`, JSON.stringify(value));
  } catch {
    // `kept` has it.
  }
}
