// Building elements. Text only ever becomes text nodes, so no name can turn into markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.setAttribute(name, present([value]).join(" "));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

function present(items) {
  return items.flat(Infinity).filter((item) => item || item === 0);
}

/** Replace an element's children. Lists are flattened, and what is false or missing is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Like `fill`, but nodes that are as before stay, which spares drawing them. It is for nodes
 *  without listeners. */
export function update(element, ...children) {
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...element.childNodes];
  fresh.forEach((node, index) => {
    const before = old[index];
    if (!before) element.append(node);
    else if (before.isEqualNode(node)) return;
    else if (before.cloneNode().isEqualNode(node.cloneNode())) update(before, [...node.childNodes]);
    else before.replaceWith(node);
  });
  for (const node of old.slice(fresh.length)) node.remove();
}

export function html(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A listener that a double click calls only once. */
export const oncePerClick = (action) => (event) => event.detail < 2 && action();

export function button(label, onclick, attributes) {
  return html("button", { type: "button", class: "button", onclick, ...attributes }, label);
}

export function field(label, control, help) {
  const parts = [html("span", null, label), control, help && html("small", null, help)];
  return html("label", { class: ["field", control.type === "checkbox" && "switch"] }, parts);
}

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen, attributes) {
  const option = ([value, label]) => html("option", { value, selected: value === chosen }, label);
  return html("select", attributes, choices.map(option));
}

export function panel(title, ...children) {
  return html("section", { class: "panel" }, html("h2", null, title), children);
}

export const way = (label, href, attributes) =>
  html("a", { class: "button", href, ...attributes }, label);

/** Show a modal dialog. It resolves to the label of the choice that closed it, or to "". */
export function dialog(title, content, closeLabel = "Close", choices = []) {
  const kind = ["button", !choices.length && "primary"];
  // The second click of a double click on what opened it must choose nothing.
  const closer = (value) => oncePerClick(() => box.close(value));
  const close = closeLabel && button(closeLabel, closer(""), { class: kind, autofocus: true });
  const others = choices.map((label) => button(label, closer(label), { class: "button primary" }));
  const box = html(
    "dialog",
    { "aria-label": title },
    html("h2", null, title),
    html("div", { class: "dialog-body", tabindex: 0 }, content),
    close && html("footer", { class: "buttons" }, close, others),
  );
  document.querySelector("main").append(box);
  box.showModal();
  return new Promise((resolve) => {
    box.addEventListener("close", () => {
      box.remove();
      resolve(box.returnValue);
    });
  });
}

export const askFirst = async (title, text, verb) =>
  (await dialog(title, html("p", null, text), "Cancel", [verb])) === verb;

/** Fills an element only when `facts` have changed, so that its buttons stay under a finger. */
export function redraw(element, facts, draw) {
  const key = JSON.stringify(facts);
  if (element.drawnFor !== key) fill(element, draw());
  element.drawnFor = key;
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Single keys for a screen's commands, except while typing or in a dialog. */
export function shortcuts(commands, signal) {
  const listener = (event) => {
    const command = commands[event.key.toLowerCase()];
    const isTyped = event.target.matches("select, [type=text], [type=number]");
    const isSliding = event.target.type === "range" && event.key.startsWith("Arrow");
    const isBusy =
      isTyped || isSliding || document.querySelector("dialog") || event.defaultPrevented;
    if (!command || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command();
  };
  document.addEventListener("keydown", listener, { signal });
}
