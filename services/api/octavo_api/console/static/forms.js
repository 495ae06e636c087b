// Every form works without this. With it, an error appears beside the form and nothing typed is lost.
"use strict";

function complain(form, text) {
  form.querySelector("[role=alert]")?.remove();
  if (!text) return;
  const alert = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: text });
  (form.querySelector(".savebar") ?? form).append(alert);
  alert.scrollIntoView({ block: "nearest" });
}

// XMLHttpRequest, because fetch cannot report how far an upload is.
function post(form, submitter, confirmed) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(), bar = form.querySelector("progress"), data = new FormData(form, submitter);
    if (confirmed) data.set("confirmed", confirmed);
    request.open("POST", submitter?.getAttribute("formaction") ?? form.getAttribute("action"));
    request.setRequestHeader("Octavo-Script", "1");
    request.responseType = "json";
    if (bar) {
      bar.hidden = false;
      request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
      request.upload.onload = () => bar.removeAttribute("value");
    }
    request.onloadend = () => {
      if (bar) bar.hidden = true;
      resolve(request.response ?? { detail: "Octavo cannot be reached just now. Check your connection and try again." });
    };
    request.send(form.getAttribute("enctype") === "multipart/form-data" ? data : new URLSearchParams(data));
  });
}

async function send(form, submitter) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  complain(form, null);
  let answer = await post(form, submitter);
  while (answer.code === "unconfirmed") answer = confirm(answer.detail) ? await post(form, submitter, answer.detail) : {};
  if (answer.location) {
    for (const unsaved of [form, ...form.querySelectorAll("[data-unsaved]")]) delete unsaved.dataset.unsaved;
    return location.assign(answer.location);
  }
  form.ariaBusy = null;
  complain(form, answer.detail);
  if (answer.code === "price_changed") setTimeout(live.refresh, 2500);
}

// An automatic form is sent as it changes, one request at a time, and the page then shows the new price.
async function sendChanges(form) {
  form.dataset.unsaved = "again";
  live.touched(form);
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  let answer;
  while (form.dataset.unsaved === "again") {
    form.dataset.unsaved = "";
    answer = await post(form);
  }
  form.ariaBusy = null;
  complain(form, answer.detail);
  if (answer.location) delete form.dataset.unsaved;
  live.touched(form);
  live.refresh();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  // Attributes, since a field named `method` or `action` hides the form's property of that name.
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if ("plain" in form.dataset) return;
  event.preventDefault();
  send(form, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if (target.form && "automatic" in target.form.dataset) sendChanges(target.form);
  const name = target.closest(".drop")?.querySelector("[data-file-name]");
  if (name) name.textContent = target.files[0]?.name ?? "Drop a book here, or choose a file";
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.check) {
    const boxes = target.form.querySelectorAll("[type=checkbox]");
    boxes.forEach((box, index) => (box.checked = target.dataset.check === "all" || index === 0));
    sendChanges(target.form);
  }
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent).then(() => (target.textContent = "Copied"), () => {});
  }
});

// A growing list always ends in an empty row.
document.addEventListener("input", ({ target }) => {
  const row = target.closest("[data-growing] > :last-child");
  if (!row) return;
  row.after(row.cloneNode(true));
  for (const input of row.nextElementSibling.querySelectorAll("input")) input.value = "";
});

// A file may be dropped anywhere on the page: a near miss would otherwise open it in the browser.
const dropZone = document.querySelector(".drop");
for (const kind of dropZone ? ["dragover", "dragleave", "drop"] : []) {
  document.addEventListener(kind, (event) => {
    const input = dropZone.querySelector("input");
    dropZone.classList.toggle("over", kind === "dragover");
    if (event.target.type === "file" && event.target !== input) return;
    event.preventDefault();
    if (kind === "drop" && event.dataTransfer.files.length) {
      const one = new DataTransfer();
      one.items.add(event.dataTransfer.files[0]);
      input.files = one.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
      input.form.elements.target_language.focus();
    }
  });
}

// A secret is the answer to a form, and reloading it must not make another.
const afterwards = document.querySelector("[data-shown-once]")?.dataset.shownOnce;
if (afterwards) history.replaceState(null, "", afterwards);

addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));
