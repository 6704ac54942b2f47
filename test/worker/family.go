package worker

import (
	"cmp"
	"os"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/cluster"
)

// Family says which addresses nodes, pods and Services have. The harness itself always reaches workers over IPv4.
type Family string

// In a Dual cluster IPv4 comes first.
const (
	IPv4 Family = "ipv4"
	IPv6 Family = "ipv6"
	Dual Family = "dual"
)

// guest/init knows the same addresses.
const (
	hostIPv4 = "172.30.0.1"
	hostIPv6 = "fd00:30::1"
)

// ChosenFamily reads the variable FAMILY.
func ChosenFamily() (Family, error) {
	family := cmp.Or(Family(strings.ToLower(os.Getenv("FAMILY"))), IPv4)
	if family != IPv4 && family != IPv6 && family != Dual {
		return "", errors.Errorf("FAMILY is %q; write ipv4, ipv6 or dual", family)
	}
	return family, nil
}

// HostAddress is where the workers reach the control plane.
func (f Family) HostAddress() string {
	if f == IPv6 {
		return hostIPv6
	}
	return hostIPv4
}

// ServiceRanges is the API server's flag.
func (f Family) ServiceRanges() string {
	return map[Family]string{IPv4: cluster.ServicesIPv4, IPv6: cluster.ServicesIPv6, Dual: cluster.ServicesIPv4 + "," + cluster.ServicesIPv6}[f]
}
