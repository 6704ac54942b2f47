package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// yieldPause is how long a server that drew another volume's address waits before it draws again.
const yieldPause = 3 * time.Second

// rivalAt returns the PV of another volume that has a better right to an address, or nil. An address that this volume never had is any other's.
// Of two volumes that name one, the one that is bound keeps it, and then the older.
func (p *pass) rivalAt(address string) *corev1.PersistentVolume {
	var since metav1.Time
	switch {
	case p.PV != nil && address == volume.AddressOfVolume(p.PV):
		since = p.PV.CreationTimestamp
	case p.PV == nil && p.Claim != nil && p.Claim.Spec.VolumeName != "" && address == p.record.Address:
		since = p.Claim.CreationTimestamp
	}
	for _, pv := range p.rivals {
		outranks := !since.Before(&pv.CreationTimestamp)
		if bound := pv.Status.Phase == corev1.VolumeBound; bound != (p.Claim != nil) {
			outranks = bound
		}
		if volume.AddressOfVolume(pv) == address && (since.IsZero() || outranks) {
			return pv
		}
	}
	return nil
}

// yieldAddress removes a Service that Kubernetes has given another volume's address, while that volume's own was missing.
// Adopted volumes all export / with fsid=0, so a client could not tell the servers apart.
func (p *pass) yieldAddress() []action {
	address := volume.AddressOf(p.Service)
	rival := p.rivalAt(address)
	if rival == nil || p.Service.DeletionTimestamp != nil {
		return nil
	}
	// Earlier releases could leave two PVs with one address. Only a person knows whose clients can be restarted.
	if address == p.FixedAddress() {
		return p.addressIsShared(rival)
	}
	return append(p.replaceService(), note("wait before the next address", func(a *actor) { a.yielded = a.Clock.Now() }))
}

func (p *pass) addressIsShared(rival *corev1.PersistentVolume) []action {
	return p.blocked("the volume's address, %s, is also that of PV %s. One of the two needs another address. %s", p.FixedAddress(), rival.Name, p.adviseNewAddress())
}

// replaceService makes way for a new Service, as an address cannot be edited.
func (p *pass) replaceService() []action {
	return []action{note("keep the Service's edits", func(a *actor) { a.replaced = p.Service }), p.remove(hook.NFSService, p.Service)}
}

// wantedAddress returns the address that the Service must have, or "" if any will do.
func (p *pass) wantedAddress() string {
	address := p.record.Address
	if p.FixedAddress() == "" && (p.rivalAt(address) != nil || (address == p.lostAddress && address != volume.AddressOf(p.Service))) {
		return ""
	}
	return address
}

func (p *pass) ensureService() []action {
	// A volume whose PV is to be made again needs its address first.
	needed := p.handedOver() || (p.provisioning() && p.needsServer()) || (p.PV == nil && p.claimant != nil)
	service, address := p.Service, p.wantedAddress()
	switch {
	case !needed || p.nameTaken("Service"):
		return nil
	case service == nil:
		return p.createService(address)
	case service.DeletionTimestamp != nil:
		return nil
	case volume.AddressOf(service) == "":
		return p.replaceService()
	// A restored Service has a new address, and a client may still have the old one mounted.
	case address != "" && address != volume.AddressOf(service):
		return append([]action{p.confirmAddressIsFree(address)}, p.replaceService()...)
	case !volume.LeadsToServer(service, p.record.Terms.Kind()) && p.rivalAt(volume.AddressOf(service)) != nil && address == "":
		return nil
	case !volume.LeadsToServer(service, p.record.Terms.Kind()):
		return p.mendService(service)
	}
	return updateIfChanged("label "+describe(service), service, patch.Of(service).Ensure(service, nil, map[string]string{naming.LabelServer: service.Name}))
}

func (p *pass) createService(address string) []action {
	if address == "" && !p.elapsed(p.yielded, yieldPause) {
		return p.blocked("Kubernetes gave Service %s the address of another volume, whose own Service is missing. Repair that volume, or delete an unused Service so that another address is free", p.Server)
	}
	if rival := p.rivalAt(address); rival != nil {
		return p.addressIsShared(rival)
	}
	service := objects.Service(p.record)
	if earlier := p.replaced; earlier != nil && volume.AddressOf(earlier) != "" {
		service.Labels, service.Annotations, service.Spec = earlier.Labels, earlier.Annotations, *earlier.Spec.DeepCopy()
	}
	service.Spec.ClusterIP, service.Spec.ClusterIPs, service.Spec.IPFamilies = address, nil, nil
	if address != "" {
		return append([]action{p.confirmAddressIsFree(address)}, p.remake(hook.NFSService, service)...)
	}
	// The address may turn out to be another volume's, so the Service leads to a server only once that is checked.
	if p.Deployment != nil {
		service.Spec.Selector = nil
	}
	return p.remake(hook.NFSService, service)
}

