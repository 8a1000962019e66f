#!/usr/bin/env bash
# Installs the real Kubernetes MCP server, kube-apiserver and etcd in the folder that is given, with micromamba.
# With READBACK_TEST_KUBERNETES set to that folder's bin, the tests then try the Kubernetes adapter on them.
set -euo pipefail

programs="${1:?Name a folder to install into.}"
if [ ! -x "$programs/bin/kube-apiserver" ]; then
  micromamba create --yes --quiet --prefix "$programs" --channel conda-forge kubernetes-server=1.34.3 etcd=3.4.16
fi
if [ ! -x "$programs/bin/kubernetes-mcp-server" ]; then
  npm install --global --prefix "$programs" kubernetes-mcp-server@0.0.67
fi
