// The table of options. Row 0 of the sheet holds the headings; the page numbers it 1, as a file does.
import { Box } from "./box.js";
import { make, offer, once, one, remover } from "./dom.js";

const MOST_BESIDE = 5; // columns that leave room for the answer at their side
const ABOUT = "A row for each option, and one more for each further study. Rows can be pasted from a spreadsheet.";
const STEPS = { Enter: 1, ArrowDown: 1, ArrowUp: -1 };

export class Table {
  boxes = [];
  columns = []; // what the server took each heading to mean

  constructor(offers, changed) {
    Object.assign(this, { offers, changed });
    one("#add-row").onclick = once(() => this.addRow());
  }

  show(sheet) {
    this.sheet = sheet;
    this.boxes = sheet.rows.map((row, r) => row.map((text, c) => this.#box(text, r, c)));
    this.lines = this.boxes.map((boxes, r) => this.#line(boxes, r));
    one("#table").replaceChildren(...this.lines);
    one("#table").style.setProperty("--columns", sheet.rows[0].length);
    one("main").classList.toggle("stacked", sheet.rows[0].length > MOST_BESIDE);
    this.#label();
  }

  // What the server made of the table.
  explain({ columns, faults, dials }) {
    this.columns = columns;
    this.#label();
    const unused = this.offers.filter(({ key }) => !columns.some((column) => column?.key === key));
    const signature = unused.map(({ key }) => key).join();
    if (signature !== this.offered) {
      const buttons = unused.map((entry) => offer(entry, () => this.addColumn(entry.label)));
      one("#more-columns div").replaceChildren(...buttons);
      this.offered = signature;
    }
    this.boxes.forEach((boxes, r) => {
      const own = faults.filter(({ row }) => row === r);
      const messages = own.map(({ text }) => make("p", { className: "fault" }, text));
      this.lines[r].lastChild.firstChild.replaceChildren(...messages);
      this.lines[r].lastChild.hidden = !own.length;
      boxes.forEach((box, c) => {
        box.mark(messages[own.findIndex(({ column }) => column === c)]);
        box.point(this.sheet.sliders && dials[`${r} ${c}`]);
      });
    });
  }

  place(element) {
    const row = this.boxes.findIndex((boxes) => boxes.some((box) => box.input === element));
    return row < 0 ? null : [row, this.boxes[row].findIndex((box) => box.input === element)];
  }

  // Cells are written to the right and below, and the table grows to hold them.
  paste(lines, [top, left]) {
    const { rows } = this.sheet;
    const width = Math.max(rows[0].length, ...lines.map((line) => left + line.length));
    while (rows.length < top + lines.length) rows.push([]);
    for (const row of rows) row.push(...Array(width - row.length).fill(""));
    lines.forEach((line, k) => rows[top + k].splice(left, line.length, ...line));
    this.#reshaped(top, left);
  }

  addRow() {
    const { rows } = this.sheet;
    rows.push(rows[0].map(() => ""));
    this.#reshaped(rows.length - 1, 0);
  }

  addColumn(heading) {
    const { rows } = this.sheet;
    rows.forEach((row, r) => row.push(r ? "" : heading));
    one("#more-columns").open = false;
    this.#reshaped(1, rows[0].length - 1);
  }

  #removeRow(r) {
    this.sheet.rows.splice(r, 1);
    this.sheet.observer.splice(r, 1);
    this.#reshaped(r, 0);
  }

  #removeColumn(c) {
    for (const row of this.sheet.rows) row.splice(c, 1);
    this.columns.splice(c, 1);
    this.#reshaped(0, c);
  }

  #reshaped(r, c) {
    this.show(this.sheet);
    const boxes = this.boxes[r] ?? this.boxes.at(-1);
    (boxes[c] ?? boxes.at(-1))?.input.focus();
    this.changed();
  }

  #box(text, r, c) {
    const write = (typed, box) => {
      this.sheet.rows[r][c] = typed;
      this.changed(box);
    };
    const box = new Box(text, write);
    box.input.onfocus = () => this.#help(c);
    box.input.onkeydown = (event) => {
      const step = STEPS[event.key];
      if (!step || event.isComposing) return;
      event.preventDefault();
      if (event.key === "Enter" && r === this.boxes.length - 1) this.addRow();
      else this.boxes[r + step]?.[c].input.focus();
    };
    return box;
  }

  // A row, and under it the place for its messages.
  #line(boxes, r) {
    const cells = boxes.map((box) => make(r ? "td" : "th", {}, box.input));
    if (!r) {
      cells.forEach((cell, c) => cell.prepend(remover(`column ${c + 1}`, () => this.#removeColumn(c))));
    }
    const end = make("td", { className: "end" });
    if (r) end.append(remover(`row ${r + 1}`, () => this.#removeRow(r)));
    const row = make("tr", {}, make("td", { className: "number" }, r + 1), ...cells, end);
    const messages = make("td", { className: "messages", colSpan: boxes.length + 2, role: "alert" });
    return make("tbody", {}, row, make("tr", { hidden: true }, messages));
  }

  #label() {
    const [headings, ...body] = this.sheet.rows;
    headings.forEach((heading, c) => {
      this.boxes[0][c].label(`Heading of column ${c + 1}`);
      this.boxes.slice(1).forEach((boxes, k) => {
        const example = !k && body.every((row) => !row[c]) && this.columns[c]?.example;
        boxes[c].label(`${heading}, row ${k + 2}`);
        boxes[c].input.parentElement.dataset.heading = heading;
        boxes[c].input.placeholder = example ? `e.g. ${example}` : "";
      });
    });
    this.#help(this.place(document.activeElement)?.[1]);
  }

  #help(c) {
    if (c === undefined) return one("#help").replaceChildren(ABOUT);
    const help = this.columns[c]?.help ?? "This heading names no known column.";
    one("#help").replaceChildren(make("b", {}, this.sheet.rows[0][c]), " ", help);
  }
}
