# yaml-language-server: $schema=../schemas/tests.json
adapters: { kubernetes: kubernetes }

cases:
  - { name: the kubeconfig is hidden, call: kubernetes.configuration_view, expect: hidden }
  - { name: commands in pods are hidden, call: kubernetes.pods_exec, args: { name: web, command: [sh] }, expect: hidden }

  - name: reading
    call: kubernetes.resources_get
    args: { apiVersion: v1, kind: ConfigMap, name: web, namespace: kube-system }
    cases:
      - { name: is allowed in any namespace, expect: allow }
      - { name: is denied for a Secret however it is spelled, args: { kind: secret }, expect: deny, rules: no-secrets }

  - name: scaling
    call: kubernetes.resources_scale
    args: { apiVersion: apps/v1, kind: Deployment, name: web, namespace: default, scale: 3 }
    facts: { kubernetes.resource: { metadata: { name: web }, spec: { replicas: 2 } } }
    cases:
      - { name: is allowed, expect: allow }
      - { name: is a read with no scale, args: { scale: (absent) }, expect: read }
      - { name: is held at zero, args: { scale: 0 }, expect: hold, rules: drastic-scaling }
      - { name: is denied elsewhere, args: { namespace: kube-system }, expect: deny, rules: own-namespaces }
      - { name: is denied with no namespace, args: { namespace: (absent) }, expect: deny, rules: own-namespaces }
      - { name: is verified if stored, after: { kubernetes.resource: { spec: { replicas: 3 } } }, expect: verified }
      - { name: is a mismatch if dropped, expect: mismatch, findings: [{ path: spec.replicas, expected: 3, actual: 2 }] }

  - name: applying
    call: kubernetes.resources_create_or_update
    cases:
      - name: waits for approval
        args: { resource: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}" }
        expect: hold
      - name: is denied if any document is of another kind
        args:
          resource: |
            {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}
            ---
            {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a, namespace: default}}
        expect: deny
        rules: workloads-only
      - name: is denied for a pod that mounts the node's disk
        args:
          resource: >
            {apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: default},
             spec: {template: {spec: {volumes: [{name: root, hostPath: {path: /}}]}}}}
        expect: deny
        rules: stay-off-the-node
      - name: is denied for a privileged container, spelled the old way
        args:
          resource: >
            {apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: default},
             spec: {template: {spec: {containers: [{securityContext: {privileged: yes}}]}}}}
        expect: deny
        rules: stay-off-the-node

  - name: deleting a pod
    call: kubernetes.pods_delete
    args: { name: db-0, namespace: default }
    facts: { kubernetes.resource: { metadata: { uid: first, ownerReferences: [{ kind: StatefulSet }] } } }
    cases:
      - { name: needs no approval if a controller will replace it, expect: allow, rules: restarting-a-pod }
      - { name: is held after five, used: { restarts: 5 }, expect: hold, rules: restarts }
      - { name: is held if nothing will, facts: { kubernetes.resource: { metadata: { ownerReferences: (absent) } } }, expect: hold }
      - { name: is verified if another has its name, after: { kubernetes.resource: { metadata: { uid: second } } }, expect: verified }
      - { name: is verified if it is gone, after: { kubernetes.resource: null }, expect: verified }
      - { name: is a mismatch if it runs on, expect: mismatch }
