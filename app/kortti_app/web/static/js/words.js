// Numbers and sentences as people read them.

export function signed(number, decimals = 0) {
  const digits = Math.abs(number).toFixed(decimals);
  if (Number(digits) === 0) return digits;
  return `${number > 0 ? "+" : "−"}${digits}`;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
