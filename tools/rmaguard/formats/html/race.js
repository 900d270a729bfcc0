// The two accesses of a race, each from its call to the call that completes it.
/* global svg, figure, shortened */
/* exported drawRace, isRace */

const RACE = {width: 1000, margin: 110, lane: 78, label: 44};

function isRace(finding) {
  return finding.sites.length > 1 && finding.sites[1].role === "conflict";
}

function fileAndLine(place) {
  return shortened(place.slice(place.lastIndexOf("/") + 1), RACE.label);
}

// A load or store has no completion, and is a point.
function drawAccess(site, y, [start, end]) {
  const labels = (x, style, call, place) => [
    svg("text", {class: style, x: x - 7, y: y - 26}, shortened(call, RACE.label)),
    svg("text", {class: "minor", x: x - 7, y: y - 13}, fileAndLine(place))];
  return svg("g", {class: "lane"},
    svg("text", {class: "name", x: 0, y: y + 4}, `rank ${site.rank}`),
    site.thread && svg("text", {class: "minor", x: 0, y: y + 20}, `thread ${site.thread}`),
    svg("line", {class: "axis", x1: RACE.margin - 30, x2: RACE.width - 10, y1: y, y2: y}),
    site.completedBy && [
      svg("g", {class: "epoch passive"},
        svg("rect", {x: start, y: y + 9, width: end - start, height: 18, rx: 4}),
        svg("text", {x: start + 6, y: y + 22},
          site.isCause ? "pending: the access to mend" : "pending")),
      svg("circle", {class: "tick", cx: end, cy: y, r: 3.5}),
      labels(end, "", site.completedBy, site.completion)],
    svg("path", {class: "fault", d: `M${start} ${y - 7}l7 7l-7 7l-7 -7z`}),
    labels(start, "fault", site.call, site.place));
}

// The access to mend comes first. Which of the two began first is not known.
function drawRace(finding) {
  const sides = finding.sites.slice(0, 2).sort((a, b) => b.isCause - a.isCause || a.rank - b.rank);
  const left = RACE.margin + 10;
  const spans = [[left, left + 420], [left + 100, left + 520]];
  const inWords = site => `rank ${site.rank}: ${site.call} at ${site.place}` +
    (site.completedBy ? `, pending until ${site.completedBy} at ${site.completion}` : "");
  return figure({
    kind: "race", title: "Race", description: sides.map(inWords).join("; "),
    remark: "No synchronisation lies between the end of one access and the start of the other.",
    width: RACE.width, height: 2 * RACE.lane + 4,
  }, sides.map((site, index) => drawAccess(site, 44 + index * RACE.lane, spans[index])));
}
