//go:build e2e

package api

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/images"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// script runs bash in a directory, with the repository's root as $1.
func (tn *tenant) script(dir, text string, variables ...string) (string, error) {
	command := proc.Command(tn.ctx, "bash", "-euo", "pipefail", "-c", text, "bash", cluster.RepositoryRoot())
	command.Dir, command.Env = dir, append(os.Environ(), variables...)
	output, err := proc.Output(command)
	return strings.TrimSpace(output), err
}

// assertBinariesWork runs a daemon and a plugin that are outside the checkout.
func (tn *tenant) assertBinariesWork(dir, version string) {
	tn.t.Helper()
	tn.program = filepath.Join(dir, "provisioner-nfs")
	tn.startDaemon()
	c := tn.newVolume(shippedClass)
	assert.Equal(tn.t, "nfsrwx/nfs-server:"+version, tn.podsOf(c)[0].Spec.Containers[0].Image)
	output, err := tn.script(dir, `./provisioner-nfs --version; ./nfs-server --version; ./kubectl-nfsrwx --version; ./kubectl-nfsrwx list -A`, "KUBECONFIG="+tn.Kubeconfig)
	require.NoError(tn.t, err)
	assert.Equal(tn.t, 3, strings.Count(output, version), output)
	assert.Regexp(tn.t, c.Name+` .* Serving `, output)
}

func (tn *tenant) chartVersion() string {
	tn.t.Helper()
	version, err := tn.script(cluster.RepositoryRoot(), `sed -n 's/^appVersion: //p' deploy/helm/nfs-provisioner/Chart.yaml`)
	require.NoError(tn.t, err)
	return version
}

func TestReleaseArchives(t *testing.T) {
	tn, dir := onBarePlane(t), t.TempDir()
	helm, err := tools.Path(tn.ctx, "helm")
	require.NoError(t, err)
	version := tn.chartVersion()
	for variable, want := range map[string]string{"TAG=" + version: "tag it v" + version, "PLATFORMS=amd64": "PLATFORMS has 'amd64'"} {
		_, err := tn.script(dir, `"$1/deploy/dist.sh" .`, variable)
		assert.ErrorContains(t, err, want)
	}
	checked, err := tn.script(dir, `"$1/deploy/dist.sh" . >/dev/null; sha256sum --check SHA256SUMS; for archive in *.tar.gz; do tar -xf "$archive"; done`,
		"HELM="+helm, "TAG=v"+version, "PLATFORMS=linux/"+runtime.GOARCH)
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(checked, ": OK"))

	tn.kubectl("apply", "-f", filepath.Join(dir, "nfsrwx-"+version+"-manifests", "prerequisites.yaml"), "-f", filepath.Join(dir, "nfsrwx-"+version+"-manifests"))
	tn.account, err = tn.KubeconfigFor(tn.ctx, home, "openebs-nfs-provisioner")
	require.NoError(t, err)
	tn.assertBinariesWork(filepath.Join(dir, "nfsrwx-"+version+"-linux-"+runtime.GOARCH), version)

	_, err = tn.Helm(tn.ctx, "install", "second", filepath.Join(dir, "nfs-provisioner-"+version+".tgz"), "-n", tn.namespace, "--set=nfsServer.priorityClass.create=false")
	require.NoError(t, err)
	assert.Contains(t, tn.kubectl("get", "deployments", "-n", tn.namespace, "-o=wide"), "nfsrwx/provisioner-nfs:"+version)
}

// It installs the last commit. A module cache of its own keeps that made-up release out of the user's.
func TestReleaseThroughGoInstall(t *testing.T) {
	tn, dir := onOwnPlane(t), t.TempDir()
	version := tn.chartVersion()
	_, err := tn.script(dir, `
		git init --quiet --bare origin
		git -C origin config receive.shallowUpdate true
		git -C "$1" push --quiet "$PWD/origin" "HEAD:refs/tags/v$VERSION"
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" GOPRIVATE=github.com/nfsrwx GOSUMDB=off
		export GOMODCACHE=$PWD/modules GOBIN=$PWD/bin GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/origin.insteadOf"
		GIT_CONFIG_VALUE_0=https://github.com/nfsrwx/nfsrwx go install -modcacherw "github.com/nfsrwx/nfsrwx/cmd/...@v$VERSION"`, "VERSION="+version)
	require.NoError(t, err)
	tn.assertBinariesWork(filepath.Join(dir, "bin"), version)
}

func TestReleaseUpgradesTheFirstOnesChart(t *testing.T) {
	tn := onBarePlane(t)
	first, _, err := images.OfCommit(tn.ctx, "2ba475b")
	require.NoError(t, err)
	const values = "--set=nfsProvisioner.nfsServerNamespace=servers,nfsServer.imagePullSecret=registry,nfsProvisioner.nfsServerAlpineImage.registry=registry.example.com/"
	tn.servers = "servers"
	for _, flag := range []string{values, "--reuse-values", "--reset-then-reuse-values"} {
		tn.helm("install", "nfsrwx", filepath.Join(first.Dir, chart), "-n", home, "--create-namespace", values)
		tn.helm("upgrade", "nfsrwx", chart, "-n", home, flag)
		d := tn.startDeployed(home, "nfsrwx-nfs-provisioner")
		c := tn.newVolume("openebs-kernel-nfs")
		assert.Equal(t, csiSourceOf(c), tn.awaitBound(c).Spec.PersistentVolumeSource, flag)
		plugin, server := find(tn, tn.Client.AppsV1().DaemonSets(tn.servers), "nfsrwx-node").Spec.Template.Spec, tn.podsOf(c)[0].Spec
		assert.Equal(t, server.Containers[0].Image, plugin.Containers[0].Image, flag)
		assert.Subset(t, plugin.ImagePullSecrets, server.ImagePullSecrets, flag)
		assert.Equal(t, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, plugin.Tolerations, flag)
		tn.terminate(d)
		tn.helm("uninstall", "nfsrwx", "-n", home)
		tn.kubectl("delete", "daemonset/nfsrwx-node", "-n", tn.servers)
	}
}
