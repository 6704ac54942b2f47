package repair

import (
	"context"
	"net/netip"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// fixedAddress returns the ClusterIP in the PV, which cannot change, or "" if the PV has the Service's name.
func (j *job) fixedAddress() string {
	if j.PV.Spec.NFS != nil {
		if _, err := netip.ParseAddr(j.PV.Spec.NFS.Server); err == nil {
			return j.PV.Spec.NFS.Server
		}
	}
	return ""
}

func (j *job) serviceDamage() fix {
	switch address := j.fixedAddress(); {
	case j.Service == nil:
		return j.makeService
	case address != "" && j.Service.Spec.ClusterIP != address && volume.IsServerService(j.Service):
		return j.removeWrongService
	case address == "" && j.Service.Spec.ClusterIP != j.PV.Annotations[naming.AnnotationAddress] && volume.IsServerService(j.Service):
		return j.recordAddress
	}
	return nil
}

// recordAddress is for a PV that has the Service's name. Clients resolve that once, so the Service must return where it is now.
func (j *job) recordAddress(ctx context.Context) error {
	_, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumes(), patch.Of(j.PV).Annotate(naming.AnnotationAddress, j.Service.Spec.ClusterIP))
	return errors.Wrapf(err, "record the address on PV %s", j.PV.Name)
}

func (j *job) wantedService(earlier *corev1.Service) *corev1.Service {
	wanted := hook.Born(j.Hooks, hook.NFSService, spec.Service(j.record))
	if earlier != nil {
		wanted.Labels, wanted.Annotations, wanted.Spec = earlier.Labels, earlier.Annotations, *earlier.Spec.DeepCopy()
	}
	wanted.Spec.ClusterIP, wanted.Spec.ClusterIPs, wanted.Spec.IPFamilies = j.record.Address, nil, nil
	if address := j.fixedAddress(); address != "" {
		wanted.Spec.ClusterIP = address
	}
	return wanted
}

func (j *job) makeService(ctx context.Context) error {
	services := j.Client.CoreV1().Services(j.Server.Namespace)
	// One without our label, as 0.11 made them and a backup may hold, is not in the cache.
	if found, err := services.Get(ctx, j.Server.Name, metav1.GetOptions{}); err == nil {
		if !volume.IsServerService(found) {
			return j.nameTaken("Service")
		}
		_, err := patch.Send(ctx, services, patch.Of(found).Label(naming.LabelServer, j.Server.Name))
		return errors.Wrapf(err, "label Service %s", j.Server)
	}
	wanted := j.wantedService(j.replaced)
	_, err := services.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsInvalid(err) {
		if taken := j.checkAddressIsFree(ctx, wanted.Spec.ClusterIP); taken != nil {
			return taken
		}
		// The address is of another cluster's range, so no client here has it mounted.
		if j.fixedAddress() == "" {
			wanted.Spec.ClusterIP = ""
			_, err = services.Create(ctx, wanted, metav1.CreateOptions{})
		} else if strings.Contains(err.Error(), "range") {
			return errors.Errorf("the address in PV %s, %s, is outside this cluster's Service range, and cannot be edited. "+
				"Remove the PV, and it is made again on the same disk; then delete the pods that wait for it: "+
				`kubectl delete pv %[1]s --wait=false; kubectl patch pv %[1]s -p '{"metadata":{"finalizers":null}}'`, j.PV.Name, j.fixedAddress())
		}
	}
	return j.made("Service", err)
}

// removeWrongService makes way for makeService, as a Service's address cannot be edited.
func (j *job) removeWrongService(ctx context.Context) error {
	if err := j.checkAddressIsFree(ctx, j.fixedAddress()); err != nil {
		return err
	}
	j.replaced = j.Service
	wrong := j.Service.UID
	return j.Remover.RemoveService(ctx, j.Server, func(found metav1.Object) bool { return found.GetUID() == wrong })
}

func (j *job) checkAddressIsFree(ctx context.Context, address string) error {
	holder, err := controller.HolderOf(ctx, j.Client, address, j.Server)
	if holder == nil {
		return err
	}
	return errors.Errorf("the volume's address, %s, is held by Service %s/%s. Delete that Service and create it again, so that it gets another", address, holder.Namespace, holder.Name)
}
