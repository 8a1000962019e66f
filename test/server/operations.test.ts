import { describe, expect, it } from "vitest";
import { refund, serveHelpdesk } from "../api/helpdesk.js";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { eventually, KEYS, serve } from "../support/program.js";
import { listen, scripted, text } from "../upstream/rig.js";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const CALLER = "00f067aa0ba902b7";

describe("/metrics", () => {
  it("counts answers, repeats and what waits for a person, and names no agent or argument", async () => {
    const proxy = await serveHelpdesk();
    const agent = await overHttp(proxy);
    await agent.call("get_ticket", { id: "17" });
    await agent.call("get_ticket", { id: "no-such-ticket" });
    await agent.call("refund", refund(5));
    await agent.call("refund", refund(5));
    await agent.call("refund", refund(75));
    proxy.dropNextUpdate();
    await agent.call("update_ticket", { id: "17", status: "hold" });

    const page = await (await fetch(`${proxy.url}/metrics`)).text();
    expect(page.split("\n")).toEqual(
      expect.arrayContaining([
        'readback_calls_total{tool="desk.get_ticket",outcome="ok"} 1',
        'readback_calls_total{tool="desk.update_ticket",outcome="mismatch"} 1',
        'readback_calls_total{tool="billing.refund",outcome="verified"} 1',
        'readback_repeats_total{tool="billing.refund"} 1',
        'readback_attempts_total{tool="desk.get_ticket",class="not_found"} 1',
        'readback_call_duration_seconds_count{effect="read"} 2',
        'readback_upstream_up{upstream="desk"} 1',
        "readback_store_up 1",
        "readback_holds_pending 1",
        "readback_incidents_open 1",
      ]),
    );
    expect(page).toContain("process_resident_memory_bytes");
    expect(page).not.toMatch(/no-such-ticket|ORD-1042|"agent"/);
  });
});

describe("traces", () => {
  async function traced(env: Record<string, string>) {
    const seen: { header: unknown; meta: unknown }[] = [];
    let note = "";
    const tools = ["set", "get"].map((name) => ({ name, inputSchema: { type: "object", properties: { note: {} } } }));
    const remote = await scripted({
      "tools/list": () => ({ tools }),
      "tools/call": ({ request, params }: any) => {
        seen.push({ header: request.headers.traceparent, meta: params._meta?.traceparent });
        if (params.name === "set") note = params.arguments.note;
        return text({ note });
      },
    });
    const files = {
      "policy.yaml": { allow: ["notes.set"] },
      "adapter.yaml": {
        lookups: { "note()": { tool: "get" } },
        tools: {
          get: { effect: "read" },
          set: { effect: "write", verify: [{ read: "note()", expect: { note: "${args.note}" } }] },
        },
      },
    };
    const config = { policies: ["policy.yaml"], upstreams: { notes: { url: remote.url, adapter: "adapter.yaml" } } };
    const proxy = await serve(config, files, [], env);
    const agent = await overHttp(proxy, KEYS.agent);
    const result = await agent.call(
      "set",
      { note: "private words" },
      { meta: { traceparent: `00-${TRACE}-${CALLER}-01` } },
    );
    expect(receiptOf(result).outcome, textOf(result)).toBe("verified");
    return { proxy, seen };
  }

  it("continue the caller's trace through the proxy's spans to the upstream", async () => {
    const spans: any[] = [];
    const collector = await listen((_request, response, body) => {
      spans.push(...JSON.parse(body).resourceSpans[0].scopeSpans[0].spans);
      response.end("{}");
    });
    const { proxy, seen } = await traced({
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    });
    await proxy.kill("SIGTERM");

    expect(spans.map(({ name }) => name)).toEqual(["get", "set", "get", "set"].map((name) => `tools/call ${name}`));
    const own = spans.pop();
    expect(own).toMatchObject({ traceId: TRACE, parentSpanId: CALLER });
    expect(own.attributes).toContainEqual({ key: "readback.outcome", value: { stringValue: "verified" } });
    expect(spans.map(({ parentSpanId }) => parentSpanId)).toEqual([own.spanId, own.spanId, own.spanId]);
    const parents = spans.map(({ spanId }) => `00-${TRACE}-${spanId}-01`);
    expect(seen).toEqual(parents.map((parent) => ({ header: parent, meta: parent })));
    expect(JSON.stringify([own, spans])).not.toContain("private words");
  });

  it("pass the caller's on unchanged when there is no collector to speak to", async () => {
    const { proxy, seen } = await traced({
      OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1",
      OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
    });
    const parent = `00-${TRACE}-${CALLER}-01`;
    expect(seen[1]).toEqual({ header: parent, meta: parent });
    await eventually(() => proxy.log().includes("must be http/protobuf or http/json"));
  });
});
