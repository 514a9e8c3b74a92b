// The frame: which page is shown, the theme, and whether the server answers.

import * as monitor from "./data/monitor.js";
import { fill, h, part, refresh, svg } from "./dom.js";
import { takeIntent } from "./navigation.js";
import { backupsPage } from "./pages/backups.js";
import { changesPage } from "./pages/changes.js";
import { chartsPage } from "./pages/charts.js";
import { dataflowPage } from "./pages/dataflow.js";
import { lettersPage } from "./pages/letters.js";
import { nodesPage } from "./pages/nodes.js";
import { sqlPage } from "./pages/sql.js";
import { waitsPage } from "./pages/waits.js";
import { badge, callout, failure } from "./widgets/states.js";

/** @import { Page } from "./navigation.js" */

/** @type {{id: string, title: string, make: () => Page, icon: string, page?: Page}[]} */
const routes = [
  {
    id: "dataflow",
    title: "Dataflow",
    make: dataflowPage,
    icon: "M2 3h5v4H2zM2 13h5v4H2zM13 8h5v4h-5zM7 5c4 0 2 5 6 5M7 15c4 0 2-5 6-5",
  },
  { id: "charts", title: "Charts", make: chartsPage, icon: "M3 3v14h14M6 13l3-5 3 3 5-7" },
  { id: "sql", title: "SQL", make: sqlPage, icon: "M3 5l5 5-5 5M10 15h7" },
  { id: "changes", title: "Changes", make: changesPage, icon: "M2 10h4l2-6 4 12 2-6h4" },
  { id: "dead-letters", title: "Dead letters", make: lettersPage, icon: "M3 5h14v10H3zM3 5l7 6 7-6" },
  { id: "waits", title: "Waits", make: waitsPage, icon: "M10 3a7 7 0 100 14 7 7 0 000-14zM10 6v4l3 2" },
  { id: "nodes", title: "Nodes", make: nodesPage, icon: "M3 4h14v5H3zM3 11h14v5H3zM6 6.5h1M6 13.5h1" },
  { id: "backups", title: "Backups", make: backupsPage, icon: "M2 4h16v4H2zM4 8v8h12V8M8 11h4" },
];

const links = routes.map(({ id, title, icon }) =>
  h("a", { href: `#${id}` }, svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: icon })), title),
);

let visit = new AbortController();

function showPage() {
  const route = routes.find(({ id }) => location.hash === `#${id}`) ?? routes[0];
  visit.abort();
  visit = new AbortController();
  const page = (route.page ??= route.make());
  links.forEach((link, i) => (link.ariaCurrent = routes[i] === route ? "page" : null));
  document.title = `${route.title} · weir`;
  const heading = h("h1", { tabindex: "-1" }, route.title);
  fill(part("page"), heading, page.element);
  heading.focus();
  page.show(visit.signal, takeIntent());
}

/** @param {monitor.State} state */
function showStanding({ sample, error }) {
  const paused =
    sample?.paused && callout("warning", "The database is paused", "Sources, sinks and now() stand still until RESUME.");
  refresh(part("standing"), badge(error ? "unavailable" : sample?.paused ? "paused" : "running"));
  refresh(part("banner"), error ? failure(error, sample && "What is shown may be out of date. Trying again.") : paused);
  refresh(part("user"), sample && `as ${sample.user}`);
  document.body.classList.toggle("stale", Boolean(error));
}

function followTheme() {
  const select = /** @type {HTMLSelectElement} */ (part("theme"));
  const apply = () => (document.documentElement.dataset.theme = select.value);
  try {
    select.value = localStorage.getItem("weir.theme") ?? "system";
    select.addEventListener("change", () => localStorage.setItem("weir.theme", select.value));
  } catch {
    // The browser allows no storage, so the choice lasts until a reload.
  }
  select.addEventListener("change", apply);
  apply();
}

followTheme();
fill(part("pages"), ...links);
addEventListener("hashchange", showPage);
showPage();
monitor.watch(showStanding);
monitor.start();
