// The settings that are in use, and the offer of the rest.
import { Box } from "./box.js";
import { make, offer, once, one, remover } from "./dom.js";

const PAIR = ["First option", "Second option", "Correlation"];

export class Settings {
  constructor(offers, changed) {
    Object.assign(this, { offers, changed });
  }

  show(sheet) {
    this.sheet = sheet;
    this.parts = new Map(Object.keys(sheet.settings).map((key) => [key, this.#part(key)]));
    one("#settings").replaceChildren(...[...this.parts.values()].flatMap(({ element, message }) => [element, message]));
    const unused = this.offers.filter(({ key }) => !this.parts.has(key));
    one("#more-settings div").replaceChildren(...unused.map((o) => offer(o, () => this.#add(o.key))));
  }

  explain({ faults, dials }) {
    for (const [key, { boxes, message }] of this.parts) {
      const texts = faults.filter(({ setting }) => setting === key).map(({ text }) => text);
      Object.assign(message, { textContent: texts.join(" "), hidden: !texts.length });
      for (const box of boxes) {
        box.mark(texts.length && message);
        box.point(this.sheet.sliders && dials[key]);
      }
    }
  }

  #add(key) {
    const { settings } = this.sheet;
    settings[key] = key === "correlations" ? [...(settings[key] ?? []), ["", "", ""]] : "";
    one("#more-settings").open = false;
    this.show(this.sheet);
    this.parts.get(key).boxes.at(key === "correlations" ? -PAIR.length : 0).input.focus();
    this.changed();
  }

  #remove(key) {
    delete this.sheet.settings[key];
    this.show(this.sheet);
    one("#more-settings summary").focus();
    this.changed();
  }

  #part(key) {
    const value = this.sheet.settings[key];
    const known = this.offers.find((entry) => entry.key === key);
    const { label, help } = known ?? { label: key.replaceAll("_", " "), help: "From the file." };
    let boxes = [];
    if (key === "correlations") {
      boxes = value.flatMap((pair) => PAIR.map((part, k) => this.#box(pair, k, part)));
    } else if (typeof value === "string") {
      boxes = [this.#box(this.sheet.settings, key, label)];
    }
    const message = make("p", { className: "fault", role: "alert", hidden: true });
    const element = make("div", { className: "setting" }, make("b", {}, label));
    element.dataset.key = key;
    element.append(remover(label, () => this.#remove(key)), make("div", {}, ...boxes.map((b) => b.input)));
    if (key === "correlations") {
      element.append(make("button", { onclick: once(() => this.#add(key)) }, "Add a pair"));
    }
    element.append(make("small", {}, help));
    return { element, boxes, message };
  }

  #box(owner, key, label) {
    const write = (text, box) => {
      owner[key] = text;
      this.changed(box);
    };
    const box = new Box(owner[key], write);
    box.label(label);
    if (Array.isArray(owner)) box.input.placeholder = label;
    return box;
  }
}
