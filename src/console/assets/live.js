// Every page works without this. It keeps the parts that are marked data-live up to date, and shows that a form is on its way.

const GIVE_UP_MS = 10_000;
const RETRY_MS = 3000;

const connection = document.getElementById("connection");
/** Each part as the server last sent it, so that what a person has opened or typed does not count as a change. */
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let refreshMs = Number(document.body.dataset.refreshMs);
let timer = 0;
let leaving = false;

function schedule(delayMs = refreshMs) {
  clearTimeout(timer);
  if (refreshMs > 0) timer = setTimeout(() => void refresh(), delayMs);
}

async function refresh() {
  if (document.hidden || leaving) return;
  try {
    const response = await fetch(location.href, {
      headers: { "readback-refresh": "1" },
      redirect: "manual",
      signal: AbortSignal.timeout(GIVE_UP_MS),
    });
    // The sign-in has ended. This leads through the sign-in page and back, and never sends a form again.
    if (response.type === "opaqueredirect") {
      if (!isTyping()) return location.replace(location.pathname + location.search);
      tell("Your sign-in has ended. What you have typed is kept when you send it.");
      return schedule();
    }
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (leaving) return;
    document.title = page.title;
    refreshMs = Number(page.body.dataset.refreshMs);
    const place = placeOfDecision();
    for (const fresh of page.querySelectorAll("[data-live]")) update(fresh);
    if (placeOfDecision() !== place) disarm();
    tell("");
    schedule();
  } catch {
    tell("The proxy is not answering, so this page may be out of date. Trying again…");
    schedule(RETRY_MS);
  }
}

function isTyping() {
  const reason = document.querySelector("[name=reason]:not([type=hidden])");
  return reason instanceof HTMLInputElement && reason.value !== reason.defaultValue;
}

/** @param {string} text */
function tell(text) {
  if (connection && connection.textContent !== text) connection.textContent = text;
}

/** @param {Element} fresh */
function update(fresh) {
  const part = document.getElementById(fresh.id);
  if (!part || sent.get(fresh.id) === fresh.innerHTML) return;
  const selection = getSelection();
  if (selection && !selection.isCollapsed && part.contains(selection.anchorNode)) return;
  sent.set(fresh.id, fresh.innerHTML);

  /** @param {Element} element */
  const nameOf = (element) => element.getAttribute("href") ?? element.textContent;
  const { activeElement } = document;
  const focused = activeElement && part.contains(activeElement) ? nameOf(activeElement) : undefined;
  const opened = new Set([...part.querySelectorAll("details[open] > summary")].map(nameOf));
  part.replaceChildren(...fresh.childNodes);
  for (const summary of part.querySelectorAll("summary"))
    summary.parentElement?.toggleAttribute("open", opened.has(nameOf(summary)));
  const again = [...part.querySelectorAll("a, summary")].find((each) => nameOf(each) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

const placeOfDecision = () => document.querySelector(".decides")?.getBoundingClientRect().top;

/** Starts the pause again in which a button that decides takes no click. See `.decides` in forms.css. */
function disarm() {
  const button = document.querySelector(".decides");
  button?.classList.remove("decides");
  // Reading the layout ends the old animation.
  button?.getBoundingClientRect();
  button?.classList.add("decides");
}

// The second click of a double click was aimed at whatever stood here before, however slow it was.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest(".decides")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  // A second tap would be answered with "no longer pending", in place of the first one's success.
  if (leaving && event.submitter?.ariaBusy === "true") return event.preventDefault();
  leaving = true;
  if (event.submitter) event.submitter.ariaBusy = "true";
  setTimeout(resume, GIVE_UP_MS);
});

function resume() {
  leaving = false;
  for (const button of document.querySelectorAll("[aria-busy]")) button.ariaBusy = null;
  schedule(0);
}

// As a modal, the dialog keeps the focus, closes on Escape and lets no click through.
const sheet = document.querySelector("dialog");
document.addEventListener("click", (event) => {
  if (!sheet || !(event.target instanceof Element) || !event.target.closest("[popovertarget]")) return;
  event.preventDefault();
  if (sheet.open) sheet.close();
  else sheet.showModal();
});
sheet?.addEventListener("close", () => {
  document.getElementById("open-reject")?.focus();
  disarm();
});
sheet?.addEventListener("keydown", (event) => {
  const stops = [...sheet.querySelectorAll("input:not([type=hidden]), button")];
  const [from, to] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (event.key !== "Tab" || event.target !== from || !(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
});
addEventListener("pageshow", (event) => event.persisted && resume());
document.addEventListener("visibilitychange", () => {
  disarm();
  schedule(0);
});
// A click that only brings the window to the front decides nothing.
addEventListener("focus", disarm);
schedule();
