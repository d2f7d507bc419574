import { isRootUser, succeeds, which } from './shell.js'

/** Installs Debian packages, and says whether it could. */
export function aptInstall(packages) {
  if (!isRootUser || !which('apt-get')) return false
  console.log(`Installing ${packages.join(', ')}`)
  const install = ['install', '-qq', '--yes', '--no-install-recommends', ...packages]
  return succeeds('apt-get', ['update', '-qq']) && succeeds('apt-get', install, { DEBIAN_FRONTEND: 'noninteractive' })
}
