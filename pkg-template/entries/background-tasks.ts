import { installed } from '../agent/installed.js'
import { BackgroundTasks } from '../background/background-tasks.js'
import type { BackgroundTasksConfig } from '../background/config.js'

installed.backgroundTasks = (value: true | BackgroundTasksConfig, parts, hooks) =>
  new BackgroundTasks(value === true ? {} : value, parts, hooks)

export type { BackgroundTasksConfig }
