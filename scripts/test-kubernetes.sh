#!/usr/bin/env bash
# Tests the Kubernetes adapter with the real server, kube-apiserver and etcd. Needs a build, and micromamba on PATH.
# The programs are installed once, in the folder that is given.
set -euo pipefail
cd "$(dirname "$0")/.."

programs="${1:-${XDG_CACHE_HOME:-$HOME/.cache}/readback/kubernetes}"
if [ ! -x "$programs/bin/kube-apiserver" ]; then
  micromamba create --yes --quiet --prefix "$programs" --channel conda-forge kubernetes-server=1.34.3 etcd=3.4.16
fi
if [ ! -x "$programs/bin/kubernetes-mcp-server" ]; then
  npm install --global --prefix "$programs" kubernetes-mcp-server@0.0.67
fi

READBACK_TEST_KUBERNETES="$programs/bin" npx vitest run test/adapters/kubernetes.test.ts
