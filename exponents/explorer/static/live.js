// The form works without this script. It only saves a reload: a move of a control rewrites the
// address, and the page at that address supplies the parts marked `data-swap`.

const form = document.querySelector("form");
const outcome = document.querySelector("#outcome");
const silence = document.querySelector("#silence");
const PATIENCE = 200; // ms that a newer setting waits for the reply to an older one

let underWay = null; // the request whose reply is awaited
let timer = null;
let moving = null; // the control whose move has not ended; a whole move is one step of Back

function swapIn(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const numbers = page.querySelector("details");
  if (numbers) numbers.open = Boolean(document.querySelector("details[open]"));
  for (const part of page.querySelectorAll("[data-swap]")) {
    document.getElementById(part.id)?.replaceChildren(...part.childNodes);
  }
}

async function refresh() {
  clearTimeout(timer);
  timer = null;
  underWay?.abort();
  const request = (underWay = new AbortController());
  const address = location.href;
  try {
    const reply = await fetch(address, { signal: request.signal });
    if (!reply.ok) throw new Error(reply.statusText);
    const html = await reply.text();
    underWay = null;
    silence.hidden = true;
    if (address !== location.href) return refresh(); // only the latest setting is shown
    swapIn(html);
    outcome.removeAttribute("aria-busy");
  } catch {
    if (request.signal.aborted) return;
    underWay = null;
    silence.hidden = false;
    timer = setTimeout(refresh, 1000);
  }
}

function keepTwinsEqual(moved) {
  const [box, slider] = moved.parentElement.querySelectorAll("input");
  if (moved === slider) box.value = slider.value;
  else if (slider && box.value) {
    slider.max = Math.min(Math.max(slider.dataset.usual, box.value), box.max);
    slider.value = box.value;
  }
}

form.addEventListener("input", (event) => {
  keepTwinsEqual(event.target);
  const query = new URLSearchParams(new FormData(form));
  history[moving === event.target ? "replaceState" : "pushState"](null, "", `?${query}`);
  moving = event.target;
  for (const box of form.querySelectorAll("[type=number]")) {
    const { rangeUnderflow, rangeOverflow } = box.validity;
    if (!box.value || rangeUnderflow || rangeOverflow) query.delete(box.name); // it goes no further
  }
  for (const link of document.querySelectorAll("nav a")) {
    query.set("lesson", link.textContent);
    link.search = query;
  }
  outcome.setAttribute("aria-busy", "true");
  if (underWay) timer ??= setTimeout(refresh, PATIENCE);
  else refresh();
});
form.addEventListener("change", () => (moving = null));
addEventListener("popstate", () => location.reload());
