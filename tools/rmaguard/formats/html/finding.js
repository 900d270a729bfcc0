// One finding: a line that opens to its figures and sites.
/* global html, counted, drawTimeline, drawRace, isRace, drawCycle, drawBytes */
/* exported findingElement, siteElement, severityOf, blames */

function severityOf(finding) {
  return finding.suppressed ? "suppressed" : finding.severity;
}

function blames(finding, rank) {
  return finding.ranks.some(([first, last]) => first <= rank && rank <= last);
}

function excerptElement(site, report) {
  const lines = site.excerpt === null ? [] : report.excerpts[site.excerpt];
  return lines.length > 0 && html("pre", {class: "scroll"}, lines.map(([number, text]) =>
    html(number === site.line ? "mark" : "span", {},
      html("span", {class: "number"}, String(number)), text, "\n")));
}

function placeElement(frame, preposition) {
  return [frame.function && [preposition, " ", html("code", {}, frame.function), " "],
    "at ", html("code", {}, frame.place)];
}

function siteElement(site, report) {
  const callers = site.callers.map(index => report.frames[index]);
  const isAtFault = ["call", "access", "conflict", "wait", "partner"].includes(site.role);
  return html("section", {class: isAtFault ? "site" : "site background"},
    html("p", {}, html("b", {}, site.title), " ", placeElement(site, "in")),
    site.detail && html("p", {class: "detail"}, site.detail),
    excerptElement(site, report),
    site.wrapper &&
      html("p", {class: "detail"}, "through a wrapper ", placeElement(site.wrapper, "in")),
    callers.length > 0 && html("ol", {class: "callers"}, callers.map(frame =>
      html("li", {}, "called ", placeElement(frame, "from"), excerptElement(frame, report)))));
}

function waitOf(finding, rank, thread) {
  return finding.sites.find(site => ["call", "wait", "bystander"].includes(site.role) &&
    site.rank === rank && (!thread || !site.thread || site.thread === thread));
}

// A rank's first thread is the one that found the fault. All ranks at fault made the same call.
function siteOn(finding, rank, thread, isFirst) {
  if (finding.cycle) {
    return waitOf(finding, rank, thread);
  }
  const partner = finding.sites.find(site => site.role === "partner" && site.rank === rank);
  return isFirst && (partner || (blames(finding, rank) && finding.sites[0]));
}

// Ranks that did just the same share a lane.
function lanesOf(finding, report) {
  const lanes = new Map();
  for (const {rank, threads} of finding.epochs) {
    threads.forEach(({thread, calls}, index) => {
      const site = siteOn(finding, rank, thread, index === 0);
      const lane = {site, thread: threads.length > 1 && thread};
      const key = JSON.stringify([lane.thread, finding.sites.indexOf(site), calls]);
      if (!lanes.has(key)) {
        lanes.set(key, {...lane, ranks: new Set(), calls: calls.map(call => report.calls[call])});
      }
      lanes.get(key).ranks.add(rank);
    });
  }
  return [...lanes.values()];
}

function factsOf(finding) {
  const names = finding.windows.filter(Boolean).map(name => `"${name}"`);
  return [
    `Seen ${finding.count > 1 ? counted(finding.count, "time") : "once"} on ${finding.rankNames}`,
    names.length > 0 && `window ${names.join(", ")}`,
    finding.tests && `test ${finding.tests}`,
    finding.folded && `stands for ${counted(finding.folded, "more finding")}`,
    finding.section && `MPI 5.0, section ${finding.section}`,
    finding.suppressedBy && `suppressed by ${finding.suppressedBy}`,
  ].filter(Boolean).join(" · ");
}

function bodyElement(finding, report) {
  const lanes = lanesOf(finding, report);
  const [fault, ...others] = finding.sites.map(site => siteElement(site, report));
  return html("div", {class: "body"},
    html("p", {class: "facts"}, factsOf(finding)),
    finding.hint && html("p", {class: "hint"}, html("b", {}, "Hint:"), " ", finding.hint),
    isRace(finding) && drawRace(finding),
    !finding.cycle && fault,
    finding.cycle && drawCycle(finding.cycle, rank => waitOf(finding, rank)),
    finding.bytes && drawBytes(finding.bytes),
    lanes.length > 0 && !isRace(finding) && drawTimeline(lanes),
    finding.cycle && fault,
    others);
}

// The body is built when it is first opened, which keeps a long list quick.
function findingElement(finding, report, isOpen) {
  const severity = severityOf(finding);
  const element = html("details", {class: `finding ${severity}`},
    html("summary", {},
      html("span", {class: "badge"}, severity), " ",
      html("span", {class: "message"}, finding.message, finding.repaired && " (repaired)"), " ",
      html("span", {class: "where"},
        html("code", {class: "rule"}, finding.rule), " ", html("code", {}, finding.place))));
  const fill = () => {
    if (element.open && element.children.length === 1) {
      element.append(bodyElement(finding, report));
    }
  };
  element.addEventListener("toggle", fill);
  element.open = isOpen;
  fill();
  return element;
}
