// Text only ever enters the page as text nodes, so a name cannot become markup.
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
