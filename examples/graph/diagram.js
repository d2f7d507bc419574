const [COLUMN, ROW, WIDTH, HEIGHT] = [210, 70, 140, 52]

/** Draws a graph that has no cycles, from left to right. Gives a function that shows its nodes' statuses. */
export function drawDiagram(svg, { nodes, edges }) {
  const depthOf = (id) =>
    Math.max(0, ...edges.filter(({ target }) => target.id === id).map(({ source }) => depthOf(source.id) + 1))
  const columns = Object.values(Object.groupBy(nodes.keys(), depthOf))
  const rows = Math.max(...columns.map(({ length }) => length))
  const places = new Map(
    columns.flatMap((ids, x) => ids.map((id, y) => [id, [x * COLUMN, (y + (rows - ids.length) / 2) * ROW]])),
  )
  svg.setAttribute('viewBox', `-2 -2 ${(columns.length - 1) * COLUMN + WIDTH + 4} ${(rows - 1) * ROW + HEIGHT + 4}`)

  for (const { source, target } of edges) {
    const [[x1, y1], [x2, y2]] = [places.get(source.id), places.get(target.id)]
    add(svg, 'line', { x1: x1 + WIDTH, y1: y1 + HEIGHT / 2, x2, y2: y2 + HEIGHT / 2 })
  }
  const boxes = new Map()
  for (const [id, place] of places) {
    const box = add(svg, 'g', { 'data-node': id, transform: `translate(${place})` })
    add(box, 'rect', { width: WIDTH, height: HEIGHT, rx: 8 })
    add(box, 'text', { x: WIDTH / 2, y: 22 }).textContent = id
    add(box, 'text', { x: WIDTH / 2, y: 40 })
    boxes.set(id, box)
  }
  return (shown) => {
    for (const { id, status } of shown) {
      boxes.get(id).dataset.status = status
      boxes.get(id).lastChild.textContent = status
    }
  }
}

function add(parent, name, attributes) {
  const child = document.createElementNS(parent.namespaceURI, name)
  for (const [key, value] of Object.entries(attributes)) child.setAttribute(key, value)
  return parent.appendChild(child)
}
