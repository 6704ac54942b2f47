package volume

import (
	"encoding/json"
	"math/big"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const (
	flannelBackend = "flannel.alpha.coreos.com/backend-type"

	ovnNodeID, ovnSubnets = "k8s.ovn.org/node-id", "k8s.ovn.org/node-subnets"
	// Before version 1.2, one of these holds the join address.
	ovnRouter, ovnRouters = "k8s.ovn.org/node-gateway-router-lrp-ifaddr", "k8s.ovn.org/node-gateway-router-lrp-ifaddrs"
)

// addressAnnotations hold the tunnel addresses that network plugins give a node.
var addressAnnotations = []string{
	naming.AnnotationAddresses,
	"projectcalico.org/IPv4IPIPTunnelAddr", "projectcalico.org/IPv4VXLANTunnelAddr", "projectcalico.org/IPv6VXLANTunnelAddr",
	"projectcalico.org/IPv4WireguardInterfaceAddr", "projectcalico.org/IPv6WireguardInterfaceAddr",
	"network.cilium.io/ipv4-cilium-host", "network.cilium.io/ipv6-cilium-host",
}

// ovnJoinSubnets are OVN-Kubernetes' defaults. No Node shows another.
var ovnJoinSubnets = []string{"100.64.0.0/16", "fd98::/64"}

// TellsOfAddresses reports whether AddressesOf reads an annotation.
func TellsOfAddresses(key string) bool {
	return slices.Contains(addressAnnotations, key) || slices.Contains([]string{flannelBackend, ovnNodeID, ovnSubnets, ovnRouter, ovnRouters}, key)
}

// RunsOVN reports whether a node, which may be nil, is OVN-Kubernetes'.
func RunsOVN(node *corev1.Node) bool { return node != nil && node.Annotations[ovnSubnets] != "" }

// AddressesOf returns the addresses from which nodes' mounts can come, as far as the Nodes show them. It takes no networks, or one node could admit everyone.
func AddressesOf(nodes ...*corev1.Node) (addresses []netip.Addr) {
	// A cluster whose pods have the default join subnet's addresses has been given another.
	joinSubnets := slices.DeleteFunc(slices.Clone(ovnJoinSubnets), func(join string) bool {
		return slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
			return slices.ContainsFunc(ovnPodRanges(node), func(text string) bool {
				pods, _ := netip.ParsePrefix(text)
				return pods.Overlaps(netip.MustParsePrefix(join))
			})
		})
	})
	for _, node := range nodes {
		var texts []string
		for _, address := range node.Status.Addresses {
			texts = append(texts, address.Address)
		}
		for _, key := range addressAnnotations {
			texts = append(texts, serverapi.Words(node.Annotations[key])...)
		}
		for _, text := range texts {
			if network, err := serverapi.ParseNetwork(text); err == nil && network.IsSingleIP() {
				addresses = append(addresses, network.Addr())
			}
		}
		// Flannel's tunnel has the first address of the pods' range. Under another plugin a pod may have it.
		if node.Annotations[flannelBackend] != "" {
			addresses = append(addresses, NthOfEach(node.Spec.PodCIDRs, 0)...)
		}
		const managementPort = 2
		addresses = slices.Concat(addresses, ovnJoinAddresses(node, joinSubnets), NthOfEach(ovnPodRanges(node), managementPort))
	}
	return addresses
}

// ovnJoinAddresses are those from which a node reaches a Service.
func ovnJoinAddresses(node *corev1.Node, joinSubnets []string) (addresses []netip.Addr) {
	var byNetwork map[string]map[string]string
	_ = json.Unmarshal([]byte(node.Annotations[ovnRouters]), &byNetwork)
	byFamily := byNetwork["default"]
	_ = json.Unmarshal([]byte(node.Annotations[ovnRouter]), &byFamily)
	for _, family := range []string{"ipv4", "ipv6"} {
		if router, err := netip.ParsePrefix(byFamily[family]); err == nil {
			addresses = append(addresses, router.Addr())
		}
	}
	if id, err := strconv.ParseUint(node.Annotations[ovnNodeID], 10, 16); err == nil && len(addresses) == 0 {
		return NthOfEach(joinSubnets, id)
	}
	return addresses
}

// ovnPodRanges reads both forms: one range, or a list.
func ovnPodRanges(node *corev1.Node) (ranges []string) {
	var byNetwork map[string]json.RawMessage
	_ = json.Unmarshal([]byte(node.Annotations[ovnSubnets]), &byNetwork)
	if one := ""; json.Unmarshal(byNetwork["default"], &one) == nil {
		return []string{one}
	}
	_ = json.Unmarshal(byNetwork["default"], &ranges)
	return ranges
}

// NthOfEach returns one address of each network that has so many, counting from 0.
func NthOfEach(networks []string, n uint64) (addresses []netip.Addr) {
	for _, text := range networks {
		network, err := netip.ParsePrefix(text)
		if err != nil || bits.Len64(n) > network.Addr().BitLen()-network.Bits() {
			continue
		}
		raw := network.Masked().Addr().AsSlice()
		address, _ := netip.AddrFromSlice(new(big.Int).Add(new(big.Int).SetBytes(raw), new(big.Int).SetUint64(n)).FillBytes(raw))
		addresses = append(addresses, address)
	}
	return addresses
}
