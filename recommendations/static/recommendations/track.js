// Reports each suggestion once when it comes into view, and once when it is clicked.
(() => {
  if (window.alsoboughtTracking) return; // every tag on the page includes this script
  window.alsoboughtTracking = true;

  const SUGGESTION = "[data-alsobought]";
  const TOKENS_AT_ONCE = 100; // the server takes 200, and browsers limit the size of a keepalive request
  // By token, not by element: going back, Turbo and htmx show a copy of the page that was already counted.
  const reported = { impressions: new Set(), clicks: new Set() };
  const watched = new WeakMap(); // each element's token when it was last looked at
  let address = document.currentScript?.dataset.events;

  function unreported(kind, elements) {
    const tokens = elements.map((element) => element.dataset.alsobought);
    return tokens.filter((token) => token && !reported[kind].has(token) && reported[kind].add(token));
  }

  function report(seen, clicked) {
    // jQuery's .html() runs a copy of this script that has no attributes, and leaves the original in the page.
    address ??= document.querySelector("script[data-events][src*='recommendations/track']")?.dataset.events;
    if (!address) return;
    const impressions = unreported("impressions", seen);
    const clicks = unreported("clicks", clicked);
    while (impressions.length || clicks.length) {
      fetch(address, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({
          impressions: impressions.splice(0, TOKENS_AT_ONCE),
          clicks: clicks.splice(0, TOKENS_AT_ONCE),
        }),
        credentials: "include", // the page may be on another origin than the shop
        keepalive: true, // a click is leaving the page
      }).catch(() => {});
    }
  }

  const inView = new IntersectionObserver(
    (entries) => report(entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target), []),
    { threshold: 0.5 },
  );

  function watch() {
    for (const element of document.querySelectorAll(SUGGESTION)) {
      if (watched.get(element) === element.dataset.alsobought) continue;
      watched.set(element, element.dataset.alsobought);
      inView.unobserve(element); // a morphing page gives an element that is already in view another product
      inView.observe(element);
    }
  }
  // The whole document, because Turbo replaces the body.
  const changes = { childList: true, subtree: true, attributeFilter: ["data-alsobought"] };
  new MutationObserver(watch).observe(document.documentElement, changes);
  watch();

  function onClick(event) {
    const control = event.button < 2 && event.target.closest("a, button, [type=submit]");
    if (!control) return;
    // A bundle's "add all" is a click on each product that it suggests.
    const bundle = control.closest(".alsobought-purchase")?.closest(".alsobought-bundle");
    const clicked = bundle ? [...bundle.querySelectorAll(SUGGESTION)] : [control.closest(SUGGESTION)].filter(Boolean);
    report(clicked, clicked);
  }
  document.addEventListener("click", onClick, true);
  document.addEventListener("auxclick", onClick, true);
})();
