// Arrows between cards. Each runs along its source's row, and then down the gap beside its target,
// so that none crosses a card.

const TRACKS_IN_GAP = 4;
const TRACK_WIDTH = 5;
const ARROWHEAD = 6;

function makeSvg(tag, attributes = {}) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function boxWithin(origin, element) {
  const box = element.getBoundingClientRect();
  return {
    left: box.left - origin.left,
    right: box.right - origin.left,
    top: box.top - origin.top,
    bottom: box.bottom - origin.top,
    indent: parseFloat(getComputedStyle(element).marginLeft),
    lane: Number(element.style.gridColumnStart),
  };
}

function drawArrows(svg, arrows) {
  const origin = svg.getBoundingClientRect();
  const placed = [];
  const routes = arrows.map(({kind, from, to}) => ({
    kind: from.matches('.minor') && kind === 'saw' ? 'saw minor' : kind,
    from: boxWithin(origin, from),
    to: boxWithin(origin, to),
  }));
  // Short arrows take the inner tracks.
  routes.sort((a, b) => (a.to.top - a.from.top) - (b.to.top - b.from.top));
  fill(svg, routes.map(({kind, from, to}) => {
    const side = from.lane < to.lane ? -1 : 1;
    const gap = to.lane + side / 2;
    const rivals =
        placed.filter((o) => o.gap === gap && o.from.top <= to.top && from.top <= o.to.top);
    let track = 0;
    while (track < TRACKS_IN_GAP - 1 && rivals.some((other) => other.track === track)) track++;
    placed.push({gap, track, from, to});

    const startX = from.lane > to.lane ? from.left : from.right;
    const startY = from.bottom - 7;
    const endX = side < 0 ? to.left : to.right;
    const endY =
        Math.min(to.top + 8 + 8 * rivals.filter((o) => o.to.top === to.top).length, to.bottom - 4);
    const x = endX + side * (ARROWHEAD + 3 + track * TRACK_WIDTH + (side < 0 ? to.indent : 0));
    const back = endX + side * ARROWHEAD;
    return fill(
        makeSvg('g', {class: kind}),
        makeSvg('path', {d: `M${startX},${startY} H${x} V${endY} H${back}`}),
        makeSvg(
            'polygon', {points: `${endX},${endY} ${back},${endY - 3.5} ${back},${endY + 3.5}`}));
  }));
}
