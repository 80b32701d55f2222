// The page's side of the conversation with app/tab.py. The page owns the sheet: the settings and the
// rows of the table, all as they were typed.
import { all, make, offer, one, say } from "./dom.js";
import { History } from "./history.js";
import { download, fileName, save, scenarioOf } from "./saving.js";
import { Settings } from "./settings.js";
import { Table } from "./table.js";
import { Views } from "./views.js";

// How long a request may run before a change supersedes it. Quick ones finish, so a drag is live.
const PATIENCE_MS = 350;

const history = new History();
let sheet, table, settings, views;
let [number, unsent, patience, report] = [0, false, null, 0];

// As JSON text, since shiny would turn lists into tuples.
const tell = (name, value) => Shiny.setInputValue(name, JSON.stringify(value), { priority: "event" });
const closed = () => document.body.dataset.state === "closed";
const setState = (state) => closed() || (document.body.dataset.state = state);

function notify(text, fault = false) {
  say("#notice", text);
  one("#notice").classList.toggle("fault", fault);
}

function show() {
  sheet = history.sheet;
  choose(!sheet);
  for (const control of all("#new, #save, #save-report")) control.disabled = !sheet;
  one("#save-report").disabled ||= closed();
  if (!sheet) return setState("start");
  for (const part of [table, settings, views]) part.show(sheet);
  one("#sliders").checked = sheet.sliders;
  say("#example", sheet.example);
  ask();
}

function choose(choosing) {
  one("#start").hidden = !choosing;
  one("#back").hidden = !sheet;
  one("main").hidden = choosing;
}

function open(opened) {
  history.record(opened);
  views.reset();
  for (const part of all("#headline, #value, #read, #picture, #reasons")) part.replaceChildren();
  for (const menu of all("details")) menu.open = false;
  show();
}

function changed(source) {
  history.record(sheet, source);
  if (!closed() && one("#notice.fault")) notify(null);
  ask();
}

function travel(by) {
  if (!history.can(by)) return;
  const place = table.place(document.activeElement);
  history.move(by);
  if (!closed()) notify(null);
  show();
  if (place) table.boxes[place[0]]?.[place[1]]?.input.focus();
}

function ask() {
  one("#undo").ariaDisabled = !history.can(-1);
  one("#redo").ariaDisabled = !history.can(1);
  if (!sheet || closed()) return;
  unsent = true;
  setState("solving");
  if (patience === null) flush();
}

function flush() {
  clearTimeout(patience);
  patience = null;
  if (!unsent) return;
  unsent = false;
  patience = setTimeout(flush, PATIENCE_MS);
  one("#status progress").removeAttribute("value");
  tell("request", { number: ++number, scenario: scenarioOf(sheet), view: views.wanted() });
}

function reach(state) {
  if (!unsent) setState(state);
  if (state !== "drawing") flush();
}

function reporting(busy) {
  one("#reporting").hidden = !busy;
  one("#reporting progress").removeAttribute("value");
  report += 1;
}

const handlers = {
  welcome({ columns, settings: offered, views: listed, starts, first, said }) {
    table = new Table(columns, changed);
    settings = new Settings(offered, changed);
    views = new Views(listed, ask, changed);
    for (const start of starts) {
      one(`#${start.kind}`).append(offer(start, () => tell("start", start.key)));
    }
    history.begin(first);
    notify(said);
    show();
  },

  opened({ sheet: opened, said }) {
    notify(said);
    open(opened);
  },

  pasted({ sheet: pasted, lines, place }) {
    if (lines && place) return table.paste(lines, place);
    if (lines) return notify("Paste the headings too, or paste into a box of the table.", true);
    // Her own settings stay. An example's are not hers.
    const own = sheet && !sheet.example && !one("main").hidden;
    notify(sheet && "The pasted table took the place of the last one. Undo brings that back.");
    open(own ? { ...pasted, settings: sheet.settings } : pasted);
  },

  read(reading) {
    if (!unsent) {
      table.explain(reading); // or else the sheet has moved on
      settings.explain(reading);
    }
    const placeless = reading.faults.filter(({ row, setting }) => row === null && !setting);
    one("#faults").replaceChildren(...placeless.map(({ text }) => make("p", { className: "fault" }, text)));
    say("#waiting", reading.waiting);
    if (reading.waiting) return reach("refused");
    one("#read").innerHTML = reading.html;
    views.explain(reading);
  },

  refusal({ text }) {
    say("#waiting", text);
    reach("refused");
  },

  answer({ headline, value }) {
    say("#headline", headline);
    say("#value", value);
    reach("drawing");
  },

  picture(picture) {
    views.draw(picture);
    reach("explaining");
  },

  reasons({ html, whole }) {
    one("#reasons").innerHTML = html;
    reach(whole ? "ready" : "weighing");
  },

  progress({ kind, done }) {
    const bar = one(kind === "report" ? "#reporting progress" : "#status progress");
    if (done > 0 && done < 1) bar.value = done;
    else bar.removeAttribute("value");
  },

  report({ ticket, name, text, fault }) {
    if (ticket !== report) return;
    reporting(false);
    if (fault) notify(fault, true);
    else download(name, text);
  },

  fault({ text }) {
    notify(text, true);
  },
};

for (const [name, handle] of Object.entries(handlers)) {
  Shiny.addCustomMessageHandler(name, (message) => {
    if ((message.request ?? number) === number) handle(message);
  });
}

one("#new").onclick = () => choose(one("#start").hidden);
one("#back").onclick = () => choose(false);
one("#undo").onclick = () => travel(-1);
one("#redo").onclick = () => travel(1);
one("#save").onclick = () => save(sheet);
one("#sliders").onchange = ({ target }) => {
  history.record({ ...sheet, sliders: target.checked });
  show();
};
one("#save-report").onclick = () => {
  reporting(true);
  tell("report", { ticket: report, name: fileName(sheet, "-report.html"), scenario: scenarioOf(sheet) });
};
one("#cancel").onclick = () => {
  reporting(false);
  tell("report", null);
};

document.addEventListener("focusout", () => history.endStep());
document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  if ((key !== "z" && key !== "y") || event.target.id === "agents") return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? 1 : -1);
});
document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const place = table.place(event.target);
  const elsewhere = !place && event.target.matches?.("input:not([type]), textarea");
  if (elsewhere || closed() || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  tell("paste", { text, place });
});

jQuery(document).on("shiny:disconnected", () => {
  setState("closed");
  reporting(false);
  one("#save-report").disabled = true;
  notify("The explorer has stopped. Save still works. Start the explorer again, and open what you saved.", true);
});
