// Improves pages that work without it: saving as one types, dropping files, and progress.
const PAUSE = 200;
const LIST_PAUSE = 3000;

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const sleep = (time) => new Promise((done) => setTimeout(done, time));

const isTicked = ({ type }) => ["checkbox", "radio"].includes(type);
const keyOf = (field) => [field.type, field.name, isTicked(field) ? field.value : ""].join(" ");

// Gives the text of this page as the server has it now, or null if the server is out of reach.
async function currentPage() {
  const reply = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
  return reply?.status < 429 ? reply.text().catch(() => null) : null;
}

// A step's form. Its requests go one after another, so that an older one cannot overwrite a newer.
class StepForm {
  constructor(form) {
    this.form = form;
    this.queue = Promise.resolve();
    this.failedAttachments = 0;
    // What was typed or chosen but has not reached the server waits in the tab, in case of a reload.
    this.unsaved = JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}");
    form.onsubmit = (event) => {
      // A button with an address of its own is no part of this step.
      if (event.submitter?.hasAttribute("formaction")) return;
      event.preventDefault();
      this.submit(event.submitter ?? form.querySelector(".unseen"));
    };
    form.oninput = ({ target }) => {
      if (target.name === "file") form.requestSubmit();
      else if (target.type === "file") this.attach(target);
      else this.save(target);
    };
    for (const field of form.elements) {
      const value = this.unsaved[keyOf(field)];
      if (value !== undefined) this.save(Object.assign(field, isTicked(field) ? { checked: value } : { value }));
    }
  }

  enqueue(task) {
    this.queue = this.queue.then(task).catch((error) => this.say(error.message, "error"));
    return this.queue;
  }

  async submit(button) {
    if (this.isSubmitting) return;
    this.isSubmitting = true;
    const failedBefore = this.failedAttachments;
    await this.enqueue(async () => {
      // The user pressed the button in the belief that the files on their way would arrive.
      if (this.failedAttachments > failedBefore) return;
      const { responseURL } = await this.send(new FormData(this.form, button));
      this.remember({});
      // So that Back leads to the new draft's first step.
      if (!this.form.matches(".saved") && responseURL.includes("/drafts/")) history.replaceState(null, "", responseURL.replace(/[^/]*$/, "data"));
      location[responseURL === location.href ? "replace" : "assign"](responseURL);
    });
    this.isSubmitting = false;
  }

  save(field) {
    // Choosing one radio button clears the others, and they fire no event.
    const changed = field.type === "radio" ? [...this.form.elements[field.name]] : [field];
    const entry = (one) => [keyOf(one), isTicked(one) ? one.checked : one.value];
    this.remember({ ...this.unsaved, ...Object.fromEntries(changed.map(entry)) });
    if (this.isSaveDue || !this.form.matches(".saved")) return;
    this.isSaveDue = true;
    this.enqueue(async () => {
      this.isSaveDue = false;
      const request = { method: "POST", body: new FormData(this.form), redirect: "manual" };
      // What fails to be saved now goes with the next request.
      const reply = await fetch(this.form.getAttribute("action"), request).catch(() => null);
      if (reply?.type === "opaqueredirect" && !this.isSaveDue) this.remember({});
      await sleep(PAUSE);
    });
  }

  remember(unsaved) {
    this.unsaved = unsaved;
    sessionStorage.setItem(location.pathname, JSON.stringify(unsaved));
  }

  // The files leave the input at once, so that each is sent once and a later choice cannot replace it.
  attach(input) {
    const files = [...input.files];
    if (!files.length) return;
    input.value = "";
    const names = files.map(({ name }) => name).join(", ");
    const note = make("p", { className: "help", textContent: "Sending…" });
    input.before(note);
    this.enqueue(async () => {
      try {
        await this.sendAttached(input, files);
      } catch (error) {
        this.failedAttachments += 1;
        throw new Error(`${names} could not be attached. ${error.message}`);
      } finally {
        note.remove();
      }
    });
  }

  async sendAttached(input, files) {
    const data = new FormData(this.form);
    for (const file of files) data.append(input.name, file);
    const page = parse((await this.send(data)).responseText);
    // The server has turned to an earlier step.
    if (!page.getElementById(input.id)) return location.reload();
    this.listKeptFiles(page);
    this.listColumns(page);
    const refusal = page.querySelector(".error");
    if (refusal) throw new Error(refusal.textContent);
    // A file takes the place of a job that was picked or pasted for the same field.
    for (const other of input.closest(".field").querySelectorAll("select, [type=text]")) other.value = "";
  }

  // Lists the files that the server's page does. A box that is already here keeps its tick.
  listKeptFiles(page) {
    const boxes = (root) => [...root.querySelectorAll(".kept input")];
    const isIn = (root, box) => boxes(root).some(({ value }) => value === box.value);
    for (const box of boxes(this.form)) if (!isIn(page, box)) box.closest(".kept").remove();
    for (const box of boxes(page).filter((box) => !isIn(this.form, box))) {
      const labels = document.getElementById(`option-${box.name}`).closest(".field").querySelectorAll("label");
      labels[labels.length - 1].after(box.closest(".kept"));
    }
  }

  // The fields that name a column become lists of the sheet's headings. What was entered meanwhile stays.
  listColumns(page) {
    if (!page.querySelector("#offer")) this.form.querySelector("#offer")?.remove();
    for (const field of page.querySelectorAll(".field.column")) {
      const fresh = field.querySelector("[id^=option-]");
      const old = document.getElementById(fresh.id);
      if (old.isEqualNode(fresh)) continue;
      if (old.value && fresh.options && ![...fresh.options].some(({ value }) => value === old.value)) fresh.add(new Option(old.value));
      fresh.value = old.value ?? fresh.value;
      old.closest(".field").replaceWith(field);
    }
  }

  async send(data) {
    const files = [...data.values()].filter((value) => value.name);
    await Promise.all(files.map((file) => this.check(file)));
    const request = new XMLHttpRequest();
    if (files.length) {
      request.upload.onprogress = ({ loaded, total }) => this.say(`Sent ${(loaded / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`);
      request.upload.onload = () => this.say("Reading the file…");
    }
    request.open("POST", this.form.getAttribute("action"));
    request.setRequestHeader("Accept", "text/html");
    request.send(data);
    await new Promise((done) => (request.onloadend = done));
    this.form.querySelector(".sending")?.remove();
    if (request.status === 200) return request;
    const refusal = parse(request.responseText).querySelector(".error, main p")?.textContent;
    throw new Error(refusal ?? "The server did not answer. It may be restarting, or a file may be past its limit of size. Nothing here is lost, so try again.");
  }

  // A browser refuses to send a file that has changed since it was chosen.
  async check(file) {
    await file.slice(0, 1).arrayBuffer().catch(() => {
      this.form.querySelectorAll("[type=file]").forEach((input) => [...input.files].includes(file) && (input.value = ""));
      throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`);
    });
  }

  say(textContent, kind = "") {
    this.form.querySelector(".sending")?.remove();
    const note = make("p", { className: `sending ${kind}`, role: kind ? "alert" : "status", textContent });
    this.form.append(note);
  }
}

// A folder stands for the files in it, which go by their paths.
async function filesOf(entry) {
  if (entry.isFile) return [new File([await new Promise((done, fail) => entry.file(done, fail))], entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const entries = [];
  for (let more; (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) entries.push(...more);
  return (await Promise.all(entries.filter(({ name }) => !name.startsWith(".")).map(filesOf))).flat();
}

function acceptDrops(zone) {
  const input = zone.querySelector("input");
  document.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  document.ondragleave = () => zone.classList.remove("over");
  document.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const chosen = new DataTransfer();
    for (const file of (await Promise.all(entries.map(filesOf))).flat()) chosen.items.add(file);
    input.files = chosen.files;
    if (entries.length) input.form.requestSubmit();
  };
}

async function follow(status) {
  for (;;) {
    await sleep(1000);
    const text = await currentPage();
    document.querySelector("#unreachable").hidden = text !== null;
    if (text === null) continue;
    const page = parse(text);
    if (!page.querySelector("#status")) return location.reload();
    status.replaceChildren(...page.querySelector("#status").childNodes);
    document.title = page.title;
  }
}

// The rows change in place, so that the reader's order stays. Only a new or deleted job reloads the page.
async function refresh(list) {
  const rowsOf = (root) => new Map([...root.querySelectorAll("[data-job]")].map((row) => [row.dataset.job, row]));
  for (;;) {
    await sleep(LIST_PAUSE);
    const text = document.hidden || document.activeElement.matches("input") ? null : await currentPage();
    const page = text && parse(text);
    if (!page?.querySelector("#list")) continue;
    const [old, fresh] = [rowsOf(list), rowsOf(page)];
    if (old.size !== fresh.size || [...fresh.keys()].some((job) => !old.has(job))) return location.reload();
    for (const [job, row] of fresh) if (!row.isEqualNode(old.get(job))) old.get(job).replaceChildren(...row.childNodes);
  }
}

document.querySelectorAll("#list").forEach(refresh);
document.querySelectorAll("form.step").forEach((form) => new StepForm(form));
document.querySelectorAll(".drop").forEach(acceptDrops);
document.querySelectorAll("#status").forEach(follow);
document.querySelector(".error:not([hidden])")?.scrollIntoView({ block: "center" });
// A page that the browser kept would show an older draft.
window.onpageshow = ({ persisted }) => persisted && location.reload();
