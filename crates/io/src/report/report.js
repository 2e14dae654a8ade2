// Improves a report that is readable without it: sorting, searching, enlarging and copying.
const ROWS_AT_ONCE = 100;
const FEW_ROWS = 10;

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
    if (box.dataset.rows > FEW_ROWS) this.addSearchField();
    const scroller = box.querySelector(".table");
    scroller.onscroll = () => {
      if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) this.showMore();
    };
    // Its rows are unpacked once it is in sight.
    if (box.dataset.packed) {
      const watcher = new IntersectionObserver(([{ isIntersecting }]) => {
        if (!isIntersecting) return;
        watcher.disconnect();
        this.update();
      });
      watcher.observe(box);
    }
  }

  addSortButton(header, column) {
    const button = make("button", { type: "button", className: "sort", ariaLabel: `Sort by ${header.textContent}` });
    header.append(button);
    header.onclick = (event) => event.target.matches("a") || this.sortBy(column);
  }

  addSearchField() {
    const field = make("input", { type: "search", placeholder: "Search this table", ariaLabel: "Search this table" });
    field.oninput = () => {
      this.query = field.value.trim().toLowerCase();
      this.update();
    };
    this.box.prepend(field);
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
    const found = rows.filter((row) => row.lower.includes(this.query));
    const isNamed = (row) => row.lower.startsWith(`${this.query}\t`);
    this.found = [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))];
    this.body.replaceChildren();
    this.showMore();
    const all = Number(this.box.dataset.rows);
    const among = rows.length < all ? `the first ${rows.length} of ${all} rows; the file has them all` : `${all} rows`;
    const words = this.query ? `Found ${found.length} among ${among}.` : `It shows ${among}.`;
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
