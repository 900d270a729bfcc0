// The epochs of each rank and thread, in the order of its calls.
/* global svg, figure, shortened */
/* exported drawTimeline */

const EPOCH_KINDS = [
  {opener: "lock", closers: ["unlock"], style: "passive"},
  {opener: "lock_all", closers: ["unlock_all"], style: "passive"},
  {opener: "start", closers: ["complete"], style: "access"},
  {opener: "post", closers: ["wait", "test"], style: "exposure"},
  {opener: "fence", closers: ["fence"], style: "fence"},
];
const TIMELINE = {margin: 132, tail: 120, width: 1040, step: {least: 64, most: 170}, row: 22};

function verbOf(call) {
  return call.call.replace(/^MPI_(Win_)?/, "");
}

// A fence that no fence follows began no epoch if the window goes on in another mode.
function pairEpochs(calls) {
  let epochs = [];
  calls.forEach((call, index) => {
    const verb = verbOf(call);
    const isOpen = epoch => epoch.end === null && epoch.call.window === call.window;
    const closed = epochs.find(epoch =>
      isOpen(epoch) && epoch.kind.closers.includes(verb) && epoch.call.target === call.target);
    if (closed) {
      closed.end = index;
    }
    const kind = EPOCH_KINDS.find(each => each.opener === verb);
    if (kind) {
      epochs = epochs.filter(epoch => !(isOpen(epoch) && epoch.kind.opener === "fence"));
      epochs.push({kind, call, start: index, end: null});
    }
  });
  return epochs;
}

// Gives each epoch the first row that is free, and returns the number of rows.
function stackEpochs(epochs) {
  const ends = [];
  for (const epoch of epochs) {
    const free = ends.findIndex(end => end <= epoch.start);
    epoch.row = free < 0 ? ends.length : free;
    ends[epoch.row] = epoch.end === null ? Infinity : epoch.end;
  }
  return ends.length;
}

function nameEpoch({kind, call}, windows) {
  const target = call.target === null ? "" : ` on rank ${call.target}`;
  const what = {lock: `lock${target}`, lock_all: "lock on all"}[kind.opener] || kind.style;
  const name = call.name || `window ${windows.indexOf(call.window) + 1}`;
  return windows.length > 1 ? `${what}, ${name}` : what;
}

function drawEpoch(epoch, x, endX, top, windows) {
  const isOpen = epoch.end === null;
  const left = x(epoch.start);
  const width = (isOpen ? endX : x(epoch.end)) - left;
  const y = top + epoch.row * TIMELINE.row;
  const name = nameEpoch(epoch, windows);
  const place = epoch.call.place ? `, from ${epoch.call.place}` : "";
  const room = Math.floor((width - 10) / 6.3);
  return svg("g", {class: `epoch ${epoch.kind.style}${isOpen ? " open" : ""}`},
    svg("title", {}, `${name}${place}${isOpen ? ", not closed" : ""}`),
    svg("rect", {x: left + 1, y, width: width - 2, height: TIMELINE.row - 4, rx: 4}),
    svg("text", {x: left + 7, y: y + 13},
      shortened((name + place).length <= room ? name + place : name, room)));
}

function labelCall(call) {
  return verbOf(call) + (call.target === null ? "" : ` ${call.target}`);
}

function nameRanks(lane) {
  const ranks = [...lane.ranks];
  const isRange = ranks.length > 2 && ranks.every((rank, index) => rank === ranks[0] + index);
  const list = isRange ? `${ranks[0]}-${ranks[ranks.length - 1]}` : ranks.join(", ");
  return `${ranks.length > 1 ? "ranks" : "rank"} ${list}`;
}

// Lanes end together, since their ends are all that they are known to have in common.
function drawLane(lane, top, {endX, step, windows}) {
  const x = index => endX - (lane.calls.length - index) * step;
  const epochs = pairEpochs(lane.calls);
  const height = 44 + Math.max(stackEpochs(epochs), 0.5) * TIMELINE.row;
  const y = top + 26;
  const shapes = svg("g", {class: "lane"},
    svg("text", {class: "name", x: 0, y: y + 4},
      svg("title", {}, nameRanks(lane)), shortened(nameRanks(lane), 13)),
    lane.thread && svg("text", {class: "minor", x: 0, y: y + 20}, `thread ${lane.thread}`),
    svg("line", {class: "axis", x1: TIMELINE.margin - 30, x2: endX, y1: y, y2: y}),
    lane.calls.map((call, index) => [
      svg("circle", {class: "tick", cx: x(index), cy: y, r: 3.5}),
      svg("text", {class: "minor middle", x: x(index), y: y - 10},
        svg("title", {}, call.call), shortened(labelCall(call), 11)),
    ]),
    epochs.map(epoch => drawEpoch(epoch, x, endX, y + 9, windows)),
    lane.last && [
      svg("path", {class: "fault", d: `M${endX} ${y - 7}l7 7l-7 7l-7 -7z`}),
      svg("text", {class: "fault", x: endX + 12, y: y + 4}, shortened(lane.last, 24)),
    ]);
  return {shapes, height};
}

// A lane has `ranks`, `thread`, `calls`, and in `last` the call that the finding is about.
function drawTimeline(lanes) {
  const {margin, tail, width, step: {least, most}} = TIMELINE;
  const longest = Math.max(1, ...lanes.map(lane => lane.calls.length));
  const step = Math.min(most, Math.max(least, Math.floor((width - margin - tail) / longest)));
  const endX = margin + longest * step;
  const windows = [...new Set(lanes.flatMap(lane => lane.calls.map(call => call.window)))];
  let height = 0;
  const shapes = lanes.map(lane => {
    const drawn = drawLane(lane, height, {endX, step, windows});
    height += drawn.height;
    return drawn.shapes;
  });
  const description = lanes.map(lane =>
    `${nameRanks(lane)}: ${[...lane.calls.map(labelCall), lane.last || "…"].join(", ")}`)
    .join("; ");
  const lastLength = Math.max(0, ...lanes.map(lane => Math.min((lane.last || "").length, 24)));
  return figure({
    kind: "timeline", title: "Epochs", description, width: endX + 20 + 7.5 * lastLength, height,
    remark: "The latest calls of each rank, in its own order. A dashed epoch was not closed.",
  }, svg("line", {class: "now", x1: endX, x2: endX, y1: 8, y2: height - 6}), shapes);
}
