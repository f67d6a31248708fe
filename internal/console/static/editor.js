import { keep } from "./draft.js";
import { morph } from "./morph.js";
import { ask, fieldsOf, parse, report } from "./request.js";
import { direct, show } from "./view.js";

const typingMilliseconds = 200;
let timer = 0;
let checking = null;
let commanding = false;

export function stopChecking() {
  clearTimeout(timer);
  checking?.abort();
}

// check has the server lay out the form again. A reply is dropped if the form has changed since.
export async function check(form, button) {
  if (commanding) return;
  stopChecking();
  const fields = fieldsOf(form, button);
  if (button?.hasAttribute("formaction")) fields.set("insist", "yes");
  checking = new AbortController();
  commanding = Boolean(button);
  const touched = new Set(); // while a button's reply is on its way
  form.addEventListener("input", ({ target: field }) => touched.add(field), { signal: checking.signal });
  try {
    const reply = await ask(form.getAttribute("action"), fields, checking.signal).finally(() => (commanding = false));
    if (!form.isConnected) return;
    if (reply.go) return location.assign(reply.go);
    const page = parse(reply.page);
    if (!page.querySelector("[data-live]")) return show(page);
    const typed = [...touched].map((field) => [field, field.value, field.checked]);
    morph(document.querySelector("main"), page.querySelector("main"));
    if (button && typed.length === 0) direct(form);
    for (const [field, value, checked] of typed) Object.assign(field, { value, checked });
    if (typed.length > 0) check(form);
    keep(form);
  } catch (error) {
    report(error);
  }
}

document.addEventListener("input", ({ target: field }) => {
  const form = field.closest("[data-live]");
  if (!form) return;
  keep(form);
  if (commanding) return;
  stopChecking();
  timer = setTimeout(() => check(form), field.matches("select, [type=checkbox]") ? 0 : typingMilliseconds);
});
