package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// yieldPause is how long a server that drew another volume's address waits before it draws again.
const yieldPause = 3 * time.Second

func (s *Server) ensureService() step.Verdict {
	// A volume whose PV is to be made again needs its address first.
	needed := s.handedOver() || (s.provisioning() && s.needsPod()) || (!s.Published() && s.Need.Claimed)
	service, address, kind := s.Service, s.wantedAddress(), s.Record.Terms.Kind()
	switch {
	case !needed:
		return step.Nothing
	case s.hasStranger("Service"):
		return s.nameTaken("Service")
	case service == nil:
		return s.createService(address)
	case service.DeletionTimestamp != nil:
		return step.Nothing
	case volume.AddressOf(service) == "":
		return s.replaceService()
	// A restored Service has a new address, and a client may still have the old one mounted.
	case address != "" && address != volume.AddressOf(service):
		return s.ifFree(address, s.replaceService())
	case !volume.LeadsToServer(service, kind) && s.rivalAt(volume.AddressOf(service)) != nil && address == "":
		return step.Nothing
	case !volume.LeadsToServer(service, kind):
		return s.mendService(service)
	}
	return step.UpdateIfChanged("label "+step.Describe(service), service, patch.Of(service).Ensure(service, nil, map[string]string{naming.LabelServer: service.Name}))
}

// replaceService makes way for a new Service, as an address cannot be edited.
func (s *Server) replaceService() step.Verdict {
	return step.Do(step.Note("keep the Service's edits", func(*step.Actor) { s.memory.Replaced = s.Service }), s.remove(s.Service))
}

func (s *Server) createService(address string) step.Verdict {
	if address == "" && !s.Elapsed(s.memory.Yielded, yieldPause) {
		return step.Blocked("Kubernetes gave Service %s the address of another volume, whose own Service is missing. Repair that volume, or delete an unused Service so that another address is free", s.Server)
	}
	if rival := s.rivalAt(address); rival != nil {
		return s.addressIsShared(rival)
	}
	service := objects.Service(s.Record)
	if earlier := s.memory.Replaced; earlier != nil && volume.AddressOf(earlier) != "" {
		service.Labels, service.Annotations, service.Spec = earlier.Labels, earlier.Annotations, *earlier.Spec.DeepCopy()
	}
	service.Spec.ClusterIP, service.Spec.ClusterIPs, service.Spec.IPFamilies = address, nil, nil
	if address != "" {
		return s.ifFree(address, s.remake(service))
	}
	// The address may turn out to be another volume's, so the Service leads to a server only once that is checked.
	if s.Deployment != nil {
		service.Spec.Selector = nil
	}
	return s.remake(service)
}

func (s *Server) mendService(service *corev1.Service) step.Verdict {
	next := service.DeepCopy()
	next.Spec.Selector = objects.Service(s.Record).Spec.Selector
	for _, port := range volume.MissingPorts(service, s.Record.Terms.Kind()) {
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
	mend := step.Write("mend the selector and port of "+step.Describe(service), func(ctx context.Context, a *step.Actor) error {
		_, err := a.Send(ctx, a.Call(http.MethodPatch, service).SetHeader("Content-Type", string(types.JSONPatchType)).Body(replaceRouting(next)))
		return err
	})
	// A conversion brings new ports, which is no repair.
	if !s.Published() || (s.changesKind() && volume.LeadsToServer(service, volume.NFS)) {
		return step.Do(mend)
	}
	return step.Do(mend, s.repaired(service, "did not lead to the server, and has been corrected"))
}

func replaceRouting(service *corev1.Service) []byte {
	selector, _ := json.Marshal(service.Spec.Selector) // Neither holds anything that JSON cannot.
	ports, _ := json.Marshal(service.Spec.Ports)
	return fmt.Appendf(nil, `[{"op":"add","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/spec/selector","value":%s},{"op":"add","path":"/spec/ports","value":%s}]`,
		service.ResourceVersion, selector, ports)
}
