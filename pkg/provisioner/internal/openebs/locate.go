package openebs

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// Locate finds the servers of 0.11's PVs, which do not say in which namespace that is, and tells the cache.
func Locate(ctx context.Context, client kubernetes.Interface, c *cache.Cache, home string) error {
	for _, backend := range c.Claims.List() {
		pv := c.Volumes.Get("", naming.Volume(volume.NameOf(backend)))
		if !volume.IsBackend(backend) || pv == nil || !volume.IsOurs(pv) || pv.Spec.NFS == nil ||
			volume.ServerOf(pv, "").Namespace != "" || c.Claim(naming.Server(home, pv.Name)) != nil {
			continue
		}
		// Anyone can label a claim in their own namespace, but the PV's address leads to one Service only.
		service, err := client.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return errors.Wrapf(err, "read Service %s", volume.NameOf(backend))
		}
		if strings.HasPrefix(pv.Spec.NFS.Server, backend.Name+"."+backend.Namespace+".svc") || (err == nil && service.Spec.ClusterIP == pv.Spec.NFS.Server) {
			c.Place(pv.Name, backend.Namespace)
		}
	}
	return nil
}
