# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named kubernetes. Copy it, and name your namespaces.

# Left out: configuration_view (credentials), nodes_log, pods_exec and pods_run.
allow:
  - kubernetes.events_list
  - kubernetes.namespaces_list
  - kubernetes.nodes_top
  - kubernetes.pods_get
  - kubernetes.pods_list*
  - kubernetes.pods_log
  - kubernetes.pods_top
  - kubernetes.pods_delete
  - kubernetes.resources_*

let:
  namespaces: '["default"]'
  kinds: >
    ["v1 ConfigMap", "v1 Service", "apps/v1 Deployment", "apps/v1 StatefulSet", "batch/v1 Job", "batch/v1 CronJob",
     "autoscaling/v2 HorizontalPodAutoscaler", "policy/v1 PodDisruptionBudget"]
  applying: tool == "kubernetes.resources_create_or_update"
  manifests: parse_yaml(args.resource)
  writes: tool != "kubernetes.resources_scale" || has(args.scale)
  namespaces_written: 'applying ? manifests.map(o, default(o.metadata.namespace, "")) : [args.namespace]'
  kinds_written: 'applying ? manifests.map(o, o.apiVersion + " " + o.kind) : [args.apiVersion + " " + args.kind]'
  reaches_the_node(settings): >
    settings.exists(path, settings[path] != false
      && path.matches("^spec\\..*\\.(host(Network|PID|IPC|Port|Process)|privileged|hostPath\\..*|capabilities\\.add.*)$"))
  pod: 'kubernetes.resource("v1", "Pod", args.name, default(args.namespace, ""), merge({"context": ""}, args).context)'

rules:
  - id: no-secrets
    tools: [kubernetes.resources_get, kubernetes.resources_list]
    when: args.kind.matches("(?i)^\\s*secrets?\\s*$")
    then: deny
    message: Secrets are off limits. Ask the user for what you need from them.

  - id: own-namespaces
    tools: [kubernetes.resources_create_or_update, kubernetes.resources_scale, kubernetes.*_delete]
    when: writes && namespaces_written.exists(n, !(n in namespaces))
    then: deny
    message: Name the namespace of everything that you change. It must be one of ${namespaces}.

  - id: workloads-only
    tools: [kubernetes.resources_create_or_update, kubernetes.resources_scale, kubernetes.resources_delete]
    when: writes && kinds_written.exists(k, !(k in kinds))
    then: deny
    message: Only these kinds may be changed, spelled just so, ${kinds}. Ask the user to change any other.

  - id: stay-off-the-node
    tools: [kubernetes.resources_create_or_update]
    when: manifests.exists(o, reaches_the_node(by_path(o)))
    then: deny
    message: Remove privileged, added capabilities, hostPath, hostPort and the host's network, PID and IPC namespaces.

  - id: drastic-scaling
    tools: [kubernetes.resources_scale]
    when: writes && (args.scale < 1 || args.scale > 10)
    then: hold
    message: Scaling to ${args.scale} stops the workload or takes a large share of the cluster.

  - id: restarting-a-pod
    tools: [kubernetes.pods_delete]
    when: default(pod.metadata.ownerReferences, []).exists(o, o.kind in ["ReplicaSet", "StatefulSet"])
    then: auto_approve

limits:
  - id: restarts
    tools: [kubernetes.pods_delete]
    max: 5
    per: 10m
    by: agent.id
    then: hold
