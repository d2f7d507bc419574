// Gathers what the page says of its fields. `src/page/fields.rs` decides which are secret.
import { rust } from '../../runtime/wasm.js'
import { pagePart } from '../../wasm/parts/page.js'
import { isElement, isWithin, labelledBy, matches, parentOf, treesOf } from './tree.js'
import { catchUp, lastValues, passwords, remember, watch } from './typing.js'

const OWN_UI = '[data-belay-exclude],belay-inspector'
const NO_TEXT = '[type=checkbox],[type=radio],[type=submit],[type=button],[type=reset],[type=image],[type=range]'
const FIELDS = `input:not(${NO_TEXT}),select,textarea,[contenteditable]:not([contenteditable=false]),[role=textbox]`
const HINTS = ['type', 'autocomplete', 'name', 'id', 'placeholder', 'aria-label', 'title', 'label']
/** Longer than this, a text is no label and no single value. */
const SHORT_TEXT = 200

/** Asking is slow beside looking up, and most fields stay as they were. */
const verdicts = new WeakMap<Element, { asked: string; isSecret: boolean }>()

/** What must not be read, as of now. Make a new one once the page may have changed. */
export class Privacy {
  readonly #exclude: string | undefined
  readonly #leftOut: string
  readonly #answers = new Map<Element, boolean>()
  readonly #private = new Map<Element, boolean>()
  readonly #labels = new Map<Node, Map<Element | null, string>>()

  constructor(exclude: string | undefined) {
    this.#exclude = exclude
    this.#leftOut = exclude ? `${OWN_UI},${exclude}` : OWN_UI
    catchUp()
  }

  /** Of the node itself, whatever it is in. */
  readonly isLeftOut = (node: Node): boolean => isElement(node) && matches(node, this.#leftOut)

  isPrivate(element: Element): boolean {
    let isPrivate = this.#private.get(element)
    if (isPrivate === undefined) {
      const parent = parentOf(element)
      isPrivate = this.isLeftOut(element) || this.isSecret(element) || (parent ? this.isPrivate(parent) : false)
      this.#private.set(element, isPrivate)
    }
    return isPrivate
  }

  isSecret(element: Element): boolean {
    return matches(element, FIELDS) && (matches(element, '[type=hidden]') || this.#holdsSecret(element))
  }

  /** What has to be masked wherever the page repeats it, one on each line. Hidden fields and those outside `root` count. */
  secrets(root: Node): string {
    const values = new Set<string>()
    const trees = new Set(
      [...new Set<Node>([document, root.getRootNode()])].flatMap((tree) => treesOf(tree as Document)),
    )
    const exclude = this.#exclude
    const isExcluded = (node: Node) => isElement(node) && matches(node, exclude as string)
    for (const tree of trees) {
      watch(tree)
      for (const field of tree.querySelectorAll<HTMLInputElement>(FIELDS)) {
        const value = contentOf(field)
        if (!value && !field.defaultValue) continue
        if (this.#holdsSecret(field)) {
          remember(field, value)
          values.add(value).add(field.defaultValue ?? '')
          values.add(boxesBeside(field).map(contentOf).join(''))
        } else if (exclude && isWithin(field, isExcluded)) values.add(value)
      }
      for (const element of exclude ? tree.querySelectorAll(exclude) : []) {
        // The words on a button or a link are no secret, and stand on others too.
        if (!matches(element, 'a,button,:has(a,button)')) values.add(shortText(element))
      }
    }
    for (const [field, value] of lastValues) {
      if (!values.has(value) && matches(field, FIELDS) && this.#ask(field, value)) values.add(value)
    }
    return [...values].map((value) => value.replaceAll('\n', ' ')).join('\n')
  }

  #holdsSecret(field: Element): boolean {
    const answer = this.#answers.get(field) ?? this.#ask(field, contentOf(field))
    this.#answers.set(field, answer)
    return answer
  }

  #ask(field: Element, value: string): boolean {
    const { type = '', maxLength = 0 } = field as HTMLInputElement
    if (type === 'password') passwords.add(field)
    const drawing = getComputedStyle(field).getPropertyValue('-webkit-text-security')
    if (passwords.has(field) || (drawing && drawing !== 'none')) return true

    const group = field.closest('fieldset,[role=group]')
    const groupHints = group ? `${this.#hints(group)}\n${shortText(group.firstElementChild)}` : ''
    const facts = [
      type,
      this.#hints(field),
      groupHints,
      value,
      Math.max(maxLength, 0),
      boxesBeside(field).length,
    ] as const
    const asked = facts.join('\0')
    let verdict = verdicts.get(field)
    if (verdict?.asked !== asked) {
      verdict = { asked, isSecret: rust(pagePart).isSecretField(...facts) }
      verdicts.set(field, verdict)
    }
    return verdict.isSecret
  }

  #hints(element: Element): string {
    const tree = element.getRootNode()
    const { host } = tree as ShadowRoot
    // A component's own field is often named only on the component. A detached link's `host` is a string.
    const attributes = attributeHints(element) + (host?.nodeType ? attributeHints(host) : '')
    const label = this.#labelsIn(tree).get(element) ?? labelledBy(element).map(shortText).join('\n')
    return attributes + (label || element.ariaLabel ? label : textBefore(element))
  }

  /** A field's `labels` searches the whole page each time. */
  #labelsIn(tree: Node): Map<Element | null, string> {
    let labels = this.#labels.get(tree)
    if (!labels) {
      labels = new Map()
      this.#labels.set(tree, labels)
      for (const label of (tree as Document).querySelectorAll('label')) {
        const { control, textContent } = label
        labels.set(control, `${labels.get(control) ?? ''}\n${textContent.slice(0, SHORT_TEXT)}`)
      }
    }
    return labels
  }
}

export function contentOf(field: Element): string {
  return matches(field, 'input,select,textarea') ? (field as HTMLInputElement).value : field.textContent
}

function attributeHints(element: Element): string {
  let hints = ''
  for (const name of element.getAttributeNames()) if (HINTS.includes(name)) hints += `${element.getAttribute(name)}\n`
  return hints
}

function shortText(node: Node | null): string {
  const text = node?.textContent?.trim() ?? ''
  return text.length <= SHORT_TEXT ? text : ''
}

/** What a person takes for the label of a field that has none. */
function textBefore(field: Element): string {
  const text =
    shortText(field.previousSibling) ||
    shortText(field.previousElementSibling ?? field.parentElement?.previousElementSibling ?? null)
  return text.length <= 40 ? text : ''
}

/** The short fields of one length that stand together with this one, each perhaps in a wrapper. */
function boxesBeside(field: Element): Element[] {
  const { maxLength, parentElement: parent } = field as HTMLInputElement
  if (!parent || !(maxLength > 0 && maxLength <= 4)) return []
  const boxesIn = (element: Element | null) =>
    element && element.childElementCount <= 20 ? [...element.querySelectorAll(`input[maxlength="${maxLength}"]`)] : []
  const siblings = boxesIn(parent)
  return siblings.length > 1 ? siblings : boxesIn(parent.parentElement)
}
