// The profile: advice, sortable tables of call sites and windows, and the traffic between ranks.
/* global html */
/* exported profileElements */

const ROWS_SHOWN = 12;
const PICTURE_SIDE = 512;

function scaled(number, units) {
  const step = Math.min(Math.floor(Math.log10(Math.max(number, 1) * 1.0005) / 3), units.length - 1);
  return `${Number((number / 1000 ** step).toPrecision(3))} ${units[step]}`;
}

const timeText = ns => scaled(ns, ["ns", "µs", "ms", "s"]);
const bytesText = bytes => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);

const PROFILE_COLUMNS = [
  ["time", "Time", row => timeText(row.time)],
  ["calls", "Calls", row => row.calls.toLocaleString("en")],
  ["bytes", "Bytes", row => row.bytes ? bytesText(row.bytes) : ""],
  ["least", "Least on a rank", row => timeText(row.least)],
  ["most", "Most (rank)", row => `${timeText(row.most)} (${row.rank})`],
];

function profileRow(row, longest) {
  const bar = `--share: ${(100 * row.time / longest).toFixed(1)}%`;
  return html("tr", {},
    html("td", {}, row.call && html("b", {}, `${row.call} `), row.place,
      row.remarks.map(remark => html("div", {class: "detail"}, remark))),
    PROFILE_COLUMNS.map(([key, , text]) =>
      html("td", key === "time" ? {class: "bar", style: bar} : {}, text(row))));
}

function profileTable(title, rows) {
  const longest = Math.max(rows.length && rows[0].time, 1);
  const body = html("tbody", {});
  const more = html("button", {type: "button"}, `Show all ${rows.length.toLocaleString("en")}`);
  more.hidden = rows.length <= ROWS_SHOWN;
  const fill = () => body.replaceChildren(
    ...rows.slice(0, more.hidden ? rows.length : ROWS_SHOWN).map(row => profileRow(row, longest)));
  const heads = [["call", title], ...PROFILE_COLUMNS].map(([key, name]) => {
    const button = html("button", {type: "button"}, name);
    const head = html("th", key === "time" ? {"aria-sort": "descending"} : {}, button);
    button.addEventListener("click", () => {
      const order = head.getAttribute("aria-sort");
      const rises = order ? order === "descending" : key === "call";
      heads.forEach(each => each.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", rises ? "ascending" : "descending");
      rows.sort((a, b) => (rises ? 1 : -1) *
        (key === "call" ? (a.call + a.place).localeCompare(b.call + b.place) : a[key] - b[key]));
      fill();
    });
    return head;
  });
  more.addEventListener("click", () => {
    more.hidden = true;
    fill();
  });
  fill();
  return html("div", {class: "scroll"},
    html("table", {}, html("thead", {}, html("tr", {}, heads)), body), more);
}

// The shade follows the logarithm of the bytes, so that light traffic still shows.
function trafficFigure({ranks, perCell, side, cells}) {
  const used = cells.filter(Boolean);
  if (used.length === 0) {
    return null;
  }
  const most = used.reduce((a, b) => Math.max(a, b));
  const least = Math.min(used.reduce((a, b) => Math.min(a, b)), most / 10);
  const canvas = html("canvas", {width: side, height: side, role: "img",
    "aria-label": `Bytes between each pair of ${ranks} ranks`,
    style: `width: ${Math.min(PICTURE_SIDE, side * 64)}px`});
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#2f7bdb";
  cells.forEach((bytes, index) => {
    pen.globalAlpha = bytes && 0.15 + 0.85 * Math.log(bytes / least) / Math.log(most / least);
    pen.fillRect(index % side, Math.floor(index / side), 1, 1);
  });
  const named = cell => perCell === 1 ? `rank ${cell}` :
    `ranks ${cell * perCell}–${Math.min((cell + 1) * perCell, ranks) - 1}`;
  const readout = html("p", {class: "detail"}, "Point at a cell for its ranks and bytes.");
  canvas.addEventListener("mousemove", event => {
    const [column, row] = [event.offsetX, event.offsetY]
      .map(at => Math.max(0, Math.min(side - 1, Math.floor(at * side / canvas.clientWidth))));
    readout.textContent =
      `${named(row)} on ${named(column)}: ${bytesText(cells[row * side + column])}`;
  });
  const axis = (kind, name) => html("div", {class: kind},
    ["0", name, String(ranks - 1)].map(text => html("span", {}, text)));
  return html("figure", {},
    html("figcaption", {}, html("b", {}, "Traffic"),
      `The bytes of each origin's operations on each target, up to ${bytesText(most)} in a cell.`,
      perCell > 1 && ` A cell is ${perCell} ranks each way.`),
    html("div", {class: "traffic"}, html("span", {}), axis("across", "target"),
      axis("down", "origin"), canvas), readout);
}

function profileElements(profile) {
  return [
    html("h2", {}, "Profile"),
    html("p", {}, profile.headline),
    ...profile.advice.map(advice => html("div", {class: "finding note advice"},
      html("p", {}, html("b", {}, advice.message), " ", html("code", {class: "rule"}, advice.id)),
      html("p", {class: "detail"}, `${advice.call} ${advice.place}`),
      html("p", {}, html("b", {}, "Hint: "), advice.hint))),
    profileTable("Call site", profile.sites),
    profileTable("Window", profile.windows),
    trafficFigure(profile.traffic),
  ].filter(Boolean);
}
