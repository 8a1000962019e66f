# yaml-language-server: $schema=../schemas/adapter.json
description: Kubernetes objects, through kubernetes-mcp-server

# A success is a map, or text that the server wrote itself. Only a log could begin like a failure.
errors:
  - when: >
      tool.endsWith("resources_get") && type(result) == string && result.startsWith("failed to get resource: ")
      && result.endsWith('"' + args.name + '" not found')
    class: not_found
  - when: '!tool.endsWith("_log") && type(result) == string && result.matches("^failed to [^:]*: no matches for kind")'
    class: not_found
  - when: >
      !tool.endsWith("_log") && type(result) == string && result.matches(
        "^failed to create or update resources: (error converting YAML|failed to create typed patch object)")
    class: invalid_arguments

lookups:
  # `ns` and `context` are "" for the server's defaults. A Secret's values are kept out of the store.
  # An object that waits for its grace period or its finalizers cannot be brought back, so it reads as deleted.
  resource(apiVersion, kind, name, ns, context):
    tool: resources_get
    truncated: "false" # one object, whatever its fields are called
    args: >-
      ${merge({"apiVersion": apiVersion, "kind": kind, "name": name, "namespace": ns},
              context == "" ? {} : {"context": context})}
    select: >
      has(result.metadata.deletionTimestamp) ? null
      : result.kind != "Secret" ? result
      : merge(result, {"data": null, "metadata": merge(result.metadata, {"annotations": null})})

let:
  # The server adds this argument when its kubeconfig has several contexts.
  cluster: 'merge({"context": ""}, args).context'
  named(apiVersion, kind): resource(apiVersion, kind, args.name, default(args.namespace, ""), cluster)
  stored(o): resource(o.apiVersion, o.kind, o.metadata.name, default(o.metadata.namespace, ""), cluster)
  manifests: parse_yaml(args.resource)
  title(o): 'o.kind + " " + o.metadata.name + (has(o.metadata.namespace) ? " in " + o.metadata.namespace : "")'

  # What a manifest can set, by path. Server-side apply merges lists by these keys, so their order is not ours to expect.
  settings(o): >
    o == null ? {} : by_path(
      merge(o, {"apiVersion": null, "kind": null, "status": null, "metadata": {
        "name": o.metadata.name, "labels": o.metadata.?labels.orValue(null), "annotations": o.metadata.?annotations.orValue(null)}}),
      ["mountPath", "containerPort", "port", "name"])
  # The API server drops most fields that are false, 0 or empty, and respells quantities: 0.5 is 500m, 1024Mi is 1Gi.
  fields(o): >
    o == null ? null : cel.bind(all, settings(o), merge(all.map(path, {path:
      all[path] in [false, 0, ""] ? null : is_quantity(path, string(all[path])) ? quantity(string(all[path])) : all[path]})))
  is_quantity(path, text): >
    path.matches("^spec\\.(.*\\.)?((requests|limits|hard|capacity|default|defaultRequest|min|max)\\..+|sizeLimit|divisor|averageValue|target\\.value)$")
    && text.matches("^[0-9]*\\.?[0-9]+(e[0-9]+|[mkMGTP]|[KMGTP]i)?$")
  quantity(text): round(double(text.find_all("^[0-9.e]+")[0]) * units[text.find_all("[a-zA-Z]*$")[0]], 3)
  units: >
    {"": 1.0, "m": 0.001, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
     "Ki": 1024.0, "Mi": 1048576.0, "Gi": 1073741824.0, "Ti": 1099511627776.0, "Pi": 1125899906842624.0}

  # The reply lists each object as the API server says that it stored it. It is read only to tell what should differ.
  answered(o): >
    parse_yaml(result)[0].filter(a,
      a.kind == o.kind && a.metadata.name == o.metadata.name
      && default(o.metadata.namespace, "") in ["", default(a.metadata.namespace, "")])[0]
  differ_alike(old, said, new): >
    (old.map(path, path) + said.map(path, path)).all(path,
      said[?path].orValue(null) in [old[?path].orValue(null), new[?path].orValue(null)])

  is_managed(o): o != null && has(o.metadata.ownerReferences)

tools:
  events_list: { effect: read }
  namespaces_list: { effect: read }
  projects_list: { effect: read }
  nodes_log: { effect: read }
  nodes_stats_summary: { effect: read }
  nodes_top: { effect: read }
  pods_get: { effect: read }
  pods_list: { effect: read }
  pods_list_in_namespace: { effect: read }
  pods_log: { effect: read }
  pods_top: { effect: read }
  resources_get: { effect: read }
  resources_list: { effect: read }
  configuration_view: { effect: read } # it shows the kubeconfig, credentials included

  resources_create_or_update:
    - when: manifests.exists(o, o.kind.lowerAscii() == "secret")
      effect: irreversible
      idempotent: true
      summary: Apply a manifest that holds a Secret
      verify: none # the lookup leaves out its values
    - effect: irreversible # a manifest can replace anything, and what it starts runs at once
      idempotent: true
      summary: Apply ${manifests.map(o, title(o)).join(", ")}
      verify:
        - for_each: manifests
          read: fields(stored(item))
          expect: ${fields(item)}
        # The manifest cannot show a field that it removes, nor tell false from absent.
        - for_each: manifests.filter(o, stored(o) != null)
          read: settings(stored(item))
          require: differ_alike(before, settings(answered(item)), after)

  resources_scale:
    - when: "!has(args.scale)"
      effect: read
    - effect: write
      idempotent: true
      summary: Scale ${args.kind} ${args.name} to ${args.scale}
      verify:
        - when: has(named(args.apiVersion, args.kind).spec.replicas) # a custom kind may keep its count elsewhere
          read: fields(named(args.apiVersion, args.kind))
          expect: { spec.replicas: "${args.scale == 0 ? null : args.scale}" }

  pods_run:
    effect: irreversible
    summary: Run the image ${args.image}
    lock: args.image
    verify:
      - when: has(args.name)
        read: fields(named("v1", "Pod"))
        expect: '${{"spec.containers[" + args.name + "].image": args.image}}'

  # A controller may make another object of the same name at once, as a StatefulSet does.
  # `may_change` keeps an approval from going stale over a change of status.
  pods_delete:
    effect: irreversible
    summary: Delete the pod ${args.name}
    verify:
      - when: '!is_managed(named("v1", "Pod"))'
        read: named("v1", "Pod")
        gone: true
        may_change: [status, metadata.resourceVersion]
      - when: is_managed(named("v1", "Pod"))
        read: default(named("v1", "Pod").metadata.uid, null)
        require: after != before

  resources_delete:
    effect: irreversible
    summary: Delete ${args.kind} ${args.name}
    unchecked: [gracePeriodSeconds]
    verify:
      - when: "!is_managed(named(args.apiVersion, args.kind))"
        read: named(args.apiVersion, args.kind)
        gone: true
        may_change: [status, metadata.resourceVersion]
      - when: is_managed(named(args.apiVersion, args.kind))
        read: default(named(args.apiVersion, args.kind).metadata.uid, null)
        require: after != before

  pods_exec:
    effect: irreversible
    summary: Run ${args.command} in the pod ${args.name}
    lock: args.name
    verify: none
