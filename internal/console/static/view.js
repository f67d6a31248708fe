// The pages that replies to forms bring have no address. They are kept here, for Back and Forward.
const views = new Map();
let current = 0;
let count = 0;

const capture = (page) => ({ title: page.title, main: page.querySelector("main"), sections: page.getElementById("sections") });

function restore(view) {
  document.title = view.title;
  document.querySelector("main").replaceWith(view.main);
  if (view.sections) document.getElementById("sections").replaceWith(view.sections);
  document.dispatchEvent(new Event("shown"));
}

export function show(page, inPlace = false) {
  if (!inPlace) {
    views.set(current, { ...capture(document), top: scrollY });
    current = performance.timeOrigin + ++count;
    history.pushState(current, "");
  }
  restore(capture(page));
  scrollTo(0, 0);
  direct(document) || document.querySelector("main").focus({ preventScroll: true });
}

addEventListener("popstate", ({ state }) => {
  if (state === null) return history.replaceState(current, ""); // a link within the page
  const view = views.get(state);
  if (state === current || !view) return;
  views.set(current, { ...capture(document), top: scrollY });
  current = state;
  restore(view);
  scrollTo(0, view.top);
});
history.replaceState(current, "");

// direct moves the focus to what the server has marked, or else to the first faulty field.
export function direct(root) {
  const marked = root.querySelector("[data-focus]");
  const faulty = root.querySelector("[aria-invalid]");
  let goal = !marked || marked.dataset.focus === "fault" ? (faulty ?? marked) : marked;
  if (goal && !goal.matches("[tabindex], [aria-invalid]")) {
    goal = goal.querySelector("input:not([type=hidden]), select, textarea") ?? goal.querySelector("button");
  }
  goal?.closest("details")?.setAttribute("open", "");
  goal?.focus({ preventScroll: true });
  goal?.scrollIntoView({ block: "center" });
  return Boolean(goal);
}
