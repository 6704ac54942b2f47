package harness

import (
	"context"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
)

// The names in deploy/kubectl.
const (
	DaemonNamespace = "openebs"
	DaemonName      = "openebs-nfs-provisioner"
	NodePluginName  = "nfsrwx-node"
	Class           = "openebs-rwx"

	prerequisitesManifest = "--filename=deploy/kubectl/prerequisites.yaml"
	daemonManifest        = "--filename=deploy/kubectl/nfsrwx.yaml"
	classManifest         = "--filename=deploy/kubectl/storageclass.yaml"
)

// Install applies the plain manifests and waits until the daemon's replicas and the node plugins are ready.
func (c *Cluster) Install(ctx context.Context) error {
	if _, err := c.Kubectl(ctx, "apply", prerequisitesManifest, daemonManifest, classManifest); err != nil {
		return err
	}
	// The daemon's table lists real drivers only.
	if _, err := c.Kubectl(ctx, "set", "env", "deployment", DaemonName, "-n", DaemonNamespace, "OPENEBS_IO_FENCING_DRIVERS="+driver.Fenced); err != nil {
		return err
	}
	_, err := c.Kubectl(ctx, "rollout", "status", "deployment/"+DaemonName, "daemonset/"+NodePluginName, "-n", DaemonNamespace, "--timeout="+Patience.String())
	return err
}

// Uninstall deletes the daemon and the classes, but not the prerequisites, and waits until the daemon's pods are gone.
func (c *Cluster) Uninstall(ctx context.Context) error {
	_, err := c.Kubectl(ctx, "delete", daemonManifest, classManifest, "--cascade=foreground", "--timeout="+Patience.String())
	return err
}
