// Building elements. Strings only ever become text nodes, so nothing in a trace is read as markup.

// A line may end between words, and between the parts of a name or a path.
const BREAKS = /(?<=[ ./])(?![0-9])/;

function breakable(text) {
  const withBreak = (part) => /[./]$/.test(part) ? [part, document.createElement('wbr')] : part;
  return text.split(BREAKS).flatMap(withBreak);
}

// If a button had the focus, the one that takes its place gets it.
function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const nodes = wanted.flatMap((child) => typeof child === 'string' ? breakable(child) : child);
  parent.replaceChildren(...nodes);
  if (!key) return parent;
  const buttons = [...parent.querySelectorAll('button')];
  const successor = buttons.find((each) => each.dataset.key === key) ?? buttons[0];
  (successor ?? byId('slider')).focus({preventScroll: true});
  return parent;
}

// `shape` is a tag with its classes: "div.card.minor".
function make(shape, ...children) {
  const [tag, ...classes] = shape.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children);
}

// Adds those classes whose values are true.
function flagged(element, flags) {
  for (const [name, isOn] of Object.entries(flags)) element.classList.toggle(name, Boolean(isOn));
  return element;
}

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

function button(label, onClick, shape = 'button') {
  const element = Object.assign(make(shape, label), {onclick: onClick});
  element.dataset.key = element.textContent;
  return element;
}

function byId(id) {
  return document.getElementById(id);
}

// A segment file's name without its middle zeros, which would take a line of their own.
function shortNames(text) {
  return text.replace(/\b([0-9A-F]{8})(?=[0-9A-F]{16}\b)0{8,14}/g, '$1…');
}

function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
