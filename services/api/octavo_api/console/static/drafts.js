// A draft is a form of a person's own writing. Leaving it unsaved is warned of, and on a conflict the server sends it
// back with both texts.
"use strict";

(() => {
  let previews = 0;

  function showAgain(form, page) {
    const fresh = new DOMParser().parseFromString(page, "text/html").getElementById(form.getAttribute("id"));
    for (const kept of form.querySelectorAll("[type=file], .preview")) {
      fresh.querySelector(kept.name ? `[name=${kept.name}]` : ".preview").replaceWith(kept);
    }
    form.replaceWith(fresh);
    live.touched(fresh);
    fresh.querySelector(".unsaved")?.focus();
  }

  async function save(form, submitter) {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    complain(form, null);
    // Nothing can be typed meanwhile, since the answer replaces the form.
    const sending = post(form, submitter), focused = document.activeElement;
    form.inert = true;
    const answer = await sending;
    if (answer.location) {
      for (const unsaved of [form, ...form.querySelectorAll("[data-unsaved]")]) delete unsaved.dataset.unsaved;
      location.assign(answer.location);
    }
    form.inert = false;
    if (answer.page) return showAgain(form, answer.page);
    if (!answer.location) form.ariaBusy = null;
    focused.focus({ preventScroll: true });
    complain(form, answer.detail);
  }

  async function preview(form) {
    const input = form.querySelector("[data-preview]"), box = form.querySelector(".preview"), data = new FormData();
    box.replaceChildren();
    if (!input.files.length || !form.elements.target_language.value) return;
    for (const name of ["token", "target_language"]) data.set(name, form.elements[name].value);
    data.set("glossary", input.files[0]);
    const turn = (box.dataset.turn = String(++previews));
    const answer = await fetch(input.dataset.preview, { method: "POST", body: data, headers: { "Octavo-Script": "1" } })
      .then((response) => response.json())
      .catch(() => ({ detail: "The file cannot be shown just now. Check your connection, and choose it again." }));
    if (box.dataset.turn !== turn) return;
    if (answer.page) box.replaceChildren(...new DOMParser().parseFromString(answer.page, "text/html").body.childNodes);
    else box.append(Object.assign(document.createElement("p"), { className: "notice bad", textContent: answer.detail }));
  }

  function useTheirs(theirs) {
    const place = theirs.parentElement, target = place.querySelector(".target");
    const field = target ?? [...place.querySelectorAll("input, textarea, select")].at(-1);
    if (target) target.replaceChildren(...theirs.querySelector("p").childNodes);
    else field.value = theirs.dataset.theirs;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    theirs.remove();
    field.focus();
  }

  document.addEventListener("input", ({ target }) => target.closest(".draft")?.setAttribute("data-unsaved", ""));
  document.addEventListener("click", ({ target }) => target.matches(".theirs button") && useTheirs(target.parentElement));
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-preview], [name=target_language]") && target.form.querySelector("[data-preview]")) preview(target.form);
  });
  document.addEventListener(
    "submit",
    (event) => {
      if (event.defaultPrevented || !event.target.matches(".draft")) return;
      event.preventDefault();
      save(event.target, event.submitter);
    },
    { capture: true },
  );
  addEventListener("beforeunload", (event) => {
    if (document.querySelector(".draft[data-unsaved], .draft [data-unsaved]")) event.preventDefault();
  });
})();
