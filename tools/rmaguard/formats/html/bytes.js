// The bytes that an operation touches, against its target's window.
/* global svg, figure, counted */
/* exported drawBytes */

const BYTES = {width: 760, margin: 84, narrowest: 56};

// Maps the offsets to pixels. A stretch too short to see is widened, at the cost of the others.
function byteScale(offsets) {
  const marks = [...new Set(offsets)].sort((a, b) => Number(a - b));
  const whole = Number(marks[marks.length - 1] - marks[0]);
  const exact = marks.slice(1).map((mark, i) => Number(mark - marks[i]) / whole * BYTES.width);
  const widths = exact.map(width => Math.max(width, BYTES.narrowest));
  const shrink = BYTES.width / widths.reduce((sum, width) => sum + width, 0);
  const pixels = new Map([[marks[0], BYTES.margin]]);
  widths.forEach((width, i) => pixels.set(marks[i + 1], pixels.get(marks[i]) + width * shrink));
  return {x: offset => pixels.get(offset), isExact: exact.every(width => width >= BYTES.narrowest)};
}

// The offsets come as strings, since a number would round the largest.
function drawBytes(bytes) {
  const zero = BigInt(0);
  const [first, end, size] = [bytes.first, bytes.end, bytes.size].map(BigInt);
  const {x, isExact} = byteScale([zero, size, first, end]);
  const within = (offset, low, high) => offset < low ? low : offset > high ? high : offset;
  const [insideFirst, insideEnd] = [zero, size].map(offset => within(offset, first, end));
  const bar = (style, from, to, y) => to > from &&
    svg("rect", {class: style, x: x(from), y, width: x(to) - x(from), height: 22});
  // A label grows towards the side that has room.
  const label = (from, to, y, text) => x(from) < BYTES.margin + BYTES.width / 2
    ? svg("text", {x: x(from), y}, text) : svg("text", {class: "end", x: x(to), y}, text);
  const outside = end - first - (insideEnd - insideFirst);
  const has = `rank ${bytes.target} has ${counted(size, "byte")}`;
  const touches = `bytes ${first}..${end - BigInt(1)}, ${outside.toLocaleString("en")} outside`;
  return figure({
    kind: "bytes", title: "Bytes", remark: isExact ? "" : "Not to scale.",
    description: `${has}; the call touches ${touches}`,
    width: BYTES.margin + BYTES.width + 2, height: 92,
  },
  svg("text", {class: "name", x: 0, y: 36}, "window"),
  svg("text", {class: "name", x: 0, y: 64}, "touched"),
  bar("memory", zero, size, 20),
  bar("outside", first, insideFirst, 48),
  bar("inside", insideFirst, insideEnd, 48),
  bar("outside", insideEnd, end, 48),
  [zero, size].map(edge => svg("line", {class: "now", x1: x(edge), x2: x(edge), y1: 18, y2: 73})),
  label(zero, size, 13, has),
  label(first, end, 87, touches));
}
