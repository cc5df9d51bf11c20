const FIRST_ROWS = 25;
const MORE_ROWS = 100;
const UNSEEN = -1; // the answer of a system that was never scored on an example

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

class ExampleSearch {
  constructor(section) {
    this.section = section;
    this.data = JSON.parse(section.querySelector("script").textContent);
    this.form = section.querySelector("form");
    this.fields = this.form.elements;
    this.offerClasses(this.fields.gold, this.data.gold);
    this.offerClasses(this.fields.predicted, this.data.systems.flatMap((one) => one.answers));

    this.form.addEventListener("input", () => this.search());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    section.querySelector("[data-more]").addEventListener("click", () => this.show(MORE_ROWS));
    section.querySelector("[data-all]").addEventListener("click", () => this.show(Infinity));
    for (const link of section.closest("article").querySelectorAll("[data-mistakes-of]")) {
      link.addEventListener("click", () => this.showMistakesOf(link.dataset.mistakesOf));
    }
    this.search();
  }

  get system() {
    return this.data.systems[this.fields.system.value];
  }

  offerClasses(select, answers) {
    const used = new Set([...this.data.gold, ...answers]);
    this.data.classes.forEach((name, label) => {
      if (used.has(label)) select.add(new Option(name, label));
    });
  }

  showMistakesOf(system) {
    this.form.reset();
    this.fields.system.value = system;
    this.fields.outcome.value = "wrong";
    this.search();
  }

  passesFilters(place) {
    const { gold, predicted, outcome } = this.fields;
    const label = this.data.gold[place];
    const answer = this.system.answers[place];
    if (gold.value !== "" && label !== Number(gold.value)) return false;
    if (predicted.value !== "" && answer !== Number(predicted.value)) return false;
    if (outcome.value === "wrong") return answer !== label && answer !== UNSEEN;
    return outcome.value === "" || answer === label;
  }

  search() {
    const { texts, ids, unstable } = this.data;
    const query = this.fields.query.value.trim();
    this.patterns = patternsOf(query);
    const hasWords = (place) => this.patterns.every((pattern) => pattern.test(texts[place]));
    this.matches = [...texts.keys()].filter(
      (place) => (ids[place] === query || hasWords(place)) && this.passesFilters(place),
    );
    // The data has the hardest first.
    if (this.fields.order.value === "easy") this.matches.reverse();
    if (this.fields.order.value === "unstable") this.matches.sort((a, b) => unstable[b] - unstable[a]);
    this.section.querySelector("tbody").replaceChildren();
    this.show(FIRST_ROWS);
  }

  show(further) {
    const body = this.section.querySelector("tbody");
    const first = body.rows.length;
    for (const place of this.matches.slice(first, first + further)) body.append(this.rowOf(place));
    const isCut = body.rows.length < this.matches.length;
    this.section.querySelector(".more").hidden = !isCut;
    this.section.querySelector("output").value = this.summary(isCut ? body.rows.length : null);
  }

  summary(shown) {
    const count = (number) => number.toLocaleString("en");
    const { answers } = this.system;
    const right = this.matches.filter((place) => answers[place] === this.data.gold[place]);
    const name = this.fields.system.selectedOptions[0].text;
    const sentences = [`${count(this.matches.length)} of ${count(answers.length)} examples match.`];
    if (this.matches.length > 0) sentences.push(`${name} is right on ${count(right.length)} of them.`);
    if (shown) sentences.push(`The first ${count(shown)} are shown.`);
    return sentences.join(" ");
  }

  rowOf(place) {
    const { classes, gold, ids, texts, wrong, unstable } = this.data;
    const text = element("p", "text", ...highlighted(texts[place], this.patterns));
    text.dir = "auto";
    const cells = [
      element("td", "prose", text, element("small", "", ids[place])),
      element("td", "left gold", classes[gold[place]]),
      this.answerCell(place),
      element("td", "missed", `${wrong[place]}%`),
      element("td", "unstable", `${unstable[place]}%`),
    ];
    return element("tr", "", ...cells);
  }

  answerCell(place) {
    const answer = this.system.answers[place];
    if (answer === UNSEEN) return element("td", "left predicted", "not scored");
    const outcome = answer === this.data.gold[place] ? "hit" : "miss";
    const cell = element("td", "left predicted", element("span", outcome, this.data.classes[answer]));
    const departing = this.system.departing[place];
    if (departing > 0) cell.append(element("small", "", `${100 - departing}% of seeds`));
    return cell;
  }
}

for (const section of document.querySelectorAll(".examples")) new ExampleSearch(section);
