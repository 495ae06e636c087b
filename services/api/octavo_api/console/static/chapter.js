// Reading a chapter by keyboard. The paragraph that has the focus is the one that the keys act on.
"use strict";

(() => {
  const source = document.getElementById("with-source");
  if (!source) return;
  const all = () => [...document.querySelectorAll(".paragraph")];

  // One that has been scrolled out of sight no longer counts: the reader has moved on.
  function focused() {
    const paragraph = document.activeElement.closest(".paragraph"), box = paragraph?.getBoundingClientRect();
    return box && box.bottom > 0 && box.top < innerHeight ? paragraph : null;
  }

  function topmost() {
    const edge = document.querySelector(".reading-bar").getBoundingClientRect().bottom;
    return all().find((it) => it.getBoundingClientRect().bottom > edge) ?? all().at(-1);
  }

  function following(selector, step) {
    const paragraphs = step > 0 ? all() : all().reverse(), from = focused();
    const start = from ? paragraphs.indexOf(from) + 1 : paragraphs.indexOf(topmost());
    return paragraphs.slice(start).find((it) => it.matches(selector));
  }

  function show(paragraph) {
    paragraph?.focus({ preventScroll: true });
    paragraph?.scrollIntoView({ block: "start" });
  }

  function goToOpen(step) {
    const next = following("[data-open]", step), elsewhere = document.getElementById(step > 0 ? "later" : "earlier");
    if (!next && elsewhere) return elsewhere.click();
    show(next ?? all().filter((it) => it.matches("[data-open]")).at(step > 0 ? 0 : -1));
  }

  const press = (within, selector) => (focused() ?? topmost())?.closest(within).querySelector(selector)?.click();
  const KEYS = {
    n: () => goToOpen(1),
    p: () => goToOpen(-1),
    j: () => show(following("*", 1)),
    k: () => show(following("*", -1)),
    c: () => press(".paragraph", "[data-write]"),
    e: () => press(".leaf", "[data-edit]"),
    a: () => press(".leaf", "[data-approve]"),
    s: () => source.click(),
  };

  document.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (event.target.matches("textarea")) {
      if (modified && event.key === "Enter") event.target.form.requestSubmit();
    } else if (!modified && Object.hasOwn(KEYS, event.key) && !(event.repeat && event.key === "a")) {
      event.preventDefault();
      KEYS[event.key]();
    }
  });

  for (const button of document.querySelectorAll("[data-go]")) {
    button.onmousedown = (event) => event.preventDefault(); // keeps the focus on the paragraph
    button.onclick = () => goToOpen(Number(button.dataset.go));
  }

  source.checked = sessionStorage.getItem("with-source") === "true";
  source.onchange = () => {
    sessionStorage.setItem("with-source", source.checked);
    focused()?.scrollIntoView({ block: "start" });
  };

  // A reload would otherwise restore the old scroll position, and leave the paragraph that the address names unseen.
  const named = document.querySelector(".chapter [autofocus]");
  if (named) history.scrollRestoration = "manual";
  named?.focus({ preventScroll: true });
  named?.scrollIntoView({ block: named.matches("textarea") ? "center" : "start" });
})();
