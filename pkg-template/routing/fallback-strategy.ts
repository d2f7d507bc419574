import { rust } from '../runtime/wasm.js'
import { routingPart } from '../wasm/parts/routing.js'
import type { RoutingCandidate } from './candidate.js'
import { outlineRoute } from './context.js'
import type { RoutingContext, RoutingStrategy } from './strategy.js'

/**
 * Takes the candidates that have not been tried since the last success: those with the fewest failures first, and
 * otherwise as they were declared. This is the default strategy.
 */
export class FallbackStrategy implements RoutingStrategy {
  async select({ candidates, attempts }: RoutingContext): Promise<RoutingCandidate | undefined> {
    const index = rust(routingPart).fallbackCandidate(outlineRoute(candidates, attempts))
    return index === undefined ? undefined : candidates[index]
  }
}
