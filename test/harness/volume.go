package harness

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Volume is a provisioned volume.
type Volume struct {
	PV *corev1.PersistentVolume
	// ServerName is the name of its backend claim, its Deployment and its Service, all in ServerNamespace.
	ServerName, ServerNamespace string
	// Address is that of its Service, and Path that of its export.
	Address, Path string
	// Directory is where its server has its files.
	Directory string

	serverPods metav1.ListOptions
	cluster    *Cluster
}

func (c *Cluster) volume(ctx context.Context, name string) (*Volume, error) {
	pv, err := c.Client.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	server := "nfs-" + name
	if _, named, found := strings.Cut(pv.Annotations["nfsrwx.io/server-name"], "/"); found {
		server = named
	}
	found, err := c.Client.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + server})
	if err != nil {
		return nil, err
	}
	if len(found.Items) != 1 {
		return nil, errors.Errorf("%d Deployments are named %s", len(found.Items), server)
	}
	deployment, path, directory := found.Items[0], "/", "/nfsshare"
	switch identity := pv.Annotations["nfsrwx.io/identity"]; pv.Annotations["nfsrwx.io/layout"] {
	case "data":
		path, directory = "/"+name, "/nfsshare/data"
	case "pool":
		path, directory = "/"+identity, "/nfsshare/volumes/"+identity+"/data"
	}
	address := pv.Annotations["nfsrwx.io/address"]
	// 0.11's volumes have no annotation.
	if address == "" && pv.Spec.NFS != nil {
		address = pv.Spec.NFS.Server
	}
	return &Volume{
		PV: pv, ServerName: server, ServerNamespace: deployment.Namespace, cluster: c, Address: address,
		Path: path, Directory: directory, serverPods: metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)},
	}, nil
}

// AwaitServer waits until the volume has a server pod that is ready and not being deleted, and returns it.
func (v *Volume) AwaitServer(ctx context.Context) (*corev1.Pod, error) {
	var server *corev1.Pod
	err := Await(ctx, "a ready pod of "+v.ServerName, func(ctx context.Context) error {
		pods, err := v.cluster.Client.CoreV1().Pods(v.ServerNamespace).List(ctx, v.serverPods)
		if err != nil {
			return err
		}
		for i := range pods.Items {
			if server = &pods.Items[i]; IsReady(server) {
				return nil
			}
		}
		return errors.Errorf("none of %d is ready", len(pods.Items))
	})
	return server, err
}
