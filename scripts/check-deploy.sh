#!/usr/bin/env bash
# Validates deploy/ without a cluster or a container engine.
#
# Needs docker-compose, kubectl, haproxy, and kubernetes-validate, which carries the API's schemas.
set -euo pipefail
cd "$(dirname "$0")/../deploy"

POSTGRES_PASSWORD=x FOOTPATH_WRITE_TOKEN=x docker-compose -f compose.yaml config --quiet
REPLICAS=localhost haproxy -c -f haproxy.cfg
manifests=$(mktemp --suffix .yaml)
trap 'rm "$manifests"' EXIT
kubectl kustomize . >"$manifests"
kubernetes-validate --strict "$manifests"
