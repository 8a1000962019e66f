import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { connectTo, overHttp, receiptOf, textOf } from "../support/clients.js";
import { lacks } from "../support/needs.js";
import { KEYS, serve } from "../support/program.js";
import { cluster } from "./backends/cluster.js";
import { approvedRun } from "./servers.js";
import { itReadsBack, type Write } from "./writes.js";

const BIN = process.env.READBACK_TEST_KUBERNETES;

const object = (apiVersion: string, kind: string, name: string, rest: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default", ...metadata },
  ...rest,
});
const configMap = (name: string, data: object) => object("v1", "ConfigMap", name, { data });
const podSpec = (container = {}, rest = {}) => ({
  containers: [{ name: "app", image: "app:1", ...container }],
  ...rest,
});
const deployment = (name: string, spec = podSpec()) =>
  object("apps/v1", "Deployment", name, {
    spec: { selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec } },
  });
const apply = (...objects: object[]): Write => [
  "resources_create_or_update",
  { resource: objects.map((each) => stringify(each, { version: "1.1" })).join("---\n") },
];
const named = (apiVersion: string, kind: string, name: string) => ({ apiVersion, kind, name, namespace: "default" });

describe.skipIf(lacks(BIN, "Kubernetes (see scripts/install-kubernetes.sh)"))(
  "the Kubernetes adapter, with the real server and a real API server",
  () => {
    let rig: { proxy: Awaited<ReturnType<typeof serve>>; backend: Awaited<ReturnType<typeof cluster>> };
    let server: { command: string; args: string[]; env: Record<string, string> };
    beforeAll(async () => {
      const backend = await cluster(BIN!);
      server = {
        command: join(BIN!, "kubernetes-mcp-server"),
        args: ["--kubeconfig", backend.kubeconfig("default")],
        env: { KUBE_CLIENT_QPS: "1000", KUBE_CLIENT_BURST: "1000" },
      };
      const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid: "1" };
      const seed = apply(
        ...["web", "worker", "idle", "quiet"].map((name) => deployment(name)),
        ...["flags", "old"].map((name) => configMap(name, { a: "1", b: "2" })),
        object("v1", "Secret", "key", { stringData: { key: "hunter2" } }),
        object("v1", "Pod", "bare", { spec: podSpec() }),
        // A pod that has a node waits for its kubelet to end it.
        object("v1", "Pod", "web-1", { spec: podSpec({}, { nodeName: "node" }) }, { ownerReferences: [owner] }),
      );
      const seeded = await (await connectTo(server, { sdk: "v1" })).call(...seed);
      if (seeded.isError) throw new Error(textOf(seeded));
      const upstreams = { kubernetes: { ...server, adapter: "kubernetes" } };
      rig = { backend, proxy: await serve({ upstreams, policies: "kubernetes" }) };
    }, 180_000);

    const respelled = {
      image: "app:2",
      args: ["--port", "80"],
      env: [{ name: "EMPTY", value: "" }],
      resources: { requests: { cpu: 0.5, memory: "1024Mi" }, limits: { cpu: "2000m", memory: "1.5Gi" } },
      volumeMounts: [{ name: "flags", mountPath: "/etc/flags", readOnly: false }],
    };
    const ports = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol }));
    itReadsBack(
      () => rig,
      [
        apply(configMap("new", { "app.yaml": "a: 1\n" }), object("v1", "Service", "dns", { spec: { ports } })),
        apply(deployment("web", podSpec(respelled, { volumes: [{ name: "flags", emptyDir: {} }] }))),
        apply(configMap("flags", { a: "1" })),
        apply(deployment("quiet", podSpec({}, { automountServiceAccountToken: false }))),
        ["resources_scale", { ...named("apps/v1", "Deployment", "worker"), scale: 3 }],
        ["resources_scale", { ...named("apps/v1", "Deployment", "idle"), scale: 0 }],
        ["pods_delete", { name: "bare", namespace: "default" }],
        ["pods_delete", { name: "web-1", namespace: "default" }],
        ["resources_delete", named("v1", "ConfigMap", "old")],
      ],
    );

    it("passes a run that applies, scales and then deletes one object", async () => {
      const { call, finish } = await approvedRun(rig.proxy);
      const target = named("apps/v1", "Deployment", "brief");
      const manifest = deployment("brief");
      expect([
        await call(...apply({ ...manifest, spec: { ...manifest.spec, replicas: 2 } })),
        await call("resources_scale", { ...target, scale: 4 }),
        await call("resources_delete", target),
      ]).toEqual(["verified after approval", "verified", "verified after approval"]);
      expect(await finish()).toMatchObject({ passed: true, findings: [] });
    });

    it("tells a refused manifest from one that was applied in part", async () => {
      const { call } = await approvedRun(rig.proxy);
      const bad = configMap("Bad_Name", {});
      expect([
        await call(...apply(bad)),
        await call(...apply(configMap("typed", { a: true }))),
        await call(...apply(configMap("half", { a: "1" }), bad)),
      ]).toEqual(["failed after approval", "failed after approval", "mismatch after approval"]);
    });

    it("denies a manifest that it cannot read as the server would", async () => {
      const agent = await overHttp(rig.proxy);
      const answer = await agent.call("resources_create_or_update", { resource: "kind: ConfigMap\nkind: Secret" });
      expect([receiptOf(answer).outcome, textOf(answer)]).toEqual(["denied", expect.stringContaining("not YAML")]);
    });

    it("verifies a pod in another context, and keeps a deleted Secret's values out of its records", async () => {
      const upstreams = {
        kubernetes: {
          ...server,
          args: ["--kubeconfig", rig.backend.kubeconfig("default", "kube-public")],
          adapter: "kubernetes",
        },
      };
      const proxy = await serve({ upstreams, policies: "all.yaml" }, { "all.yaml": { allow: ["kubernetes.*"] } });
      const { call } = await approvedRun(proxy);
      expect([
        await call("pods_run", { name: "once", image: "app:1", context: "kube-public" }),
        await call("resources_delete", named("v1", "Secret", "key")),
      ]).toEqual(["verified after approval", "verified after approval"]);
      const { body } = await proxy.api(KEYS.auditor, "GET", "/v1/calls");
      const calls = body.items.map(({ id }: { id: string }) => proxy.api(KEYS.auditor, "GET", `/v1/calls/${id}`));
      const records = JSON.stringify(await Promise.all(calls));
      expect(records).toContain("Opaque");
      expect(records).not.toMatch(/hunter2|aHVudGVyMg/);
    });
  },
);
