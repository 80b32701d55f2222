// Saving needs no server, so the work can be kept even after the explorer has stopped.
import { make } from "./dom.js";

const LONGEST_NAME = 60;

// The scenario as the server reads it, and as its file holds it.
export function scenarioOf({ settings, rows }) {
  const pairs = settings.correlations?.map((pair) => pair.map((text) => text.trim())).filter((pair) => pair.join(""));
  return { ...settings, ...(pairs && { correlations: pairs }), table: rows };
}

export function fileName({ settings }, ending) {
  const words = (settings.title ?? "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["decision"];
  return [...words.join("-")].slice(0, LONGEST_NAME).join("") + ending;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function save(sheet) {
  const { table, ...settings } = scenarioOf(sheet);
  const rows = table.map((row) => `  ${toml(row)},`);
  const lines = [...Object.entries(settings).map(pair), "", "table = [", ...rows, "]", ""];
  download(fileName(sheet, ".toml"), lines.join("\n"));
}

const pair = ([key, value]) => `${/^\w+$/.test(key) ? key : toml(key)} = ${toml(value)}`;

// TOML writes text and numbers as JSON does, but for the delete code.
function toml(value) {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value === "object") return `{ ${Object.entries(value).map(pair).join(", ")} }`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}
