// Improves a report that is readable without it: sorting, searching, enlarging and copying.
const ROWS_AT_ONCE = 100;
const FEW_ROWS = 10;
// A column with more values than this holds measurements or names, and no groups.
const MOST_GROUPS = 40;

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const byText = new Intl.Collator("en", { numeric: true }).compare;

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return text.split("\n").slice(0, -1);
}

class Table {
  constructor(box) {
    this.box = box;
    this.headers = [...box.querySelectorAll("th")];
    this.body = box.querySelector("tbody");
    this.query = "";
    if (box.dataset.rows > 2) this.headers.forEach((header, column) => this.addSortButton(header, column));
    const isLong = box.dataset.rows > FEW_ROWS && !box.matches(".searched-on-server");
    if (isLong) this.addSearchField();
    const scroller = box.querySelector(".table");
    scroller.onscroll = () => {
      if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) this.showMore();
    };
    // Its rows are unpacked once it is in sight.
    const watcher = new IntersectionObserver(([{ isIntersecting }]) => {
      if (!isIntersecting) return;
      watcher.disconnect();
      this.addFilter();
      if (box.dataset.packed) this.update();
    });
    if (isLong) watcher.observe(box);
  }

  addSortButton(header, column) {
    const button = make("button", { type: "button", className: "sort", ariaLabel: `Sort by ${header.textContent}` });
    header.append(button);
    header.onclick = (event) => {
      // A term in a heading explains itself under the pointer, and need not lead to the glossary.
      event.preventDefault();
      this.sortBy(column);
    };
  }

  addSearchField() {
    const field = make("input", { type: "search", placeholder: "Search this table", ariaLabel: "Search this table" });
    field.oninput = () => {
      this.query = field.value.trim().toLowerCase();
      this.update();
    };
    this.box.prepend(field);
  }

  // Offers each value of each column that sorts the rows into a few groups.
  async addFilter() {
    const rows = await this.rows();
    const list = make("select", { ariaLabel: "Show only some rows" });
    list.append(new Option("All rows", ""));
    const columns = this.headers.map(() => new Set());
    for (const { line } of rows) line.split("\t").forEach((cell, column) => columns[column]?.size <= MOST_GROUPS && columns[column].add(cell));
    columns.forEach((values, column) => {
      const areGroups = values.size > 1 && values.size <= Math.min(MOST_GROUPS, rows.length / 3);
      if (!areGroups || [...values].some((value) => /^-?\d+\.\d/.test(value))) return;
      const label = this.headers[column].textContent;
      const group = make("optgroup", { label });
      const option = (value) => new Option(`${label}: ${value}`, `${column}\t${value}`);
      group.append(...[...values].filter(Boolean).sort(byText).map(option));
      list.append(group);
    });
    list.onchange = () => {
      this.filter = list.value && list.value.split("\t");
      this.update();
    };
    if (list.length > 1) this.box.querySelector("input").after(list);
  }

  rows() {
    const ofLine = (line, element) => ({ line, lower: line.toLowerCase(), element });
    const ofElement = (element) => ofLine([...element.cells].map((cell) => cell.textContent).join("\t"), element);
    const { packed } = this.box.dataset;
    this.loaded ??= packed ? unpack(packed).then((lines) => lines.map((line) => ofLine(line))) : [...this.body.rows].map(ofElement);
    return this.loaded;
  }

  // Cells with no number come last, whichever way it runs.
  async sortBy(column) {
    const header = this.headers[column];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    this.headers.forEach((other) => (other.ariaSort = null));
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const isNumber = header.matches(".number");
    const rows = await this.rows();
    for (const row of rows) {
      const cell = row.line.split("\t")[column] ?? "";
      row.key = isNumber ? parseFloat(cell.replaceAll(",", "")) : cell;
    }
    const byNumber = (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key);
    rows.sort(isNumber ? byNumber : (a, b) => sign * byText(a.key, b.key));
    this.update();
  }

  // A row with just that name comes first.
  async update() {
    const rows = await this.rows();
    const passes = (row) => !this.filter || row.line.split("\t")[this.filter[0]] === this.filter[1];
    const found = rows.filter((row) => row.lower.includes(this.query) && passes(row));
    const isNamed = (row) => row.lower.startsWith(`${this.query}\t`);
    this.found = [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))];
    this.body.replaceChildren();
    this.showMore();
    const all = Number(this.box.dataset.rows);
    const among = rows.length < all ? `the first ${rows.length} of ${all} rows; the file has them all` : `${all} rows`;
    const words = this.query || this.filter ? `Found ${found.length} among ${among}.` : `It shows ${among}.`;
    this.box.querySelector(".count").textContent = this.query || all > FEW_ROWS ? words : "";
  }

  showMore() {
    const shown = this.body.rows.length;
    for (const row of this.found?.slice(shown, shown + ROWS_AT_ONCE) ?? []) this.body.append(row.element ?? this.elementOf(row));
  }

  elementOf({ line }) {
    const element = make("tr");
    const cell = (textContent, column) => make("td", { textContent, className: this.headers[column].className });
    element.append(...line.split("\t").map(cell));
    return element;
  }
}

// The link's file may not have been sent along with the report.
function enlarge(link) {
  link.onclick = (event) => {
    event.preventDefault();
    const dialog = make("dialog", { onclick: () => dialog.close(), onclose: () => dialog.remove() });
    dialog.append(make("button", { textContent: "Close" }), link.querySelector("img").cloneNode());
    document.body.append(dialog);
    dialog.showModal();
  };
}

function addCopyButton(text) {
  const button = make("button", { type: "button", textContent: "Copy" });
  button.onclick = async () => {
    getSelection().selectAllChildren(text);
    // The clipboard is there only over HTTPS, and on this machine.
    await navigator.clipboard?.writeText(text.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  };
  text.after(button);
}

document.querySelectorAll(".sortable").forEach((box) => new Table(box));
document.querySelectorAll(".enlarge").forEach(enlarge);
document.querySelectorAll(".copyable pre").forEach(addCopyButton);
