// Keeps a page current. It fetches the page again, and replaces those parts marked `data-live` that have changed.
// `data-events` on <main> names a stream that says when to look; `data-refresh` is the seconds between looks without one.
"use strict";

const live = (() => {
  const main = document.querySelector("main");
  const parts = (page) => page.querySelectorAll("[data-live]");
  const served = new Map([...parts(document)].map((part) => [part.id, part.innerHTML]));
  const GAP_MILLISECONDS = 700;
  let stream, timer, looking = false, again = false, edits = 0;

  function finish(root) {
    for (const time of root.querySelectorAll("time")) {
      time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    }
    const onward = root.querySelector("[data-follow]");
    if (onward) {
      history.replaceState(null, "", location.pathname); // so that Back does not lead there again
      location.assign(onward.href);
    }
  }

  function replace(part, fresh) {
    const focused = part.contains(document.activeElement) && document.activeElement;
    const named = (root) => [...root.querySelectorAll("details")].map((details, index) => [details.id || index, details]);
    const before = new Map(named(part));
    const typed = [...part.querySelectorAll("input[id], textarea[id]")].filter(
      (it) => it.value !== it.defaultValue || (it.checked !== it.defaultChecked && !it.closest("[data-automatic]")),
    );
    served.set(part.id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
    for (const [name, details] of named(part)) details.open = Boolean(before.get(name)?.open);
    for (const field of typed) document.getElementById(field.id)?.replaceWith(field);
    if (focused) {
      const twin = [...part.querySelectorAll("a, button, summary")].find((it) => it.textContent === focused.textContent);
      (document.getElementById(focused.id) ?? twin)?.focus({ preventScroll: true });
    }
    finish(part);
  }

  async function look() {
    const before = edits;
    const answer = await fetch(location.href, { headers: { "Octavo-Script": "1" } });
    if (answer.status === 401 || answer.status === 404) {
      if (!document.querySelector("[data-unsaved], [aria-busy]")) location.reload();
    } else if (answer.ok) {
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (edits !== before) return void (again = true); // it was rendered before the reader's last change
      main.dataset.refresh = page.querySelector("main").dataset.refresh ?? "";
      document.title = page.title;
      for (const fresh of parts(page)) {
        const part = document.getElementById(fresh.id);
        const inUse = part?.querySelector("[data-unsaved], [aria-busy]");
        if (part && !inUse && served.get(part.id) !== fresh.innerHTML) replace(part, fresh);
      }
    }
  }

  async function refresh() {
    if (looking) return void (again = true);
    looking = true;
    clearTimeout(timer);
    do {
      again = false;
      await look().catch(() => {}); // offline for now; the timer tries again
      await new Promise((done) => setTimeout(done, GAP_MILLISECONDS));
    } while (again && !document.hidden);
    looking = false;
    wait();
  }

  function wait() {
    clearTimeout(timer);
    if (main.dataset.refresh && !document.hidden) timer = setTimeout(refresh, main.dataset.refresh * 1000);
  }

  // A browser allows a site only a few connections, so a tab that is out of sight gives up its stream.
  function follow() {
    stream?.close();
    if (main.dataset.events && !document.hidden) {
      stream = new EventSource(main.dataset.events);
      stream.onmessage = refresh;
    }
    wait();
  }

  document.addEventListener("visibilitychange", () => {
    follow();
    if (main.dataset.refresh && !document.hidden) refresh();
  });
  finish(document);
  follow();

  return {
    refresh,
    // The reader changed this element, so what is shown is no longer what was served.
    touched(element) {
      edits += 1;
      served.delete(element.closest("[data-live]")?.id);
    },
  };
})();
