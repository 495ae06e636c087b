// Editing a translation in place. Emphasis, links and notes are spans that carry their tag's number, so the text can be
// written back as a segment. Under each paragraph is a button for each of them, which puts it on the selected words.
"use strict";

(() => {
  const marksIn = (element) => [...element.querySelectorAll("[data-mark]")];
  const placed = (target, number) => marksIn(target).filter((it) => it.dataset.mark === number);
  const isAtom = (mark) => mark.classList.contains("atom");

  function segment(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      return node.data.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    }
    const inside = [...node.childNodes].map(segment).join(""), number = node.dataset?.mark;
    if (!number) return inside;
    return isAtom(node) ? `<m${number}/>` : `<m${number}>${inside}</m${number}>`;
  }

  function lost(target, original) {
    return !placed(target, original.dataset.mark).some((it) => isAtom(it) || it.textContent || !original.textContent);
  }

  function place(target, original) {
    const selection = getSelection(), chosen = selection.rangeCount && selection.getRangeAt(0);
    if (!chosen || !target.contains(chosen.commonAncestorContainer) || (chosen.collapsed && original.textContent)) {
      return complain(target.closest("form"), "First select the words in the translation that it belongs on.");
    }
    const old = placed(target, original.dataset.mark), mark = original.cloneNode(false);
    if (isAtom(mark)) chosen.collapse(false);
    else mark.append(chosen.extractContents());
    chosen.insertNode(mark);
    for (const stale of [...old, ...placed(mark, mark.dataset.mark)]) stale.replaceWith(...stale.childNodes);
    // A selection that ended inside another mark has split it in two. The longer part keeps it.
    for (const other of marksIn(target)) {
      const [, ...rest] = placed(target, other.dataset.mark).sort((a, b) => b.textContent.length - a.textContent.length);
      for (const part of rest) part.replaceWith(...part.childNodes);
    }
    complain(target.closest("form"), null);
    changed(target);
  }

  function showMarks(target) {
    const pair = target.closest(".pair"), originals = marksIn(pair.querySelector(".source"));
    if (!originals.length) return;
    let bar = pair.querySelector(".marks");
    if (!bar) {
      bar = Object.assign(document.createElement("div"), { className: "marks" });
      bar.append(Object.assign(document.createElement("span"), { className: "hint", textContent: "Select words to mark as" }));
      for (const original of originals) {
        const text = original.textContent, label = text.length > 24 ? `${text.slice(0, 23)}…` : text;
        const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet" });
        button.textContent = label || `◆ ${original.dataset.mark}`;
        button.title = label ? "Emphasis or a link" : "A note, a picture or a line break";
        button.onmousedown = (event) => event.preventDefault(); // keeps the selection
        button.onclick = () => place(target, original);
        bar.append(button);
      }
      target.after(bar);
    }
    bar.querySelectorAll("button").forEach((button, index) => button.classList.toggle("lost", lost(target, originals[index])));
  }

  function changed(target) {
    const form = target.closest("form");
    target.parentElement.querySelector("textarea").value = segment(target);
    form.dataset.unsaved = "";
    form.querySelector(".savebar button").textContent = "Save this page";
    showMarks(target);
  }

  const on = (kind, handle) =>
    document.addEventListener(kind, (event) => event.target.matches?.(".target[contenteditable]") && handle(event.target, event));
  on("focusin", showMarks);
  on("input", changed);
  on("keydown", (target, event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // a segment is one paragraph
    if (event.ctrlKey || event.metaKey) target.closest("form").requestSubmit();
  });

  document.addEventListener(
    "submit",
    (event) => {
      const targets = [...event.target.querySelectorAll(".target")];
      targets.forEach(showMarks);
      const empty = targets.find((it) => !it.textContent.trim()), gone = event.target.querySelector(".lost");
      if (!empty && !gone) return;
      event.preventDefault();
      (empty ?? gone.closest(".pair").querySelector(".target")).focus();
      const advice = "Some emphasis, link or note is missing. Select its words, then press its red button.";
      complain(event.target, empty ? "Every paragraph needs a translation." : advice);
    },
    { capture: true },
  );
})();
