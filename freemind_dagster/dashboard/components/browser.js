// Run once in each tab: see browser.py. Streamlit's sanitiser drops a script that holds a less-than sign.
(() => {
  if (window.freemind) return;
  window.freemind = true;

  const UNDO = "U";
  // Nobody reads a tweet in this many milliseconds: a press that follows another so soon is the same one.
  const BOUNCE = 400;
  const FIELD = "textarea, select, [contenteditable=true], input:not([type=checkbox], [type=radio])";
  const LAYER = "[role=dialog], [role=menu], [role=listbox], [data-testid=stPopoverBody]";
  let pressedAt = -BOUNCE;
  let undoWaits = false;

  const bouncing = () => BOUNCE > performance.now() - pressedAt;
  const drawn = () => document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]");
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.getClientRects().length);
  const buttonOf = (key) => shown(":is(button, a):has(kbd)").find((one) => one.querySelector("kbd").textContent === key);
  // A letter is the one printed on the key. On AZERTY, the top row types & é " where its digits are printed.
  const keyOf = (event) => /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key?.toUpperCase();

  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.closest?.("[class*=st-key-field-]")) event.target.blur();
    if (event.key?.length !== 1 || event.key === " " || event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.target.closest?.(FIELD)) return;
    const key = keyOf(event);
    const field = /^[A-Z]$/.test(key) && shown(`[class*=st-key-field-${key}-] :is(input, textarea)`)[0];
    if (field && !shown(LAYER).length) {
      event.preventDefault();
      return field.focus();
    }
    const button = buttonOf(key);
    if (button) event.stopImmediatePropagation();
    if (!button || event.repeat || shown(LAYER).length) return;
    event.preventDefault();
    if (key === UNDO) undoWaits = true;
    else if (!bouncing()) button.click();
  }, true);

  addEventListener("click", (event) => {
    // Streamlit learns of an edited reply only after the click that leaves the field.
    const reply = event.target.closest?.(".st-key-reply a[href*=in_reply_to]");
    if (reply) {
      const text = encodeURIComponent(document.querySelector(".st-key-reply textarea").value.toWellFormed());
      reply.href = `${reply.href.split("&text=")[0]}&text=${text}`;
    }
    if (!event.target.closest?.("button:has(kbd)")) return;
    // The second half of a double click would land on the next tweet's button.
    if (event.detail > 1) event.stopImmediatePropagation();
    else pressedAt = performance.now();
  }, true);

  setInterval(() => {
    if (!drawn()) return;
    // An undo waits for the page to show the decision that came just before it.
    if (undoWaits && !bouncing()) {
      undoWaits = false;
      buttonOf(UNDO)?.click();
    }
    for (const place of document.querySelectorAll(".fm-here")) {
      if (place.reached === place.className) continue;
      place.reached = place.className;
      place.scrollIntoView({ block: "center" });
    }
  }, 100);
})();
