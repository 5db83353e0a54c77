// Elements from data. A string only ever becomes a text node or an attribute's value.

export const $ = (id) => document.getElementById(id);

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// h("a.cell.failed", {href}, "text"). The attributes may be left out, and empty children are.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes))
    if (value || value === 0) setAttribute(element, name, value);
  element.append(...nodes(children));
  return element;
}

// The policy forbids the style attribute, and allows the object behind it.
function setAttribute(element, name, value) {
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

// Makes these the children of `parent`, but keeps the elements that are there, so that a refresh
// leaves the focus, the selection and open details alone.
export function show(parent, ...children) {
  const wanted = nodes(children).map((child) => (child.nodeType ? child : new Text(child)));
  wanted.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (!old.isEqualNode(child)) update(old, child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, fresh) {
  if (old instanceof Text) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  show(old, [...fresh.childNodes]);
}

// A state or a verdict. The style sheet adds its sign, so that colour is never alone.
export const badge = (state, text = state) => h(`span.badge.${state}`, text);

// Sentences from the server mark commands with backticks.
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));

export const bullets = (texts) =>
  texts.length > 0 &&
  h(
    "ul",
    texts.map((text) => h("li", prose(text))),
  );

// A list of [name, value], less those with no value.
export const facts = (pairs) =>
  h(
    "dl",
    pairs.map(([name, value]) => nodes([value]).length > 0 && [h("dt", name), h("dd", value)]),
  );

export const command = (text, name) =>
  h(
    "div.command",
    h("code", text),
    h("button", { type: "button", "data-copy": true, "aria-label": `Copy ${name}` }, "Copy"),
  );

// A farm is often plain HTTP, where navigator.clipboard does not exist.
addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  if (!document.execCommand("copy")) return;
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
