// A deadlock's ranks, each with an arrow to the one it waits for.
/* global svg, figure, shortened */
/* exported drawCycle */

const CYCLE = {shown: 5, box: {width: 168, height: 66}, gap: 44, back: 26};

function arrow(path, tipX, tipY, turn) {
  return [
    svg("path", {class: "arrow", d: path}),
    svg("path", {class: "fault", d: "M0 0l-9 -5v10z",
      transform: `translate(${tipX} ${tipY}) rotate(${turn})`}),
  ];
}

function drawWaiter({title, site}, x) {
  const {width, height} = CYCLE.box;
  const line = (style, y, text) =>
    svg("text", {class: `${style} middle`, x: x + width / 2, y}, shortened(text, 24));
  return svg("g", {class: "waiter"},
    site && site.detail && svg("title", {}, site.detail),
    svg("rect", {x, y: 1, width, height, rx: 8}),
    line("name", site ? 22 : 38, title),
    site && [line("", 40, site.call), line("minor", 56, site.place.split("/").pop())]);
}

// `waitOf` gives the site at which a rank waits, if the finding has it.
function drawCycle(ranks, waitOf) {
  const {shown, box, gap, back} = CYCLE;
  const waiters = ranks.slice(0, ranks.length > shown ? shown - 1 : shown)
    .map(rank => ({title: `rank ${rank}`, site: waitOf(rank)}));
  if (ranks.length > shown) {
    waiters.push({title: `${ranks.length - waiters.length} more ranks`});
  }
  const x = index => 1 + index * (box.width + gap);
  const middle = box.height / 2;
  const from = x(waiters.length - 1) + box.width * 0.7;
  const to = box.width * 0.3;
  const floor = box.height + back;
  const order = [...waiters, waiters[0]].map(waiter => waiter.title);
  return figure({
    kind: "cycle", title: "Wait cycle", remark: "Each rank waits for the one that it points to.",
    description: order.join(" waits for "), width: x(waiters.length) - gap + 1, height: floor + 4,
  },
  waiters.map((waiter, index) => [
    drawWaiter(waiter, x(index)),
    index > 0 && arrow(`M${x(index) - gap} ${middle}h${gap - 8}`, x(index) - 1, middle, 0),
  ]),
  arrow(`M${from} ${box.height + 1}V${floor - 8}q0 8 -8 8H${to + 8}q-8 0 -8 -8V${box.height + 9}`,
    to, box.height + 2, -90));
}
