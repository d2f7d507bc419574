// The shop's server. It takes whatever it is sent, so an order that was sent twice would show.
import { text } from 'node:stream/consumers'

/** Gives the handler for `/orders`, which keeps them in the list. */
export function takeOrders(orders = []) {
  return async (request, response) => {
    if (request.method === 'POST') {
      const { product, name, town, delivery } = Object.fromEntries(new URLSearchParams(await text(request)))
      const number = orders.push(`${product} for ${name} in ${town}, by ${delivery} delivery`)
      return response.writeHead(303, { location: `/receipt.html?order=${number}` }).end()
    }
    const number = Number(new URLSearchParams(request.url.split('?')[1]).get('order'))
    response.setHeader('content-type', 'text/plain; charset=utf-8')
    response.end(orders[number - 1] ? `Order ${number}: ${orders[number - 1]}.` : 'There is no such order.')
  }
}
