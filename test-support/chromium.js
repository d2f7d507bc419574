// How tests have Playwright start Chromium.
import { ensureChromium, QUIET_FLAGS } from '../scripts/lib/chromium.js'

/** Each window would start two more renderers, for its address bar and its next page. They cost as much as a test. */
const COSTLY_FEATURES = ['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'SpareRendererForSitePerProcess']

/** Chromium heeds only the last `--disable-features`, so ours repeats Playwright's. A test checks that it has them all. */
const DISABLED_BY_PLAYWRIGHT = [
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView',
  'TcpPortRandomizationWin',
  'ThirdPartyStoragePartitioning',
  'msEdgeUpdateLaunchServicesPreferredVersion',
  'msForceBrowserSignIn',
]

/**
 * Options for Playwright's `launch`, for a browser that reaches only loopback.
 *
 * @param {object} [options]
 * @param {string[]} [options.hostRules] Exceptions, such as `MAP a.test 127.0.0.1` or `EXCLUDE example.com`.
 * @param {string[]} [options.flags] Further flags.
 */
export function launchOptions({ hostRules = [], flags = [] } = {}) {
  const rules = hostRules.map((rule) => `${rule}, `).join('')
  const args = [
    ...QUIET_FLAGS.map((flag) => flag.replace('--host-resolver-rules=', `$&${rules}`)),
    `--disable-features=${[...DISABLED_BY_PLAYWRIGHT, ...COSTLY_FEATURES]}`,
    ...flags,
  ]
  return { executablePath: ensureChromium(), args }
}
