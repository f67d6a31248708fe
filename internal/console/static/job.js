import { forget } from "./draft.js";
import { ask, fieldsOf, parse, report, target } from "./request.js";
import { direct, show } from "./view.js";

const dialog = document.getElementById("job");
const bar = dialog.querySelector("progress");
const stage = document.getElementById("job-stage");
const quickMilliseconds = 250;
const stages = { indexing: "events indexed", replaying: "calls replayed", verifying: "events verified" };

let running = null;
dialog.addEventListener("close", () => dialog.open || running?.abort());

function hear({ stage: name, done, total }) {
  if (total > 0) bar.value = done / total;
  else bar.removeAttribute("value");
  stage.textContent = `${done.toLocaleString("en")}${total > 0 ? ` of ${total.toLocaleString("en")}` : ""} ${stages[name] ?? "events checked"}`;
}

// run sends a form that may take long. Cancel closes the connection, which stops the work on the server.
export async function run(form, button, title, inPlace = false) {
  if (running) return;
  running = new AbortController();
  document.getElementById("job-title").textContent = title;
  stage.textContent = "";
  bar.removeAttribute("value");
  // What seals must not look as if it could be taken back.
  const opening = form.hasAttribute("data-final") ? 0 : setTimeout(() => dialog.showModal(), quickMilliseconds);
  try {
    const reply = await ask(target(form, button), fieldsOf(form, button), running.signal, hear).finally(() => {
      running = null;
      clearTimeout(opening);
      dialog.close();
    });
    if (reply.go?.includes("done=") && form.elements.draft) forget();
    if (reply.go) return location.assign(reply.go);
    const page = parse(reply.page);
    const part = form.dataset.into && !page.querySelector("main > [role=alert]") && page.getElementById(form.dataset.into);
    if (!part) return show(page, inPlace);
    document.getElementById(form.dataset.into).replaceWith(part);
    direct(part) || part.querySelector("button").focus();
  } catch (error) {
    report(error);
  }
}
