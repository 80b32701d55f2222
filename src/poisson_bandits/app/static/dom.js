// What is typed enters the page as text nodes, so a name cannot become markup.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const one = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function say(selector, text) {
  Object.assign(one(selector), { textContent: text ?? "", hidden: !text });
}

// The second click of a double click would land on whatever has taken the first one's place.
// Not every browser counts clicks across elements, so their times are compared too.
const DOUBLE_CLICK_MS = 400;
let last = null;
export const once = (act) => (event) => {
  const near = last && Math.hypot(event.x - last.x, event.y - last.y) < 10;
  const again = event.detail > 1 || (event.detail && near && event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS);
  last = event;
  if (!again) act();
};

export function remover(what, act) {
  const label = `Remove ${what}`;
  return make("button", { className: "remove", title: label, ariaLabel: label, onclick: once(act) }, "×");
}

// A button with a line of help.
export function offer({ label, help }, act) {
  const button = make("button", { className: "offer", onclick: once(act) });
  button.append(make("b", {}, label), " ", make("span", {}, help));
  return button;
}
