// Improves pages that work without it: dropping files, an upload's progress, a job's, and copying.
"use strict";

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function acceptDrops(zone) {
  const input = zone.querySelector("input");
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    if (input.files.length) input.form.requestSubmit();
  });
}

function upload(event) {
  const form = event.target;
  const data = new FormData(form);
  if (![...data.values()].some((value) => value.size)) return;
  event.preventDefault();

  const button = form.querySelector(".primary");
  if (button.disabled) return;
  form.querySelector(".sending")?.remove();
  const box = Object.assign(document.createElement("div"), { className: "sending", role: "status" });
  const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Upload" });
  const words = document.createElement("p");
  box.append(bar, words);
  button.parentElement.after(box);
  button.disabled = true;

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    words.textContent = `Sent ${(loaded / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`;
  };
  request.upload.onload = () => {
    bar.removeAttribute("value");
    words.textContent = "Reading the file";
  };
  request.onerror = () => {
    bar.remove();
    words.className = "error";
    words.textContent = "The upload broke off. The server may be down, or the file past its limit of size.";
  };
  request.onload = () => {
    box.remove();
    if (request.status === 200) location.assign(request.responseURL);
    else showRefusal(parse(request.responseText));
  };
  request.onloadend = () => (button.disabled = false);
  request.open("POST", form.getAttribute("action"));
  request.setRequestHeader("Accept", "text/html");
  request.send(data);
}

// Where it can, it leaves the chosen file in its field.
function showRefusal(page) {
  const part = page.querySelector("#refusable") ? "#refusable" : "main";
  const shown = page.querySelector(part) ?? page.body;
  document.querySelector(part).replaceWith(shown);
  shown.querySelector("[autofocus]")?.focus();
  shown.querySelector(".error")?.scrollIntoView({ block: "center" });
}

async function follow(status) {
  for (;;) {
    await new Promise((done) => setTimeout(done, 1000));
    // A server that is restarting will be back.
    const reply = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
    if (!reply || reply.status >= 429) continue;
    const now = parse(await reply.text().catch(() => "")).querySelector("#status");
    if (!now) return location.reload();
    status.replaceChildren(...now.childNodes);
  }
}

function addCopyButton(text) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.onclick = async () => {
    getSelection().selectAllChildren(text);
    // The clipboard is there only over HTTPS, and on this machine.
    await navigator.clipboard?.writeText(text.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  };
  text.after(button);
}

document.addEventListener("submit", (event) => event.target.matches(".upload") && upload(event));
document.querySelectorAll(".drop").forEach(acceptDrops);
document.querySelectorAll("#status").forEach(follow);
document.querySelectorAll(".copyable pre").forEach(addCopyButton);
