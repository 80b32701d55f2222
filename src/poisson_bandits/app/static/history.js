// Every state of the sheet, for undo. The browser keeps them for this tab, through reloads.
const KEY = "poisson-bandits";
const MOST_STEPS = 200;

export class History {
  steps = []; // each a sheet, as JSON
  at = -1;
  first = null; // the sheet that the server last began with
  #source = null;

  constructor() {
    Object.assign(this, JSON.parse(sessionStorage.getItem(KEY)));
  }

  get sheet() {
    return JSON.parse(this.steps[this.at] ?? null);
  }

  // Changes that follow each other from one source, such as the letters of a word, are one step.
  record(sheet, source = null) {
    const step = JSON.stringify(sheet);
    if (step === this.steps[this.at]) return;
    const kept = source && source === this.#source ? this.at : this.at + 1;
    this.steps = [...this.steps.slice(0, kept), step].slice(-MOST_STEPS);
    this.at = this.steps.length - 1;
    this.#source = source;
    this.#store();
  }

  endStep() {
    this.#source = null;
  }

  // A reload must not put the command's file over the work that was done on it.
  begin(sheet) {
    if (sheet === null || JSON.stringify(sheet) === this.first) return;
    this.first = JSON.stringify(sheet);
    this.record(sheet);
  }

  can(by) {
    return this.at + by in this.steps;
  }

  move(by) {
    this.at += by;
    this.endStep();
    this.#store();
  }

  // If the browser has no room for all the steps, it gets those nearest to the present one.
  #store(reach = MOST_STEPS) {
    const from = Math.max(this.at - reach, 0);
    const steps = this.steps.slice(from, this.at + reach + 1);
    try {
      sessionStorage.setItem(KEY, JSON.stringify({ ...this, steps, at: this.at - from }));
    } catch {
      if (reach) this.#store(reach >> 1);
    }
  }
}
