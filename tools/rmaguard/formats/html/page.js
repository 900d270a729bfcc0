// The header, the filters and the list.
/* global html, counted, findingElement, siteElement, severityOf, blames, profileElements */

const PAGE_LENGTH = 100;

function byId(id) {
  return document.getElementById(id);
}

// An incomplete run is never called clean.
function showHeader(report) {
  const count = severity => report.findings.filter(each => severityOf(each) === severity).length;
  const badges = ["error", "warning"].filter(count)
    .map(severity => [severity, counted(count(severity), severity)]);
  if (!report.complete || !report.checked) {
    badges.push(["warning", report.complete ? "not checked" : "incomplete"]);
  }
  if (badges.length === 0) {
    badges.push(["clean", "no errors or warnings"]);
  }
  byId("verdict").append(...badges.map(([style, text]) =>
    html("span", {class: `badge ${style}`}, text)));
  document.title = `rmaguard: ${badges.map(([, text]) => text).join(", ")}`;
  const jobs = report.jobs.map(job => `${job.program || "unknown program"} on ` +
    `${counted(job.ranks, "rank")}${job.mpi ? `, ${job.mpi}` : ""}`);
  for (const job of new Set(jobs)) {
    const times = jobs.filter(each => each === job).length;
    byId("jobs").append(html("li", {}, job, times > 1 && ` (${times} jobs)`));
  }
  byId("no-script").remove();
}

// Fills a menu with the values that findings have, and returns the test for the chosen one.
function menuFilter(menu, findings, valuesOf) {
  const counts = new Map();
  for (const value of findings.flatMap(valuesOf)) {
    counts.set(value, (counts.get(value) || 0) + 1);
  }
  const values = [...counts.keys()].sort();
  values.forEach((value, index) =>
    menu.append(html("option", {value: index}, `${value || "unnamed"} (${counts.get(value)})`)));
  return finding => menu.value === "" || valuesOf(finding).includes(values[menu.value]);
}

function involvesRank(finding, rank) {
  return blames(finding, rank) || finding.sites.some(site => site.rank === rank);
}

function containsText(finding, text) {
  const words = finding.sites.flatMap(site => [site.place, site.function]);
  return [finding.message, finding.place, finding.tests, ...words]
    .join("\n").toLowerCase().includes(text);
}

function showFindings(report) {
  const {findings} = report;
  const [form, list, more, rank, text] = ["filters", "findings", "more", "rank", "text"].map(byId);
  const filters = [
    menuFilter(byId("rule"), findings, finding => [finding.rule]),
    menuFilter(byId("window"), findings, finding => finding.windows),
    menuFilter(byId("severity"), findings, finding => [severityOf(finding)]),
    finding => rank.value === "" || involvesRank(finding, rank.valueAsNumber),
    finding => text.value === "" || containsText(finding, text.value.toLowerCase()),
  ];
  let matches = [];
  const showMore = () => {
    const shown = list.children.length;
    const added = matches.slice(shown, shown + PAGE_LENGTH)
      .map(finding => findingElement(finding, report, finding === matches[0]));
    list.append(...added);
    more.hidden = list.children.length === matches.length;
    return added;
  };
  const refresh = () => {
    matches = findings.filter(finding => filters.every(passes => passes(finding)));
    byId("matches").textContent =
      `${matches.length.toLocaleString("en")} of ${counted(findings.length, "finding")}`;
    list.replaceChildren();
    showMore();
  };
  form.addEventListener("input", refresh);
  form.addEventListener("reset", () => setTimeout(refresh)); // the event comes before the reset
  form.addEventListener("submit", event => event.preventDefault());
  more.addEventListener("click", () => showMore()[0].firstChild.focus());
  form.hidden = findings.length === 0;
  refresh();
}

function showWaiting(report) {
  if (report.waiting.length > 0) {
    byId("waiting").append(html("h2", {}, "What ranks were waiting for when last seen"),
      ...report.waiting.slice(0, PAGE_LENGTH).map(site => siteElement(site, report)));
  }
  if (report.waiting.length > PAGE_LENGTH) {
    byId("waiting").append(html("p", {}, "There are more; --format json lists them all."));
  }
}

{
  const report = JSON.parse(byId("data").textContent);
  showHeader(report);
  showFindings(report);
  showWaiting(report);
  if (report.profile) {
    byId("profile").append(...profileElements(report.profile));
  }
}
