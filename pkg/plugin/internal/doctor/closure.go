package doctor

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// What closureScript leaves as its pod's termination message. It leaves nothing for an nfs volume.
const closureHeld, closureBroken, closureUntried = "closed", "answers on port", "no nc"

// closureScript has a pod speak NFS itself to the server of its own csi volume, from a node that is admitted. The request is RPC's empty one.
var closureScript = fmt.Sprintf(`
server=$(sed -n 's/.* \/data .*port=%[1]d.*,addr=\([^, ]*\).*/\1/p' /proc/mounts)
test "$server" || exit 0
exec >/dev/termination-log
command -v nc >/dev/null || { echo %[5]s; exit 0; }
for port in %[1]d %[2]d; do
  reply=$({ printf '\200\0\0\50\0\0\0\1\0\0\0\0\0\0\0\2\0\1\206\243\0\0\0\4'; head -c 20 /dev/zero; sleep 6; } | nc -w 6 "$server" $port 2>/dev/null | wc -c)
  test "$reply" = 0 || { echo %[4]s $port; exit 0; }
done
echo %[3]s`, serverapi.ProvenPort, serverapi.NFSPort, closureHeld, closureBroken, closureUntried)

// reportClosure says what each pod got from the server without the claim's mount.
func (s *smokeRun) reportClosure(ctx context.Context, allowed serverapi.Allowed) {
	for i, node := range s.nodes {
		t := s.about("closure", node)
		switch verdict := s.outcomes[s.podName(i)].verdict; {
		case verdict == closureHeld:
			t.addf(OK, "a pod that spoke NFS itself got no answer")
		case verdict == closureUntried:
			t.addf(Skipped, "image %s has no nc; name another with --image", s.Image)
		case !strings.HasPrefix(verdict, closureBroken):
		case !allowed.Restricted():
			t.addf(Warning, "any pod can reach the volume, as allowedClients is all")
		default:
			t.addf(Problem, "the server %s to a pod that speaks NFS itself. Check that allowedClients holds no pod's address, and that the network does not give pods their node's", verdict)
		}
	}
	if hidden := s.hidingAddress(ctx); hidden.IsValid() {
		s.about("closure", "").addf(Warning, "the server saw a pod's request come from %s, which is not the pod's address. "+
			"If the node plugin's log says that it could not add its rules, any pod on an admitted node can get in; turn source NAT off for traffic from pods to Services", hidden)
	}
}

// hidingAddress finds source NAT even if the pods came too late to profit from it.
func (s *smokeRun) hidingAddress(ctx context.Context) netip.Addr {
	v, err := s.Reader.Volume(ctx, volume.NameOf(s.claim))
	if err != nil {
		return netip.Addr{}
	}
	if s.Reader.AddUsage(ctx, []*inventory.Volume{v}); v.Status == nil || !volume.IsCSI(v.PV) {
		return netip.Addr{}
	}
	var ofPods []string
	for _, seen := range s.outcomes {
		ofPods = append(ofPods, seen.addresses...)
	}
	for _, address := range v.Status.Refused {
		if !slices.Contains(ofPods, address.String()) {
			return address
		}
	}
	return netip.Addr{}
}
