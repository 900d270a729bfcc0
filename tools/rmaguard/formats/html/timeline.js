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
const TIMELINE = {width: 1000, margin: 128, steps: 12, longestStep: 170, row: 22, label: 24};

function verbOf(call) {
  return call.call.replace(/^MPI_(Win_)?/, "");
}

function targetOf(call) {
  return call.target === null ? "" : ` ${call.target}`;
}

function labelCall(call) {
  return verbOf(call) + targetOf(call);
}

// Calls that the record holds from their start on. A test is recorded only once it has succeeded.
function isRecorded(site) {
  const verb = verbOf(site);
  return verb !== "test" &&
    EPOCH_KINDS.some(kind => kind.opener === verb || kind.closers.includes(verb));
}

// Finds the lane's site among its calls. It is `last` if the lane ends with it, and then opens and
// closes nothing. A fault that came to light only later is at the index `marked`.
function locateSite(lane) {
  const {calls, site} = lane;
  if (!site || !isRecorded(site)) {
    return {...lane, last: site ? site.call : "", marked: -1};
  }
  const marked = calls.map(call => call.call === site.call &&
    (!call.place || `/${site.place}`.endsWith(`/${call.place}`))).lastIndexOf(true);
  if (marked < 0 || marked < calls.length - 1) {
    return {...lane, last: "", marked};
  }
  const last = site.call + targetOf(calls[marked]);
  return {...lane, calls: calls.slice(0, -1), last, marked: -1};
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

// From the fullest to the shortest.
function namesOf({kind, call}, windows) {
  const short = kind.style === "passive" ? labelCall(call) : kind.style;
  const what = kind.opener === "lock" ? `lock on rank ${call.target}` : short;
  const name = call.name || `window ${windows.indexOf(call.window) + 1}`;
  const whole = windows.length > 1 ? `${what}, ${name}` : what;
  return [call.place ? `${whole}, from ${call.place}` : whole, whole, what, short];
}

function drawEpoch(epoch, x, top, {endX, windows}) {
  const isOpen = epoch.end === null;
  const left = Math.max(x(epoch.start), TIMELINE.margin - 30);
  const width = (isOpen ? endX : x(epoch.end)) - left;
  const y = top + epoch.row * TIMELINE.row;
  const names = namesOf(epoch, windows);
  const room = Math.floor((width - 10) / 6.2);
  return svg("g", {class: `epoch ${epoch.kind.style}${isOpen ? " open" : ""}`},
    svg("title", {}, names[0], isOpen && ", not closed"),
    svg("rect", {x: left + 1, y, width: width - 2, height: TIMELINE.row - 4, rx: 4}),
    svg("text", {x: left + 6, y: y + 13}, names.find(name => name.length <= room)));
}

function drawDiamond(x, y) {
  return svg("path", {class: "fault", d: `M${x} ${y - 7}l7 7l-7 7l-7 -7z`});
}

function nameRanks(lane) {
  const ranks = [...lane.ranks];
  const isRange = ranks.length > 2 && ranks.every((rank, index) => rank === ranks[0] + index);
  const list = isRange ? `${ranks[0]}-${ranks[ranks.length - 1]}` : ranks.join(", ");
  return `${ranks.length > 1 ? "ranks" : "rank"} ${list}`;
}

// Lanes end together, since their ends are all that they are known to have in common.
function drawLane(lane, top, layout) {
  const {endX, step} = layout;
  const x = index => endX - (lane.calls.length - index) * step;
  const firstShown = lane.calls.length - TIMELINE.steps;
  const epochs = pairEpochs(lane.calls).filter(({end}) => end === null || end >= firstShown);
  const height = 44 + Math.max(stackEpochs(epochs), 0.5) * TIMELINE.row;
  const y = top + 26;
  const shapes = svg("g", {class: "lane"},
    svg("text", {class: "name", x: 0, y: y + 4},
      svg("title", {}, nameRanks(lane)), shortened(nameRanks(lane), 12)),
    lane.thread && svg("text", {class: "minor", x: 0, y: y + 20}, `thread ${lane.thread}`),
    svg("line", {class: "axis", x1: TIMELINE.margin - 30, x2: endX, y1: y, y2: y}),
    lane.calls.map((call, index) => index >= firstShown && [
      index === lane.marked
        ? drawDiamond(x(index), y) : svg("circle", {class: "tick", cx: x(index), cy: y, r: 3.5}),
      svg("text", {class: `minor middle${index === lane.marked ? " fault" : ""}`,
        x: x(index), y: y - 10}, labelCall(call)),
    ]),
    epochs.map(epoch => drawEpoch(epoch, x, y + 9, layout)),
    lane.last && [
      drawDiamond(endX, y),
      svg("text", {class: "fault", x: endX + 12, y: y + 4}, shortened(lane.last, TIMELINE.label)),
    ]);
  return {shapes, height};
}

// A lane has `ranks`, `thread`, `calls`, and the `site` that the finding has on it, if any.
function drawTimeline(givenLanes) {
  const {width, margin, longestStep, label} = TIMELINE;
  const lanes = givenLanes.map(locateSite);
  const most = measure => Math.max(1, ...lanes.map(measure));
  const steps = Math.min(TIMELINE.steps, most(lane => lane.calls.length));
  const tail = 16 + 8 * Math.min(label, most(lane => lane.last.length));
  const step = Math.min(longestStep, Math.floor((width - margin - tail) / steps));
  const endX = margin + steps * step;
  const windows = [...new Set(lanes.flatMap(lane => lane.calls.map(call => call.window)))];
  let height = 0;
  const shapes = lanes.map(lane => {
    const drawn = drawLane(lane, height, {endX, step, windows});
    height += drawn.height;
    return drawn.shapes;
  });
  const inWords = lane =>
    `${nameRanks(lane)}: ${[...lane.calls.map(labelCall), lane.last].filter(Boolean).join(", ")}`;
  return figure({
    kind: "timeline", title: "Epochs", description: lanes.map(inWords).join("; "),
    remark: "Each rank's latest calls, in its own order. A dashed epoch was not closed.",
    width: endX + tail, height,
  }, svg("line", {class: "now", x1: endX, x2: endX, y1: 8, y2: height - 6}), shapes);
}
