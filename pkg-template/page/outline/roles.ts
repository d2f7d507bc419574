import { getRole } from './accessibility.js'
import { matches } from './tree.js'

/** As `Kind` in `src/page/line.rs`. */
export const KINDS = { text: 0, group: 1, item: 2, notice: 3, link: 4, control: 5, field: 6 }

/** The roles that get a line, by kind. A page's `role` attribute is never written unless it is one of these. */
const ROLES = [
  'paragraph blockquote img math tooltip note',
  'banner complementary contentinfo figure form grid group iframe list log main menu menubar navigation radiogroup ' +
    'region search table tablist tabpanel toolbar tree treegrid',
  'article listitem row',
  'alert alertdialog dialog heading meter progressbar status timer',
  'link',
  'button checkbox menuitem menuitemcheckbox menuitemradio option radio switch tab treeitem',
  'combobox listbox searchbox slider spinbutton textbox',
]
const KIND_OF_ROLE = new Map(ROLES.flatMap((roles, kind) => roles.split(' ').map((role) => [role, kind])))

/** What the library has no role for. */
const MORE_ROLES = new Map([
  ['p', 'paragraph'],
  ['input', 'textbox'],
  ['svg', 'img'],
  ...['blockquote', 'iframe', 'meter', 'search'].map((tag) => [tag, tag] as const),
])

export function kindOf(role: string): number | undefined {
  return KIND_OF_ROLE.get(role)
}

export function roleOf(element: Element): string {
  const { localName, type } = element as HTMLInputElement
  const role = getRole(element)
  if (role && (KIND_OF_ROLE.has(role) || !matches(element, 'input,select,textarea'))) return role
  if (localName === 'input' && (type === 'file' || type === 'checkbox')) return type === 'file' ? 'button' : type
  if (localName === 'select') return 'combobox'
  const isEditor = element.hasAttribute('contenteditable') && (element as HTMLElement).isContentEditable
  return isEditor || localName === 'textarea' ? 'textbox' : (MORE_ROLES.get(localName) ?? '')
}

/** These are roles only where they have a name, or belong to the page as a whole. */
export function isOnlyWrapper(element: Element, role: string): boolean {
  if (role === 'form' || role === 'region') return !matches(element, '[aria-label],[aria-labelledby],[role]')
  if (role !== 'banner' && role !== 'contentinfo') return false
  return matches(element, ':is(article,aside,main,nav,section,dialog) :not([role])')
}

const STATES = Object.entries({
  checked: ':checked:not(option),[aria-checked=true]',
  'checked=mixed': '[type=checkbox]:indeterminate,[aria-checked=mixed]',
  disabled: ':disabled,[aria-disabled=true]',
  expanded: '[aria-expanded=true],[open]>summary',
  collapsed: '[aria-expanded=false],details:not([open])>summary',
  pressed: '[aria-pressed=true]',
  selected: 'option:checked,[aria-selected=true]',
  current: '[aria-current]:not([aria-current=false])',
  required: ':required,[aria-required=true]',
  readonly: '[readonly],[aria-readonly=true]',
  invalid: ':user-invalid,[aria-invalid=true]',
  busy: '[aria-busy=true]',
})
const ANY_STATE = STATES.map(([, selector]) => selector).join()

/** Each in brackets, after a space. None holds any of the page's own words. */
export function statesOf(element: Element, role: string): string {
  let states = ''
  if (matches(element, ANY_STATE))
    for (const [state, selector] of STATES) if (matches(element, selector)) states += ` [${state}]`
  if (role === 'heading')
    states += ` [level=${Number(element.getAttribute('aria-level') ?? element.localName[1]) || 2}]`
  const { localName, type } = element as HTMLInputElement
  // Their values have a format that the role does not tell.
  if (localName === 'input' && /^(date|time|month|week|color|file)/.test(type)) states += ` [type=${type}]`
  return states
}
