// A double tap does what one tap does. Its second half can go wrong in two ways, and both are stopped here.
(() => {
  const DOUBLE_TAP_MS = 600;
  const FINGER_PIXELS = 40;
  const RETRY_MS = 10_000;

  // 1. The next page has not arrived yet, so the tap would send the form again. The browser would then
  // drop the first answer, and with it the new session cookie that signing in sets.
  let sentAt = -Infinity;
  addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
    if (Date.now() - sentAt < RETRY_MS) event.preventDefault();
    else sentAt = Date.now();
  });
  addEventListener("pageshow", (event) => {
    if (event.persisted) sentAt = -Infinity; // Back has restored the page as it was left
  });

  // 2. The next page has arrived, so the tap would land on whatever is now under the finger.
  const earlier = JSON.parse(sessionStorage.getItem("last-tap"));
  let byFinger = false;
  addEventListener("pointerdown", (event) => (byFinger = event.pointerType !== "mouse"), { capture: true });

  function repeatsEarlierTap(tap) {
    if (!earlier || tap.time - earlier.time > DOUBLE_TAP_MS) return false;
    if (tap.repeatable && tap.repeatable === earlier.repeatable) return false; // "+" is meant to be tapped fast
    return Math.hypot(tap.x - earlier.x, tap.y - earlier.y) < FINGER_PIXELS;
  }

  addEventListener(
    "click",
    (event) => {
      const repeatable = event.target.closest("[data-repeatable]")?.dataset.repeatable;
      const tap = { time: Date.now(), x: event.screenX, y: event.screenY, repeatable };
      // A mouse counts its own clicks, across pages too, and a keyboard does not slip.
      const maySlip = byFinger || event.detail > 1;
      byFinger = false;
      if (maySlip && repeatsEarlierTap(tap)) {
        event.preventDefault();
        event.stopImmediatePropagation(); // nor is it a click on a suggestion
      } else {
        sessionStorage.setItem("last-tap", JSON.stringify(tap));
      }
    },
    { capture: true },
  );
})();
