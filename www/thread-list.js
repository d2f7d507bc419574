// The list of threads: a column, or on a narrow screen a drawer.
import { byId, setChildren } from './dom.js'
import { attempt, showProblem } from './problem.js'
import { ThreadRow } from './thread-row.js'

export function offerThreads(threads, navigation) {
  let rows = new Map()
  let shownStatus

  const startTyping = () => {
    byId('threads').hidePopover()
    byId('prompt').focus()
  }
  const open = (id) => {
    navigation.open(id)
    startTyping()
  }
  const draw = () => {
    const { threads: list, status } = threads.getSnapshot()
    rows = new Map(list.map(({ id }) => [id, rows.get(id) ?? new ThreadRow(threads, () => open(id))]))
    for (const thread of list) rows.get(thread.id).show(thread, thread.id === navigation.id)
    setChildren(
      byId('thread-list'),
      Array.from(rows.values(), ({ node }) => node),
    )
    if (status !== shownStatus && status.error) showProblem('The chats could not be listed', status.error)
    shownStatus = status
  }
  threads.subscribe(draw)
  navigation.addEventListener('change', draw)

  byId('new-chat').addEventListener('click', () => {
    navigation.openNew()
    startTyping()
  })
  byId('import').addEventListener('click', () => byId('import-file').click())
  byId('import-file').addEventListener('change', ({ target: picker }) => {
    const [file] = picker.files
    // So that the same file can be chosen again.
    picker.value = ''
    if (file) attempt('The file could not be imported', async () => open(await threads.import(file)))
  })
}
