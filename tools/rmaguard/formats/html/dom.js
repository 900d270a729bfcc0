// Builds elements. Strings become text nodes, so nothing from a program is ever read as markup.
/* exported html, svg, figure, shortened, counted */

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    element.append(child);
  }
  return element;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// `description` says in words what the shapes show.
function figure({kind, title, remark, description, width, height}, ...shapes) {
  return html("figure", {class: kind},
    html("figcaption", {}, html("b", {}, title), remark && ` ${remark}`),
    html("div", {class: "scroll"},
      svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description,
        width, style: `min-width: ${Math.round(width * 0.8)}px`}, shapes)));
}

function shortened(text, length) {
  const characters = Array.from(text);
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${String(count) === "1" ? "" : "s"}`;
}
