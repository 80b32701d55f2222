// The page's side of the conversation with app/tab.py.
import { all, make, one, say } from "./dom.js";
import { Form } from "./form.js";

// How long a request may run before a change supersedes it. Quick ones finish, so a drag is live.
const PATIENCE_MS = 350;

const phone = matchMedia("(max-width: 520px)");
const form = new Form(changed);
const observer = all(".observer input");
let [view, seed, number] = ["timeline", 0, 0];
let [unsent, patience] = [false, null];

const tell = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const numberIn = (box) => (box.value === "" ? null : box.valueAsNumber);
const setState = (state) => (document.body.dataset.state = state);

function changed() {
  if (document.body.dataset.state === "closed") return;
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
  one("progress").removeAttribute("value");
  const options = {
    history: { seed },
    team: { agents: numberIn(one("#agents")) },
    agency: { observer: observer.map(numberIn) },
  }[view];
  const wanted = { name: view, narrow: phone.matches, ...options };
  tell("request", { number: ++number, form: form.texts(), view: wanted });
}

function finish(state) {
  if (!unsent) setState(state);
  flush();
}

function notify(text, fault = false) {
  say("#notice", text);
  one("#notice").classList.toggle("fault", fault);
}

const handlers = {
  examples(examples) {
    for (const [name, summary] of Object.entries(examples)) {
      one("#examples").append(new Option(`${name}: ${summary}`, name));
    }
  },

  form({ form: texts, example, said }) {
    form.fill(texts);
    for (const box of observer) box.value = "";
    one("#examples").value = "";
    notify(said ?? (example && `Read example:${example}.`));
    changed();
  },

  read({ numbers, note, views, view: shown }) {
    say("#message", null);
    say("#note", note);
    for (const button of all("[data-view]")) {
      button.hidden = !views.includes(button.dataset.view);
      button.ariaPressed = button.dataset.view === shown;
    }
    for (const about of all("[data-for]")) about.hidden = about.dataset.for !== shown;
    one("figure").classList.toggle("other", one("figure").dataset.of !== shown);
    if (unsent) return; // the form has moved on
    form.point(numbers);
    observer.forEach((box, index) => {
      box.previousElementSibling.textContent = form.projects[index]?.texts.name;
      box.placeholder = numbers.projects[index]?.reward;
    });
  },

  refusal({ text }) {
    say("#message", text);
    finish("refused");
  },

  advice({ headline, value, sections }) {
    say("#headline", headline);
    say("#value", value);
    const section = ({ title, sentences }) => {
      const items = sentences.map((sentence) => make("li", {}, sentence));
      return make("section", {}, make("h3", {}, title), make("ul", {}, ...items));
    };
    one("#reasons").replaceChildren(...sections.map(section));
    if (!unsent) setState("drawing");
  },

  picture({ svg, account, fault }) {
    const [picture, chosen] = [one("#picture"), one("[data-view][aria-pressed=true]")];
    one("figure").dataset.of = chosen.dataset.view;
    one("figure").classList.remove("other");
    picture.hidden = !svg;
    picture.alt = chosen.textContent;
    if (svg) picture.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    say("#account", account);
    say("#picture-fault", fault);
    finish("ready");
  },

  progress({ kind, done }) {
    if (kind === "report") notify(`Writing the report… ${Math.round(100 * done)}%`);
    else if (done > 0 && done < 1) one("progress").value = done;
    else one("progress").removeAttribute("value");
  },

  file({ name, text }) {
    const href = URL.createObjectURL(new Blob([text]));
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    notify(null);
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

for (const button of all("[data-view]")) {
  button.onclick = () => {
    view = button.dataset.view;
    changed();
  };
}
for (const button of all("[data-download]")) {
  button.onclick = () => tell("download", { name: button.dataset.download, form: form.texts() });
}
for (const box of [one("#agents"), ...observer]) box.oninput = changed;
one("#another").onclick = () => {
  seed += 1;
  changed();
};
one("#examples").onchange = (event) => tell("example", event.target.value);
one("#upload").addEventListener("input", flush); // a table is read with the form's discount
phone.onchange = changed;

jQuery(document).on("shiny:disconnected", () => {
  setState("closed");
  notify("The explorer has stopped. Copy what you need, start it again, and open its address.", true);
});
