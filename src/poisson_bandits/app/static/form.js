// The form. Its boxes hold text, which only the server reads. A slider points at what the server
// read, and writes to its box only when the user moves it.
import { make, one } from "./dom.js";

// Filling a box empties its `rival`, which is another way to give the same thing.
const SETTINGS = [
  { key: "discount_rate", label: "Discount rate", slider: "positive", rival: "annual_discount" },
  { key: "entanglement", label: "Entanglement", slider: "share" },
  { key: "time_unit", label: "Time unit", hint: "none" },
];
const MORE_SETTINGS = [
  { key: "annual_discount", label: "Or annual discount", hint: "e.g. 8%", rival: "discount_rate" },
  { key: "note", label: "Note", hint: "none" },
];
const PROJECT = [
  { key: "prior", label: "Prior", slider: "share", rival: "log_odds" },
  { key: "reward", label: "Reward if good", slider: "amount" },
  { key: "good_rate", label: "Good news rate", slider: "amount", rival: "good_time" },
  { key: "bad_rate", label: "Bad news rate", slider: "amount", rival: "bad_time" },
];
const MORE_PROJECT = [
  { key: "good_time", label: "Or time to good news", hint: "e.g. 18 months", rival: "good_rate" },
  { key: "bad_time", label: "Or time to bad news", hint: "e.g. never", rival: "bad_rate" },
  { key: "bad_reward", label: "Reward if bad", hint: "0" },
  { key: "attention_cost", label: "Attention cost", hint: "0" },
  { key: "needs_proof", label: "Needs proof to run", flag: true },
];
const MOST_OPEN = 3;

const brief = (value) => Number(value.toPrecision(4));

// The boxes of the settings, or of one project.
class Group {
  boxes = {};
  sliders = {};
  numbers = {};
  onpoint = () => {};

  constructor(texts, changed) {
    Object.assign(this, { texts, changed });
  }

  rows(fields, more) {
    const rest = more.map((field) => this.row(field));
    return [
      ...fields.map((field) => this.row(field)),
      make("details", { className: "more" }, make("summary", {}, "More"), ...rest),
    ];
  }

  row(field) {
    const { key, label, flag } = field;
    const box = (this.boxes[key] = make("input", { ariaLabel: label, autocomplete: "off" }));
    box.dataset.key = key;
    if (flag) {
      Object.assign(box, { type: "checkbox", checked: Boolean(this.texts[key]) });
    } else {
      Object.assign(box, { value: this.texts[key] ?? "", placeholder: field.hint ?? "" });
    }
    box.oninput = () => this.write(field, flag ? (box.checked ? "true" : "") : box.value);
    const row = make("div", { className: "row" }, make("span", {}, label), box);
    if (field.slider) {
      const slider = make("input", { type: "range", ariaLabel: `${label} slider` });
      slider.oninput = () => this.write(field, (box.value = slider.value));
      this.sliders[key] = { slider, kind: field.slider };
      box.before(slider);
    }
    return row;
  }

  write({ key, rival, hint }, text) {
    this.texts[key] = text;
    this.boxes[key].placeholder = hint ?? "";
    if (rival) delete this.texts[rival];
    if (rival in this.boxes) this.boxes[rival].value = "";
    this.changed();
  }

  point(numbers = this.numbers) {
    this.numbers = numbers;
    this.onpoint();
    for (const [key, { slider, kind }] of Object.entries(this.sliders)) {
      if (!(key in numbers)) continue;
      const box = this.boxes[key];
      box.placeholder = brief(numbers[key]);
      // A slider that wrote the value keeps its scale, so that it does not shift under the hand.
      if (slider.max && slider.value === box.value) continue;
      Object.assign(slider, scale(kind, numbers[key]));
      slider.value = numbers[key];
    }
  }
}

function scale(kind, value) {
  if (kind === "share") return { min: 0, max: 1, step: 0.01 };
  const reach = 2 * Math.abs(value) || 2;
  const power = Math.floor(Math.log10(reach));
  const lead = [1, 2, 5, 10].find((digit) => Number(`${digit}e${power}`) >= reach);
  const [max, step] = [`${lead}e${power}`, `${lead}e${power - 2}`];
  return { min: kind === "positive" ? step : value < 0 ? `-${max}` : 0, max, step };
}

export class Form {
  projects = [];

  constructor(changed) {
    this.changed = changed;
    one("#add").onclick = () => this.addAnother();
  }

  fill({ projects, ...settings }) {
    this.settings = new Group(settings, this.changed);
    one("#settings").replaceChildren(...this.settings.rows(SETTINGS, MORE_SETTINGS));
    one("#projects").replaceChildren();
    this.projects = [];
    for (const texts of projects) this.add(texts, projects.length <= MOST_OPEN);
  }

  texts() {
    return { ...this.settings.texts, projects: this.projects.map((group) => ({ ...group.texts })) };
  }

  point({ projects, ...settings }) {
    this.settings.point(settings);
    projects.forEach((numbers, index) => this.projects[index].point(numbers));
  }

  add(texts, open) {
    const [title, gist] = [make("b"), make("small")];
    const card = make("details", { className: "card project", open });
    card.append(make("summary", {}, title, gist));
    const summarise = () => {
      title.textContent = texts.name || "(no name)";
      const { prior, reward } = group.numbers;
      if (prior !== undefined) gist.textContent = `prior ${brief(prior)}, reward ${brief(reward)}`;
    };
    const group = new Group(texts, () => {
      summarise();
      this.changed();
    });
    group.onpoint = summarise;
    const remove = () => {
      this.projects = this.projects.filter((other) => other !== group);
      card.remove();
      this.changed();
    };
    // The boxes are made on first opening, since there may be 200 projects.
    card.ontoggle = () => {
      if (!card.open || group.boxes.name) return;
      const name = group.row({ key: "name", label: "Name" });
      name.append(make("button", { onclick: remove }, "Remove"));
      card.append(name, ...group.rows(PROJECT, MORE_PROJECT));
      group.point();
    };
    card.ontoggle();
    summarise();
    this.projects.push(group);
    one("#projects").append(card);
    return group;
  }

  // A new project starts at the scale of the last, whatever the units of money and time.
  addAnother() {
    const taken = new Set(this.projects.map((group) => group.texts.name));
    let number = this.projects.length + 1;
    while (taken.has(`Project ${number}`)) number += 1;
    const last = this.projects.at(-1)?.numbers ?? {};
    const rate = String(last.good_rate || last.bad_rate || 1);
    const texts = { name: `Project ${number}`, prior: "0.5", reward: String(last.reward || 1) };
    this.add({ ...texts, good_rate: rate, bad_rate: "0" }, true).boxes.name.select();
    this.changed();
  }
}
