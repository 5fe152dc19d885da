// Keeps the page current, sends its forms to the API, and shows a chart's values under the pointer.

const PAUSE_MS = 2000;
const PATIENCE = 8; // the pause is at least so many times as long as the server took

const message = document.getElementById("message");
const tip = document.getElementById("tip");
const page = () => document.getElementById("page");

let latest = 0; // numbers the requests, so that a slow answer cannot replace a newer one
let editing = false;
let sending = false;
let pressed = false;
let offline = false;

function say(text) {
  message.textContent = text;
  message.hidden = !text;
}

// Nothing may change under someone who is typing, selecting, clicking or reading a quote to label.
function busy() {
  const inField = document.activeElement?.matches("input, select, textarea");
  const held = page().querySelector("[data-hold]");
  return editing || sending || pressed || inField || held || !getSelection().isCollapsed;
}

function replacePage(html) {
  const old = page();
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("page");
  for (const details of fresh.querySelectorAll("details[id]")) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }
  const focusable = (root) => [...root.querySelectorAll("a[href], button, summary")];
  const focus = focusable(old).indexOf(document.activeElement);
  const scrolls = [...old.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  old.replaceWith(fresh);
  focusable(fresh)[focus]?.focus({ preventScroll: true });
  fresh.querySelectorAll(".scroll").forEach((box, place) => (box.scrollLeft = scrolls[place] ?? 0));
}

async function refresh({ force = false } = {}) {
  const number = ++latest;
  const response = await fetch(location.href, { headers: { "If-None-Match": `"${page().dataset.stamp}"` } });
  if ([401, 404].includes(response.status)) return location.reload();
  if (response.status === 304) return;
  if (!response.ok) throw new Error((await response.json()).error);
  const html = await response.text();
  if (number === latest && (force || !busy())) replacePage(html);
}

async function follow() {
  const began = performance.now();
  if (!document.hidden && !busy()) {
    try {
      await refresh();
      if (offline) say("");
      offline = false;
    } catch {
      offline = true;
      say("The monitor does not answer, so this page may be out of date. Still trying.");
    }
  }
  setTimeout(follow, Math.min(Math.max(PAUSE_MS, PATIENCE * (performance.now() - began)), 60000));
}

async function send(form, submitter) {
  const [method, address] = form.dataset.action.split(" ");
  const body = method === "DELETE" ? null : JSON.stringify(Object.fromEntries(new FormData(form, submitter)));
  const response = await fetch(address, { method, body, headers: { "Content-Type": "application/json" } });
  if (!response.ok) throw new Error((await response.json()).error);
}

document.addEventListener("submit", async (event) => {
  if (!event.target.dataset.action) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  try {
    await send(event.target, event.submitter);
    editing = false;
    say("");
    await refresh({ force: true });
  } catch (error) {
    say(`That did not work. ${error.message}`);
  }
  sending = false;
});

document.addEventListener("input", (event) => (editing ||= event.target.form?.id === "verdict"));
document.addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(end, () => (pressed = false));
}

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...document.querySelectorAll("[data-key]")];
  buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

// A browser shows an SVG title late, and never on a touch screen.
document.addEventListener("pointerover", (event) => {
  const mark = event.target.closest(".readout, .dot");
  const title = mark?.querySelector("title");
  if (title) {
    mark.ariaLabel = title.textContent;
    title.remove();
  }
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.ariaLabel;
  const box = mark.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(Math.min(box.left + (box.width - tip.offsetWidth) / 2, room), 8)}px`;
  tip.style.top = `${scrollY + box.top - tip.offsetHeight - 6}px`;
});

setTimeout(follow, PAUSE_MS);