func (p *pass) mendService(service *corev1.Service) []action {
	next := service.DeepCopy()
	next.Spec.Selector = objects.Service(p.record).Spec.Selector
	for _, port := range volume.MissingPorts(service, p.record.Terms.Kind()) {
		next.Spec.Ports = slices.DeleteFunc(next.Spec.Ports, func(other corev1.ServicePort) bool {
			replaced := other.Name == port.Name || other.Name == "" || other.Port == port.Port
			if replaced {
				port.NodePort = other.NodePort
			}
			return replaced
		})
		next.Spec.Ports = append(next.Spec.Ports, port)
	}
	// A patch would merge ports by their number.
	actions := []action{write("mend the selector and port of "+describe(service), func(ctx context.Context, a *actor) error {
		_, err := a.send(ctx, a.call(http.MethodPatch, service).SetHeader("Content-Type", string(types.JSONPatchType)).Body(replaceRouting(next)))
		return err
	})}
	// A conversion brings new ports, which is no repair.
	if p.PV == nil || (p.changesKind() && volume.LeadsToServer(service, volume.NFS)) {
		return actions
	}
	return append(actions, p.repaired(service, "did not lead to the server, and has been corrected"))
}

func replaceRouting(service *corev1.Service) []byte {
	selector, _ := json.Marshal(service.Spec.Selector) // Neither holds anything that JSON cannot.
	ports, _ := json.Marshal(service.Spec.Ports)
	return fmt.Appendf(nil, `[{"op":"add","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/spec/selector","value":%s},{"op":"add","path":"/spec/ports","value":%s}]`,
		service.ResourceVersion, selector, ports)
}

// confirmAddressIsFree gives up an address that cannot be had, unless the PV fixes it or a client may have it mounted.
func (p *pass) confirmAddressIsFree(address string) action {
	return check("confirm that the address "+address+" is free", func(ctx context.Context, a *actor) error {
		// A dry run checks only that the address is in the cluster's range.
		trial := objects.Service(p.record)
		trial.Name, trial.GenerateName, trial.Spec.ClusterIP = "", "nfs-trial-", address
		rangeErr := a.tryCreating(ctx, trial)
		holder, err := a.holderOf(ctx, address)
		switch outside := apierrors.IsInvalid(rangeErr); {
		case err != nil || (holder == nil && !outside):
			return err
		case p.PV == nil || (outside && p.FixedAddress() == ""):
			a.lostAddress = address
			return errStale
		case holder == nil:
			return refuse("the address in PV %s, %s, is outside this cluster's Service range, and cannot be edited. %s", p.PV.Name, address, p.adviseNewAddress())
		}
		// If it is a server's, that gives the address up.
		if naming.IsServerName(holder.Name) && a.Cache.Namespaces[holder.Namespace] != nil {
			a.Changed(volume.NameOf(holder))
		} else if volume.IsCSI(p.PV) {
			// So it is after a restore into another cluster. A pod that has yet to start will look the new address up.
			users, err := a.mountsOf(ctx, p.Users()...)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(users, func(m mount) bool { return m.started }) {
				a.lostAddress = address
				return errStale
			}
		}
		return refuse("the volume's address, %s, is held by Service %s. Delete that Service and create it again, so that it gets another", address, volume.NameOf(holder))
	})
}

func (p *pass) adviseNewAddress() string {
	return fmt.Sprintf("If you remove this volume's PV, nfsrwx creates it again on the same disk with a new address, and pods that you then restart can mount it. To remove it: "+
		`kubectl delete pv %s --wait=false; kubectl patch pv %[1]s -p '{"metadata":{"finalizers":null}}'`, p.PV.Name)
}

// holderOf returns the Service, other than the server's own, that has an address, or nil.
func (a *actor) holderOf(ctx context.Context, address string) (*corev1.Service, error) {
	holders, err := a.Client.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + address})
	if apierrors.IsBadRequest(err) {
		// Before Kubernetes 1.31 there is no such selector.
		holders, err = a.Client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return nil, err
	}
	for i := range holders.Items {
		if holder := &holders.Items[i]; holder.Spec.ClusterIP == address && volume.NameOf(holder) != a.server {
			return holder, nil
		}
	}
	return nil, nil
}

// hasOwnAddress reports whether the Service has an address at which this volume may serve.
func (p *pass) hasOwnAddress() bool {
	address := volume.AddressOf(p.Service)
	return address != "" && p.Service.DeletionTimestamp == nil && (address == p.wantedAddress() || (p.wantedAddress() == "" && p.rivalAt(address) == nil))
}
