export const byId = (id) => document.getElementById(id)

/** An element with these properties. A string among the children is text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children.filter(Boolean))
  return node
}

export const button = (label, onclick, className = '') =>
  element('button', { type: 'button', onclick, className }, label)

/** A button that shows one of `icons.svg`. */
export function iconButton(icon, label, onclick) {
  const node = element('button', { type: 'button', className: 'icon', ariaLabel: label, title: label, onclick })
  node.innerHTML = `<svg aria-hidden="true"><use href="icons.svg#${icon}"></use></svg>`
  return node
}

/** Leaves the node alone if it has the text already, so that a selection in it survives. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text
}

/** Makes these the parent's children, and moves none that is in its place, since that would take its focus. */
export function setChildren(parent, nodes) {
  const wanted = new Set(nodes)
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove()
  let next = parent.firstElementChild
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling
    else parent.insertBefore(node, next)
  }
}

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`
