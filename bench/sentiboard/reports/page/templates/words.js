// These scripts put no spaces between words, so any of their characters may start or end one.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => String.raw`\p{scx=${script}}`)
  .join("");
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]`;
const STARTS_WITH_LETTER = new RegExp(`^${LETTER}`, "v");
const ENDS_WITH_LETTER = new RegExp(`${LETTER}$`, "v");

// Some datasets split "doesn't" into "does n't", and some have curly apostrophes.
function spellingsOf(word) {
  return word
    .replace(/[\\^$.*+?()[\]{}|\/]/g, "\\$&")
    .replace(/(?<=.)(n['’]t|['’](?:s|m|d|re|ve|ll))$/i, " ?$1")
    .replace(/['’]/g, "['’]");
}

function wordPattern(word) {
  const contraction = `n['’]t(?!${LETTER})`;
  if (/^n['’]t$/i.test(word)) return contraction;
  const isPrefix = word.length > 1 && word.endsWith("*");
  const stem = isPrefix ? word.slice(0, -1) : word;
  const start = STARTS_WITH_LETTER.test(stem) ? `(?<!${LETTER})` : "";
  const end = ENDS_WITH_LETTER.test(stem) ? `(?!${LETTER})` : "";
  const whole = start + spellingsOf(stem) + (isPrefix ? `${LETTER}*` : end);
  if (word.toLowerCase() !== "not") return whole;
  return `(?:${whole}|${contraction}|(?<=${start}can)not${end})`;
}

// A pattern for each word or quoted phrase of a query.
function patternsOf(query) {
  const terms = query.match(/["“][^"”]*["”]?|\S+/g) ?? [];
  return terms
    .map((term) => term.replace(/["“”]/g, "").trim())
    .filter((term) => term !== "")
    .map((term) => term.split(/\s+/).map(wordPattern).join(String.raw`\s*`))
    .map((source) => new RegExp(source, "iv"));
}

// The text as nodes, with every match marked. It never passes through HTML.
function highlighted(text, patterns) {
  if (patterns.length === 0) return [text];
  const anyTerm = new RegExp(patterns.map((pattern) => pattern.source).join("|"), "giv");
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(anyTerm)) {
    const mark = document.createElement("mark");
    mark.textContent = match[0];
    nodes.push(text.slice(done, match.index), mark);
    done = match.index + match[0].length;
  }
  return [...nodes, text.slice(done)];
}
