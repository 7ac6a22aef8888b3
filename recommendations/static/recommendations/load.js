// Fills each element that has data-alsobought-src with the fragment at that address. To load again, change it.
(() => {
  if (window.alsoboughtLoading) return; // every placeholder on the page includes this script
  window.alsoboughtLoading = true;

  const ADDRESSES = ["href", "src", "action", "formaction", "data-events"];
  const VIEWED = "alsobought_viewed";
  const MOST_VIEWED = 20;
  const PERSONAL = "data-alsobought-personal"; // marks an element that shows a customer's own suggestions
  let asked = new WeakMap(); // each element's latest request
  let first; // A new visitor is given a group by the first answer, so other requests wait for its cookie.

  function parsed(html, base) {
    const template = document.createElement("template");
    template.innerHTML = html;
    if (new URL(base).origin !== location.origin) {
      for (const name of ADDRESSES) {
        for (const element of template.content.querySelectorAll(`[${name}]:not([${name}^="#"])`)) {
          element.setAttribute(name, new URL(element.getAttribute(name), base));
        }
      }
    }
    return document.createRange().createContextualFragment(template.innerHTML); // so that its scripts run
  }

  // What the shopper has viewed stays in this browser, and is kept only while the server says that they consent.
  const viewed = {
    read() {
      try {
        return JSON.parse(localStorage.getItem(VIEWED)).map(String);
      } catch {
        return []; // nothing is stored yet, or the browser refuses storage
      }
    },
    write(ids) {
      try {
        if (ids.length) localStorage.setItem(VIEWED, JSON.stringify([...new Set(ids)].slice(0, MOST_VIEWED)));
        else localStorage.removeItem(VIEWED);
      } catch {
        // the browser refuses storage
      }
    },
  };

  async function fetched(address, ids) {
    const url = new URL(address, document.baseURI);
    if (ids) url.searchParams.set("remember", "true");
    for (const id of ids ?? []) url.searchParams.append("viewed", id);
    const response = await fetch(url, { credentials: "include" });
    const html = await response.text();
    if (response.status === 400 && html.includes('"viewed"')) viewed.write([]); // the shop's ids have changed
    if (!response.ok || response.redirected) throw new Error(`${response.status} ${html.slice(0, 200)}`);
    const isPersonal = /no-store/.test(response.headers.get("Cache-Control"));
    return { content: parsed(html, response.url), isPersonal };
  }

  async function load(element, request) {
    const product = element.dataset.alsoboughtViewed; // empty on a page that shows no single product
    const remembers = product !== undefined;
    let content, isPersonal;
    try {
      ({ content, isPersonal } = await fetched(request.address, remembers ? viewed.read() : null));
    } catch (error) {
      console.warn(`Suggestions were not loaded from ${request.address}`, error);
    }
    if (content && remembers) {
      const consent = content.querySelector("[data-alsobought-remember]");
      viewed.write(consent ? [product, ...viewed.read()].filter(Boolean) : []);
      consent?.remove();
    }
    if (asked.get(element) !== request) return; // a newer request is on its way
    element.toggleAttribute(PERSONAL, Boolean(isPersonal));
    element.replaceChildren(content ?? ""); // after a failure, the last product's suggestions must not stay
    if (content) element.dispatchEvent(new Event("alsobought:loaded", { bubbles: true }));
  }

  function loadAll() {
    for (const element of document.querySelectorAll("[data-alsobought-src]")) {
      const request = { address: element.dataset.alsoboughtSrc };
      if (asked.get(element)?.address === request.address) continue;
      // The browser, Turbo or htmx may have restored this page after its customer signed out.
      if (!asked.has(element) && element.hasAttribute(PERSONAL)) element.replaceChildren();
      asked.set(element, request);
      if (first) first.then(() => load(element, request));
      else first = load(element, request);
    }
  }

  const changes = { childList: true, subtree: true, attributeFilter: ["data-alsobought-src"] };
  new MutationObserver(loadAll).observe(document.documentElement, changes);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    asked = new WeakMap(); // Back has restored the page as it was left, so ask for everything again
    loadAll();
  });
  loadAll();
})();
