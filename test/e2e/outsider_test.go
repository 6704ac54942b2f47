//go:build e2e

package e2e_test

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// outsider is a machine outside the cluster that writes to a volume on node1: a network namespace that is wired to that node.
// It mounts a NodePort that keeps its address.
type outsider struct{ name, address string }

func startOutsider(t *testing.T, s *scenario.Scenario, volume *harness.Volume, index int) outsider {
	t.Helper()
	node, network, bits := s.Server(volume).Status.HostIP, "192.0.2.", 30
	if netip.MustParseAddr(node).Is6() {
		network, bits = "2001:db8::", 126
	}
	o := outsider{fmt.Sprint("outsider", index), fmt.Sprint(network, 4*index+2)}
	port := s.Kubectl("patch", "service", volume.ServerName, "--namespace="+volume.ServerNamespace,
		`--patch={"spec":{"type":"NodePort","externalTrafficPolicy":"Local"}}`, "-o=jsonpath={.spec.ports[0].nodePort}")
	s.Shell(scenario.Node1, fmt.Sprintf(`name=%s address=%s gateway=%s%d bits=%d source='%s' port=%s
		ip netns add $name; ip link add $name type veth peer name wire netns $name
		ip address add $gateway/$bits dev $name; ip link set $name up
		ip -n $name address add $address/$bits dev wire; ip -n $name link set wire up; ip -n $name route add default via $gateway
		mkdir /tmp/$name
		nsenter --net=/run/netns/$name unshare --uts sh -ec "echo $name >/proc/sys/kernel/hostname; mount.nfs '$source' /tmp/$name -o nfsvers=4.1,noresvport,port=$port"
		setsid sh -c "while date | dd of=/tmp/$name/outside conv=fsync status=none; do echo; sleep 0.5; done; echo error" </dev/null >/tmp/$name.log 2>&1 &
		echo $! >/tmp/$name.pid`, o.name, o.address, network, 4*index+1, bits, mountSource(node, volume.Path), port))
	return o
}

// stop checks that the outsider still writes, and has never seen an error.
func (o outsider) stop(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	log := s.Shell(scenario.Node1, `name=`+o.name+`; lines=$(wc -l </tmp/$name.log)
		until [[ $(wc -l </tmp/$name.log) -ge $((lines + 2)) ]] || grep -q error /tmp/$name.log; do sleep 0.5; done
		tr -d '\n' </tmp/$name.log; kill "$(cat /tmp/$name.pid)" || true
		until umount --internal-only /tmp/$name 2>/dev/null; do sleep 0.5; done
		rmdir /tmp/$name; ip link delete $name; ip netns delete $name`)
	assert.Empty(t, log)
}
