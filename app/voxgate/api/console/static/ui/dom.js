// Build elements. A string always becomes a text node, never markup.

/** `h("a.button", {href}, "Text", child)`. The properties are optional, and `css` holds custom properties. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const { css = {}, ...properties } = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(css)) element.style.setProperty(`--${name}`, value);
  return fill(Object.assign(element, properties), content);
}

/** Replace an element's children. Lists are flattened, and what is false, null or undefined is left out. */
export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}
