package volume

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// AddressOfVolume returns the address that a PV's clients mount, or "".
func AddressOfVolume(pv *corev1.PersistentVolume) string { return PromiseOf(pv).Address }

// AddressOf returns a Service's ClusterIP, or "" if it is nil, headless or of the type ExternalName.
func AddressOf(service *corev1.Service) string {
	if service == nil {
		return ""
	}
	return ifAddress(service.Spec.ClusterIP)
}

func ifAddress(text string) string {
	if _, err := netip.ParseAddr(text); err != nil {
		return ""
	}
	return text
}

// PortsOf returns those that the Service of some kind of volume needs.
func PortsOf(kind Kind) []corev1.ServicePort {
	port := func(name string, number int32) corev1.ServicePort {
		return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromInt32(number)}
	}
	ports := []corev1.ServicePort{port(naming.NFSPort, serverapi.NFSPort)}
	if kind == CSI {
		ports = append(ports, port(naming.ProvenPort, serverapi.ProvenPort), port(naming.ProofPort, serverapi.ProofPort))
	}
	return ports
}

// MissingPorts returns those that a Service needs, and does not pass on.
func MissingPorts(service *corev1.Service, kind Kind) []corev1.ServicePort {
	return slices.DeleteFunc(PortsOf(kind), func(needed corev1.ServicePort) bool {
		return slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == needed.Port && port.Protocol != corev1.ProtocolUDP && port.Protocol != corev1.ProtocolSCTP &&
				(port.TargetPort.IntVal == needed.Port || (needed.Name == naming.NFSPort && port.TargetPort.StrVal == naming.NFSPort))
		})
	})
}

// LeadsToServer reports whether a Service passes its volume's clients on to the server that its name points to.
func LeadsToServer(service *corev1.Service, kind Kind) bool {
	return AddressOf(service) != "" && len(service.Spec.Selector) == 1 && service.Spec.Selector[naming.LabelServer] == service.Name && len(MissingPorts(service, kind)) == 0
}
