import { hydrate, mount, unmount } from 'svelte'
import { render } from 'svelte/server'
import App from './svelte/App.svelte'

export const renderOnServer = (props) => render(App, { props: { initial: props } }).body

export function start(target, initial) {
  const app = (target.hasChildNodes() ? hydrate : mount)(App, { target, props: { initial } })
  return { update: app.update, stop: () => unmount(app) }
}
