#!/usr/bin/env bash
# Renders the plain manifests from the chart, into deploy/kubectl or the directory given.
set -euo pipefail
deploy=$(cd "$(dirname "$0")" && pwd)
out=${1:-$deploy/kubectl}

render() { # FILE TEMPLATE...
  local file=$1 manifest
  shift
  # The names are those of OpenEBS 0.11's manifest, which this one replaces in place.
  manifest=$("${HELM:-helm}" template nfsrwx "$deploy/helm/nfs-provisioner" --namespace openebs \
    --set plainManifests=true,fullnameOverride=openebs-nfs-provisioner,nfsStorageClass.name=openebs-rwx \
    "${@/#/--show-only=templates/}")
  {
    echo "# Rendered from the Helm chart by \`make manifests\`."
    grep -v -e '^# Source: ' -e '^$' <<<"$manifest"
  } >"$out/$file"
}

render prerequisites.yaml prerequisites.yaml node.yaml
render nfsrwx.yaml rbac.yaml deployment.yaml
render storageclass.yaml storageclass.yaml
