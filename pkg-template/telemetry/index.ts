// Agents report to whatever provider is registered with `@opentelemetry/api`. These are conveniences around that.
import { type Meter, type MeterProvider, metrics, type Tracer, type TracerProvider, trace } from '@opentelemetry/api'
import * as is from '../base/options.js'
import { SCOPE } from './otel.js'

export interface TracerConfig<Provider extends TracerProvider = TracerProvider> {
  /** Becomes the global provider. Without one, the provider that is registered already stays. */
  provider?: Provider
}

export interface MeterConfig<Provider extends MeterProvider = MeterProvider> {
  /** Becomes the global provider. Without one, the provider that is registered already stays. */
  provider?: Provider
}

export function setupTracer<Provider extends TracerProvider>(config?: TracerConfig<Provider>): Provider {
  checkConfig('setupTracer', config, 'getTracer', 'new BasicTracerProvider({ spanProcessors })')
  if (config?.provider) trace.setGlobalTracerProvider(config.provider)
  return config?.provider ?? (trace.getTracerProvider() as Provider)
}

export function setupMeter<Provider extends MeterProvider>(config?: MeterConfig<Provider>): Provider {
  checkConfig('setupMeter', config, 'getMeter', 'new MeterProvider({ readers })')
  if (config?.provider) metrics.setGlobalMeterProvider(config.provider)
  return config?.provider ?? (metrics.getMeterProvider() as Provider)
}

/** The tracer that agents use, for spans of your own. */
export function getTracer(): Tracer {
  return trace.getTracer(SCOPE)
}

/** The meter that agents use, for instruments of your own. */
export function getMeter(): Meter {
  return metrics.getMeter(SCOPE)
}

function checkConfig(owner: string, config: unknown, method: string, example: string): void {
  is.checkOptions(owner, config, {
    provider: is.withMethods(`a provider, with a ${method} method`, method),
    exporters: is.refused(`a page has no environment to set one up from. Pass { provider: ${example} }`),
  })
}
