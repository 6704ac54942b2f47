// Package pools stands between a pool's server and its volumes. Its ledger places new volumes, and knows what each pool holds.
// Its steps are to a pool's server what a volume's are to a server of its own: they say what it is needed for, hand it over, and order its end.
package pools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// steps is all that can happen to a pool, besides what happens to any server.
var steps = []step.Step[*Pool]{
	// The list ends here if the server's has.
	{Name: "server", Decide: func(p *Pool) step.Verdict { return step.Verdict{Ends: p.ofServer.Ended} }},
	{Name: "image", Decide: (*Pool).fallBackToImage},
	{Name: "hand-over", Decide: (*Pool).handOver},
	{Name: "contents", Decide: (*Pool).readContents},
	{Name: "retire", Decide: (*Pool).retire, Failure: naming.EventVolumeFailedDelete},
	{Name: "status", Decide: (*Pool).tellStatus},
}

// closingPatience is how long a pool may be at fault before new claims start another.
const closingPatience = 2 * time.Minute

// Decide takes the pool's server, and what has been decided for that. It returns the decision for both, and changes nothing.
func (p *Pool) Decide(server *servers.Server, ofServer step.Decision) (step.Decision, Standing) {
	p.server, p.ofServer = server, ofServer
	d := ofServer.And(step.Run(p.Round, steps, p))
	standing := Standing{
		Exists: p.Backend != nil || len(p.Members) > 0, HandedOver: p.Published() || p.phase == volume.Restored,
		Obstacle: d.Obstacle, GrowthObstacle: p.whyNotGrowing(d), State: step.ForTenants(p.state, d.Notices),
	}
	// An ordinary restart would cost two writes for each volume.
	if standing.State.Reason == volume.Starting && !p.Lasted("starting", step.FaultPatience) && p.Last.HandedOver == standing.HandedOver {
		standing.State = p.Last.State
	}
	if p.Backend == nil || p.recordErr != nil || server.Unwatched {
		return d, standing
	}
	standing.Copied = fmt.Sprint(p.Backend.UID, p.Backend.Spec.VolumeName, p.Disk() != nil && volume.IsMarked(p.Disk()), naming.Digest(fmt.Append(nil, p.record.VolumeAnnotations(), volume.TokenOf(p.Backend))))
	if p.takesOrders() {
		standing.Serving = servingOf(p.ServerObjects)
	}
	if lost := p.Published() && p.state.Fault() && p.Lasted("at fault", closingPatience); !lost && !p.mayBeShared() && p.DisplacedDisk() == "" && (p.Published() || p.phase == volume.Preparing) {
		standing.Kind = kindOf(p.Server.Namespace, p.record.Terms.Class, p.record.Settings)
	}
	return d, standing
}

// takesOrders is false until the disk is set to Retain, and no server may format it.
func (p *Pool) takesOrders() bool {
	return (p.Published() || p.phase == volume.Restored) && p.Serves() && !volume.IsProvisional(p.Backend) && p.DisplacedDisk() == ""
}

// refusesBlock matches how provisioners, CSI drivers and Kubernetes say that a backend has no block devices.
var refusesBlock = regexp.MustCompile(`(?i)\bblock.{0,60}support|support.{0,60}\bblock\b|volume ?mode|access.?type|volume capabilit`)

// fallBackToImage has a new pool ask for a filesystem instead. Nothing says beforehand what a backend can do.
func (p *Pool) fallBackToImage() step.Verdict {
	if p.phase != volume.Preparing || p.Draft == nil || !p.record.Settings.Block ||
		!slices.ContainsFunc(p.Warnings, func(event *corev1.Event) bool { return refusesBlock.MatchString(event.Message) }) {
		return step.Nothing
	}
	return step.Do(step.Note("note that the backend has no block devices", func(*step.Actor) { p.Ledger.refuseBlock(p.record.Settings.BackendClass) }))
}

func (p *Pool) handOver() step.Verdict {
	if p.phase != volume.Preparing || p.server.Need.NewDisk == nil || !p.server.CanHandOver() {
		return step.Nothing
	}
	record := p.server.Record
	record.Address = volume.AddressOf(p.Service)
	return p.server.HandOver(record)
}

// retire orders the deletion of a pool that holds nothing. The evidence is its own server's word, so a missing PV never is.
func (p *Pool) retire() step.Verdict {
	if !p.Published() || !p.takesOrders() || p.ListedBy != servingOf(p.ServerObjects) || !p.isEmpty() || !p.Lasted("empty", unwantedPatience) {
		return step.Nothing
	}
	return step.Do(step.Check("confirm that the pool is empty, and close it", func(ctx context.Context, a *step.Actor) error {
		// A node that has yet to unmount a deleted volume would hang without the server.
		status, err := a.Identity.API(p.Pod()).Status(ctx)
		if err == nil && (status.Clients > 0 || status.InGrace) {
			return step.Refuse("the empty pool is not deleted until its clients have unmounted. To delete it anyway, which hangs those clients: kubectl scale -n %s deployment/%s --replicas=0; kubectl nfsrwx delete %s", p.Server.Namespace, p.Server.Name, p.Server)
		}
		if err != nil || !p.Ledger.retire(p.Server) {
			return cmp.Or(err, step.ErrStale)
		}
		contents, err := p.orders(a).List(ctx)
		if err == nil && len(contents.Directories) > 0 {
			return step.ErrStale
		}
		return errors.WithStack(err)
	}), servers.OrderDeletion(p.Backend, p.DisksOfBackend()))
}

func (l *Ledger) retire(pool types.NamespacedName) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	p := l.open(pool)
	p.retiring = len(p.volumes)+len(p.snapshots)+len(p.reserved) == 0
	return p.retiring
}

func (p *Pool) orders(a *step.Actor) Orders { return Orders{p.Ledger, a.Identity, p.ServerObjects} }

// tellStatus tells the administrator. Each volume tells its own claim.
func (p *Pool) tellStatus() step.Verdict {
	verdict := p.ReportKeptDisks(p.ServerObjects, p.Cluster)
	switch {
	case p.phase == volume.Restored && !p.Serves() && p.Lasted("restored", step.ReportDelay):
		return verdict.And(step.Warn(p.Subject, naming.EventOrphaned, "this pool came from a backup, and may name a disk that another cluster still uses, so no server is started for it. If no cluster does: %s", volume.OwnCommand(p.Disk())))
	case p.Published() && p.recordErr != nil:
		return verdict.And(step.Warn(p.Subject, naming.EventNotAdopted, "%v", p.recordErr))
	case p.Published() && p.state.Fault() && p.Lasted("fault", servers.PatienceWith(p.state)):
		return verdict.And(step.Warn(p.Subject, naming.EventNotServing, "%s", p.state.Message))
	}
	return verdict
}
