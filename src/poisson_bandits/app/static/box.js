// A box holds text, which only the server reads. Its slider moves the number within that text, and
// leaves what is around it, so it always writes in the box's own unit.
import { make } from "./dom.js";

export class Box {
  #dial = null;
  #slid = null; // the text that the slider last wrote

  // A text area, since long text wraps in it. It takes no line breaks.
  constructor(text, write) {
    this.write = write;
    this.input = make("textarea", { value: text, rows: 1, autocomplete: "off", spellcheck: false });
    this.input.autocapitalize = "off";
    this.input.onbeforeinput = ({ inputType }) => inputType !== "insertLineBreak";
    this.input.oninput = () => {
      this.point(null);
      write(this.input.value, this);
    };
  }

  label(text) {
    this.input.ariaLabel = text;
    if (this.slider) this.slider.ariaLabel = `${text}, slider`;
  }

  // The element that says what is wrong with it, if anything is.
  mark(message) {
    this.input.ariaInvalid = message ? "true" : null;
    this.input.ariaDescribedByElements = message ? [message] : null;
  }

  point(dial) {
    if (dial && !this.slider) {
      this.slider = make("input", { type: "range", oninput: () => this.#slide() });
      this.input.after(this.slider);
      this.label(this.input.ariaLabel);
    }
    if (!this.slider) return;
    this.slider.disabled = !dial;
    // A slider that wrote the text keeps its scale, so that it does not shift under the hand.
    if (!dial || this.#slid === this.input.value) return;
    [this.#dial, this.#slid] = [dial, null];
    Object.assign(this.slider, { min: dial.low, max: dial.high, step: dial.step });
    this.slider.value = dial.value;
  }

  #slide() {
    const { before, mark, after } = this.#dial;
    this.input.value = this.#slid = before + this.slider.value.replace(".", mark) + after;
    this.write(this.input.value, this);
  }
}
