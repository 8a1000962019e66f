description: The security control plane, read over HTTP

lookups:
  endpoint(id): { get: "/endpoints/${id}" }
  credential(id): { get: "/credentials/${id}" }
  rule(id): { get: "/rules/${id}" }
  exception(id): { get: "/exceptions/${id}" }
  sessions(credential): { get: "/sessions?credential=${credential}", select: result.items }
  exceptions(target): { get: "/exceptions?target=${target}", select: result.items }
  cases(alert): { get: "/cases?alert=${alert}", select: result.items }
