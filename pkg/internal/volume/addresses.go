package volume

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const flannelBackend = "flannel.alpha.coreos.com/backend-type"

// addressAnnotations hold the tunnel addresses that network plugins give a node.
var addressAnnotations = []string{
	naming.AnnotationAddresses,
	"projectcalico.org/IPv4IPIPTunnelAddr", "projectcalico.org/IPv4VXLANTunnelAddr", "projectcalico.org/IPv6VXLANTunnelAddr",
	"projectcalico.org/IPv4WireguardInterfaceAddr", "projectcalico.org/IPv6WireguardInterfaceAddr",
	"network.cilium.io/ipv4-cilium-host", "network.cilium.io/ipv6-cilium-host",
}

// TellsOfAddresses reports whether AddressesOf reads an annotation.
func TellsOfAddresses(key string) bool {
	return key == flannelBackend || slices.Contains(addressAnnotations, key)
}

// AddressesOf returns the addresses from which a node's mounts can come. It takes no networks, or one node could admit everyone.
func AddressesOf(node *corev1.Node) []netip.Addr {
	var texts []string
	for _, address := range node.Status.Addresses {
		texts = append(texts, address.Address)
	}
	for _, key := range addressAnnotations {
		texts = append(texts, serverapi.Words(node.Annotations[key])...)
	}
	// Flannel's tunnel has the first address of the pods' range. Under another plugin a pod may have it.
	if node.Annotations[flannelBackend] != "" {
		for _, pods := range node.Spec.PodCIDRs {
			first, _, _ := strings.Cut(pods, "/")
			texts = append(texts, first)
		}
	}
	var addresses []netip.Addr
	for _, text := range texts {
		if network, err := serverapi.ParseNetwork(text); err == nil && network.IsSingleIP() {
			addresses = append(addresses, network.Addr())
		}
	}
	return addresses
}
