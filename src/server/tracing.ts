import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { VERSION } from "../base/version.js";
import type { GuardOptions } from "../guard/create.js";

export type Tracing = Pick<GuardOptions, "around" | "wrap"> & { flush(): Promise<void> };

const EXPORTERS = new Map([
  ["http/protobuf", () => import("@opentelemetry/exporter-trace-otlp-proto")],
  ["http/json", () => import("@opentelemetry/exporter-trace-otlp-http")],
]);

/** Tracing is on when OpenTelemetry's own variables name a collector. Otherwise none of its code is loaded. */
export async function startTracing(log: Log, env = process.env): Promise<Tracing | undefined> {
  const setting = (name: string): string | undefined =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`];
  const off = env.OTEL_SDK_DISABLED?.toLowerCase() === "true" || env.OTEL_TRACES_EXPORTER === "none";
  if (off || !setting("ENDPOINT")) return undefined;
  const protocol = setting("PROTOCOL") || "http/protobuf";
  const loadExporter = EXPORTERS.get(protocol);
  if (!loadExporter) {
    log.warn({ protocol }, `no traces are sent: the OTLP protocol must be ${[...EXPORTERS.keys()].join(" or ")}`);
    return undefined;
  }

  const [{ OTLPTraceExporter }, sdk, resources] = await Promise.all([
    loadExporter(),
    import("@opentelemetry/sdk-trace-node"),
    import("@opentelemetry/resources"),
  ]);
  const provider = new sdk.NodeTracerProvider({
    resource: resources
      .resourceFromAttributes({ "service.name": "readback", "service.version": VERSION })
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    spanProcessors: [new sdk.BatchSpanProcessor(new OTLPTraceExporter())],
  });
  provider.register();
  const { spans } = await import("./spans.js");
  const flush = (): Promise<void> =>
    provider.forceFlush().catch((error: unknown) => log.warn({}, `the last spans were not sent: ${messageOf(error)}`));
  return { ...spans, flush };
}
