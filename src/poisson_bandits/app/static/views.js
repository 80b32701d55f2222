// The choice of a view, with its own controls. The server draws it, as HTML that it has escaped.
import { all, make, one, say } from "./dom.js";

const phone = matchMedia("(max-width: 520px)");

export class Views {
  name = null; // until the user chooses, the server does
  seed = 0;
  path = []; // the results that were chosen in the tree

  constructor(views, ask, changed) {
    Object.assign(this, { views, changed });
    const act = (change) => (event) => {
      change(event);
      ask();
    };
    for (const { name, label } of views) {
      const button = make("button", { onclick: act(() => (this.name = name)) }, label);
      button.dataset.view = name;
      one("nav").append(button);
    }
    one("#another").onclick = act(() => (this.seed += 1));
    one("#agents").oninput = phone.onchange = ask;
    one("#picture").onclick = (event) => {
      const step = event.target.closest("[data-path]");
      if (!step) return;
      this.path = JSON.parse(step.dataset.path);
      ask();
    };
  }

  reset() {
    Object.assign(this, { name: null, seed: 0, path: [] });
  }

  show(sheet) {
    this.sheet = sheet;
    one("#observer").replaceChildren();
  }

  wanted() {
    const { name, seed, path } = this;
    const options = { seed, path, agents: one("#agents").value, observer: this.sheet.observer };
    return { name, options, narrow: phone.matches };
  }

  explain({ view, unfit, projects }) {
    for (const button of all("[data-view]")) {
      button.ariaPressed = button.dataset.view === view;
      button.classList.toggle("unfit", unfit.includes(button.dataset.view));
    }
    say("#about", this.views.find(({ name }) => name === view).about);
    for (const part of all("[data-for]")) part.hidden = part.dataset.for !== view || unfit.includes(view);
    one("#picture").classList.toggle("other", one("#picture").dataset.of !== view);
    if (view === "agency" && !unfit.includes(view)) this.#observer(projects);
  }

  draw({ view, html }) {
    const picture = one("#picture");
    const walking = picture.contains(document.activeElement);
    Object.assign(picture, { innerHTML: html, className: "" });
    picture.dataset.of = view;
    if (walking) picture.querySelector("[aria-current]")?.focus();
  }

  // Each reward is kept by its project's row, and so follows it through renaming and removal.
  #observer(projects) {
    if (one("#observer").contains(document.activeElement)) return;
    const labels = projects.map(({ name, row }) => {
      const box = make("input", { value: this.sheet.observer[row] ?? "", placeholder: "the Doer's" });
      box.oninput = () => {
        this.sheet.observer[row] = box.value;
        this.changed(box);
      };
      return make("label", {}, `Observer's reward from ${name} `, box);
    });
    one("#observer").replaceChildren(...labels);
  }
}
