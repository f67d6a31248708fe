import { morph } from "./morph.js";
import { parse, reach, report } from "./request.js";

// The part of a page with data-refresh is fetched again every so many seconds, while someone can see it.
async function refresh(part) {
  const paused = () => document.hidden || document.querySelector("[data-pause][aria-pressed=true]") || !getSelection().isCollapsed;
  try {
    if (!paused()) {
      const reply = await reach(location.href);
      if (reply.redirected) return location.assign(reply.url);
      const fresh = parse(await reply.text()).getElementById(part.id);
      if (!fresh) throw new TypeError("the page has failed");
      if (!paused()) morph(part, fresh);
    }
  } catch (error) {
    report(error);
  }
  schedule(part);
}

const schedule = (part) => setTimeout(() => refresh(part), 1000 * part.dataset.refresh);

document.querySelectorAll("[data-refresh]").forEach(schedule);
