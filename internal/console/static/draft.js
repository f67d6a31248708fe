// The last draft outlives a reload, or a look at another page, in this tab's storage.
import { fieldsOf } from "./request.js";

const address = () => location.pathname + location.search;

export function keep(form) {
  if (form.querySelector(".rule") || form.elements.rest.value) {
    sessionStorage.setItem("draft", JSON.stringify({ address: address(), fields: String(fieldsOf(form)) }));
  }
}

export const forget = () => sessionStorage.removeItem("draft");

// offer returns the form that opens the draft, if the reader has come back to the page where it was made.
export function offer() {
  const form = document.getElementById("kept");
  const draft = JSON.parse(sessionStorage.getItem("draft"));
  if (!form || !draft) return null;
  form.elements.draft.value = draft.fields;
  form.hidden = false;
  return draft.address === address() && performance.getEntriesByType("navigation")[0]?.type !== "navigate" ? form : null;
}

document.addEventListener("shown", () => {
  const form = document.querySelector("[data-live]");
  if (form && !form.closest("main").querySelector("#kept:not([hidden])")) keep(form);
});
