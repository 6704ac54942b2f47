package reconciler

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

func addressIs(use servers.AddressUse) edit {
	return func(o *facts) {
		o.server.Address = &step.Finding[servers.AddressUse]{About: address, Value: use, At: start}
	}
}

var addressFree = addressIs(servers.AddressUse{})

func TestDecisionsOnALostServicesAddress(t *testing.T) {
	const looks, givesUp, settled = "look for whoever has the address " + address, "give the address up", time.Second
	holder := types.NamespacedName{Namespace: "web", Name: "shop"}
	outside, held := addressIs(servers.AddressUse{Outside: true}), addressIs(servers.AddressUse{Holder: holder})
	heldByAServer := addressIs(servers.AddressUse{Holder: holder, HolderYields: true})
	decideEach(t, inUse, map[string]row{
		"it is looked up":                {given: when(noService), after: settled, does: looks},
		"and again when that is old":     {given: when(noService, addressFree), after: 3 * time.Second, does: looks},
		"an nfs PV's is never given up":  {given: when(noService, held), after: settled, says: says("RepairBlocked: held by Service web/shop")},
		"not even in another cluster":    {given: when(noService, outside), after: settled, says: says("RepairBlocked: outside this cluster's Service range")},
		"a server has time to yield it":  {given: when(noService, heldByAServer), after: settled, does: "wait for the address"},
		"and is reported if it does not": {given: when(noService, failed("service", "held by Service", true)), after: 2 * time.Second, does: looks, says: says("RepairBlocked: held by Service")},
	})
	decideEach(t, csiInUse, map[string]row{
		"a csi volume's is given up":         {given: when(noService, held), after: settled, does: givesUp},
		"in another cluster too":             {given: when(noService, outside), after: settled, does: givesUp},
		"but not while a pod has mounted it": {given: when(noService, addressIs(servers.AddressUse{Holder: holder, Mounted: true})), after: settled, says: says("RepairBlocked: held by Service web/shop")},
	})
}
