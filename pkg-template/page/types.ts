/** What the model wants to do to the page. */
export interface PageAction {
  tool: 'page_click' | 'page_fill' | 'page_select' | 'page_press' | 'page_navigate'
  /** In plain words, as a person is asked: `Click the button "Pay", which submits its form`. */
  description: string
  /** Undefined for `page_navigate`. */
  element: Element | undefined
  /** Where it leads, if it follows a link, submits a form or navigates. A script's doing is not known ahead. */
  url: URL | undefined
  /** Whether it submits a form. */
  submits: boolean
}

export interface PageToolsConfig {
  /** The part of the page that the agent reads and acts on, or a selector for it. The default is the body. */
  root?: Element | string
  /** A selector for what the agent must neither read nor touch. `data-belay-exclude` also leaves an element out. */
  exclude?: string
  /**
   * By default a click, a key press or a navigation waits for a person's approval. With `false` nothing does.
   * A function decides for every action, filling and selecting too. It asks unless it gives `false`, and asks if it throws.
   */
  needsApproval?: boolean | ((action: PageAction) => boolean | Promise<boolean>)
  /** The origins that an action may lead to. The default is the page's own, which a list has to name like any other. */
  allowedOrigins?: string[]
}
