import { offer } from "./draft.js";
import { check, stopChecking } from "./editor.js";
import { run } from "./job.js";
import "./refresh.js";
import { fieldsOf, target } from "./request.js";
import { direct } from "./view.js";

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  const job = button?.dataset.job ?? form.dataset.job;
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
  } else if (job) {
    event.preventDefault();
    stopChecking();
    run(form, button, job);
  } else if (form.hasAttribute("data-live") && !button?.hasAttribute("data-plain")) {
    event.preventDefault();
    check(form, button);
  } else if (form.hasAttribute("data-filter")) { // an address is for sharing, so it leaves out the empty fields
    event.preventDefault();
    const query = String(new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value)));
    location.assign(target(form) + (query && `?${query}`));
  } else if (form.hasAttribute("data-sign-out")) {
    sessionStorage.clear();
  }
});

const flip = (button, state) => button.setAttribute(state, button.getAttribute(state) !== "true");

document.addEventListener("click", async ({ target: clicked }) => {
  const button = clicked.closest("button");
  if (button?.hasAttribute("data-menu")) flip(button, "aria-expanded");
  if (button?.hasAttribute("data-pause")) flip(button, "aria-pressed");
  if (button?.hasAttribute("data-theme-switch")) {
    flip(button, "aria-pressed");
    document.documentElement.dataset.theme = button.getAttribute("aria-pressed") === "true" ? "dark" : "light";
    localStorage.setItem("theme", document.documentElement.dataset.theme);
  }
  if (button?.dataset.copy) {
    const text = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(text); // without TLS a browser has no clipboard, and the reader copies
    await navigator.clipboard?.writeText(text.textContent).then(() => (button.textContent = "Copied"), () => {});
  }
});

const theme = document.documentElement.dataset.theme;
document.querySelector("[data-theme-switch]")?.setAttribute("aria-pressed", theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);

// A reload must not say again what was done, or make a second key.
const here = new URL(document.querySelector("[data-address]")?.dataset.address ?? location.href, location.href);
here.searchParams.delete("done");

// The demo's link fills in the key. Only the reader signs in, so no link can choose whom they act as.
const key = document.querySelector("[type=password]");
function takeKey() {
  if (!key || !location.hash.startsWith("#key=")) return;
  key.value = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(history.state, "", location.pathname + location.search);
  key.form.querySelector("button").focus();
}
history.replaceState(history.state, "", here);
addEventListener("hashchange", takeKey);
takeKey();
direct(document);

const kept = offer();
if (kept) run(kept, null, kept.dataset.job, true);
