// Package guard keeps whoever shares this node's address from using its proofs. A server knows a connection only by its address,
// so after a proof the node lets only the kernel's NFS client, and the plugin, connect to that server. The rules outlive the plugin.
package guard

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/pkg/errors"
	"golang.org/x/sys/unix"

	"github.com/nfsrwx/nfsrwx/pkg/internal/nft"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// provedFor is far longer than a proof lets the node connect.
const provedFor = time.Minute

// Tag is the priority of a packet, by which the rules know its sender. Unlike a mark, no network plugin gives it a meaning,
// and it does not survive the way out of a pod.
type Tag uint32

// The tags are drawn at each start, as a hostNetwork pod with NET_RAW could set one that it knew.
var (
	// Admitted may connect to a server that has been given a proof.
	Admitted = Tag(1<<30 | rand.Uint32()>>2&^3)
	// Proof opens the nodes' port.
	Proof = Admitted + 1
	// OldWayProof opens port 2049 too.
	OldWayProof = Admitted + 2
)

// Apply is a dialer's Control. Without the privilege to set a tag there are no rules either.
func (t Tag) Apply(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PRIORITY, int(t)) })
}

func (t Tag) bytes() []byte { return binary.NativeEndian.AppendUint32(nil, uint32(t)) }

func (t Tag) compare(op expr.CmpOp) []expr.Any {
	return []expr.Any{&expr.Meta{Key: expr.MetaKeyPRIORITY, Register: nft.Register}, &expr.Cmp{Op: op, Register: nft.Register, Data: t.bytes()}}
}

// Each of the first two ends its rule if it has nothing to load.
var (
	// The kernel's sockets are in the root cgroup, whoever has made the mount.
	fromProcess = []expr.Any{&expr.Socket{Key: expr.SocketKeyCgroupv2, Level: 1, Register: nft.Register}}
	fromSocket  = []expr.Any{&expr.Socket{Key: expr.SocketKeyWildcard, Register: nft.Register}}

	fromNodesAddress = []expr.Any{&expr.Fib{Register: nft.Register, FlagSADDR: true, ResultADDRTYPE: true}, nft.Equals(binary.NativeEndian.AppendUint32(nil, unix.RTN_LOCAL)...)}
)

// Raise replaces the rules of an earlier plugin.
func Raise() error {
	c := &nftables.Conn{}
	table, err := nft.NewTable(c)
	if err != nil {
		return err
	}
	newChain := func(name string, hook *nftables.ChainHook, priority nftables.ChainPriority) func(...[]expr.Any) {
		chain := c.AddChain(&nftables.Chain{Table: table, Name: name, Type: nftables.ChainTypeFilter, Hooknum: hook, Priority: &priority})
		return func(parts ...[]expr.Any) {
			c.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(parts...)})
		}
	}
	// After both kinds of NAT, a packet has the addresses that the server will see, whichever way its sender has taken.
	sent, leaves := newChain("output", nftables.ChainHookOutput, *nftables.ChainPriorityFilter), newChain("postrouting", nftables.ChainHookPostrouting, *nftables.ChainPriorityNATSource+10)
	admit := []expr.Any{&expr.Immediate{Register: nft.Register, Data: Admitted.bytes()}, &expr.Meta{Key: expr.MetaKeyPRIORITY, SourceRegister: true, Register: nft.Register}}

	for port, proofs := range map[uint16][]Tag{serverapi.ProvenPort: {Proof, OldWayProof}, serverapi.NFSPort: {OldWayProof}} {
		sent(nft.ToPort(port), nft.Opens(true), fromProcess, nft.Accept)
		sent(nft.ToPort(port), nft.Opens(true), fromSocket, admit)
		for _, family := range nft.Families {
			proved := &nftables.Set{Table: table, Name: fmt.Sprint("proved-", port, "-", family.Name), KeyType: family.KeyType, Dynamic: true, HasTimeout: true, Timeout: provedFor, Size: 1 << 16}
			err = cmp.Or(err, c.AddSet(proved, nil))
			for _, tag := range proofs {
				leaves(tag.compare(expr.CmpOpEq), nft.ToPort(serverapi.ProofPort), family.Destination(), nft.Renew(proved))
			}
			leaves(nft.ToPort(port), nft.Opens(true), family.Destination(), nft.In(proved), Admitted.compare(expr.CmpOpNeq), fromNodesAddress, nft.Drop)
		}
	}
	if err := cmp.Or(err, c.Flush()); err != nil {
		return errors.Wrap(err, "add nftables rules, which take Linux 5.13 and the modules nft_socket and nft_fib_inet")
	}
	// The rules still stop pods that source NAT hides.
	if cgroups := (unix.Statfs_t{}); unix.Statfs("/sys/fs/cgroup", &cgroups) != nil || cgroups.Type != unix.CGROUP2_SUPER_MAGIC {
		return errors.New("the node lacks cgroup v2, by which a process's connection is told from the kernel's")
	}
	return nil
}
