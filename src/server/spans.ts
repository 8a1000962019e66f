import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import type { JsonObject } from "../base/json.js";
import { VERSION } from "../base/version.js";
import type { GuardOptions } from "../guard/create.js";
import { isSuccess } from "../model/receipt.js";
import type { Attempt } from "../upstream/connection.js";
import { intercept } from "../upstream/intercept.js";

// Names follow OpenTelemetry's conventions for MCP. No span holds an argument, a result or an upstream's error text.

const CALL = "tools/call";
const tracer = trace.getTracer("readback", VERSION);

/** A span for each call, under the caller's, and beneath it one for each request to an upstream. */
export const spans: Required<Pick<GuardOptions, "around" | "wrap">> = {
  around({ meta, caller }, answer) {
    const attributes = { "mcp.method.name": CALL, "readback.agent": caller.agent.id };
    const parent = propagation.extract(ROOT_CONTEXT, meta ?? {});
    return tracer.startActiveSpan(CALL, { kind: SpanKind.SERVER, attributes }, parent, async (span) => {
      try {
        const answered = await answer();
        const { id, run, exposedAs, outcome } = answered.call;
        // Only now is the name known to be a tool's, and not whatever the agent made up.
        span.updateName(`${CALL} ${exposedAs}`).setAttributes(ofTool(exposedAs));
        span.setAttributes({ "readback.call": id, "readback.run": run, "readback.outcome": outcome });
        if (!isSuccess(outcome)) fail(span, "tool_error");
        return answered;
      } catch (error) {
        fail(span, "unknown_tool");
        throw error;
      } finally {
        span.end();
      }
    });
  },

  wrap: (connection) =>
    intercept(connection, {
      call(provider, tool, args, options) {
        const attributes = { "mcp.method.name": CALL, ...ofTool(tool), ...ofRequest(provider.name, options.purpose) };
        return sending(`${CALL} ${tool}`, attributes, () =>
          provider.call(tool, args, { ...options, meta: withTraceContext(options.meta) }),
        );
      },
      read: (source, target, values, options) =>
        sending(`${source.kind} ${source.name}`, ofRequest(source.name, options.purpose), () =>
          source.read(target, values, options),
        ),
    }),
};

const ofTool = (name: string): Attributes => ({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name });

const ofRequest = (upstream: string, purpose: string): Attributes => ({
  "readback.upstream": upstream,
  "readback.purpose": purpose,
});

function sending(name: string, attributes: Attributes, send: () => Promise<Attempt>): Promise<Attempt> {
  return tracer.startActiveSpan(name, { kind: SpanKind.CLIENT, attributes }, async (span) => {
    const attempt = await send();
    if (attempt.end !== "answered") fail(span, attempt.end);
    else if (attempt.result.isError) fail(span, "tool_error");
    span.end();
    return attempt;
  });
}

function withTraceContext(given: JsonObject | undefined): JsonObject {
  const meta = { ...given };
  propagation.inject(context.active(), meta);
  return meta;
}

function fail(span: Span, type: string): void {
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
}
