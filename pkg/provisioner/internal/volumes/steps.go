// Package volumes decides what happens to a volume: its PV and its claims. Only its actions write those, between the library's saving the PV and removing it.
// It tells its server what it needs, and asks that for whatever else is to be written.
package volumes

import (
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// steps is all that can happen to a volume with a server of its own, in order.
var steps = []step.Step[*Volume]{
	{Name: "witness", Decide: (*Volume).witnessBinding, AtUpgrade: true},
	// The list ends here if the server is out of reach, or the volume on its way out.
	{Name: "reach", Decide: (*Volume).checkReach},
	{Name: "ending", Decide: (*Volume).listEndingPods},
	{Name: "delete", Decide: (*Volume).delete, Failure: naming.EventVolumeFailedDelete},
	{Name: "copy", Decide: (*Volume).copyRecord, AtUpgrade: true},
	{Name: "token", Decide: (*Volume).giveToken},
	{Name: "options", Decide: (*Volume).enforceMountOptions},
	{Name: "retain", Decide: (*Volume).retainUnwitnessed},
	// The list ends here if the server's has. A claim gets the volume only once it serves.
	{Name: "server", Decide: (*Volume).awaitServer},
	{Name: "hand-over", Decide: (*Volume).handOver},
	{Name: "convert", Decide: (*Volume).convert, Failure: naming.EventNotConverted},
	{Name: "attach", Decide: (*Volume).attach},
	{Name: "size", Decide: (*Volume).publishSize, Failure: naming.EventVolumeResizeFailed, Last: true},
}

// pooledSteps is the same for a volume in a pool. The steps that both lists have are the same.
var pooledSteps = []step.Step[*Volume]{
	{Name: "witness", Decide: (*Volume).witnessBinding},
	{Name: "reach", Decide: (*Volume).checkReach},
	{Name: "ending", Decide: (*Volume).listEndingPods},
	{Name: "delete", Decide: (*Volume).delete, Failure: naming.EventVolumeFailedDelete},
	{Name: "copy", Decide: (*Volume).copyRecord},
	{Name: "token", Decide: (*Volume).giveToken},
	{Name: "options", Decide: (*Volume).enforceMountOptions},
	{Name: "retain", Decide: (*Volume).retainUnwitnessed},
	// One of these three applies: to a claim that waits, to a directory that has no PV, and to one that has.
	{Name: "directory", Decide: (*Volume).makeDirectory},
	{Name: "stray", Decide: (*Volume).settleStray},
	{Name: "manifest", Decide: (*Volume).updateDirectory},
	{Name: "attach", Decide: (*Volume).attach},
	{Name: "size", Decide: (*Volume).publishSize, Failure: naming.EventVolumeResizeFailed, Last: true},
}

// reports follow whatever the steps have decided, and tell the claims of that.
var reports = []step.Step[report]{
	{Name: "status", Decide: report.tellStatus},
	{Name: StateStep, Decide: report.publishState, Last: true},
}

// StateStep writes the volume's state on its claims.
const StateStep = "state"

// report is the volume, and all that has been decided for it and its server.
type report struct {
	*Volume
	decided step.Decision
}

// Decide takes the volume's server, and what has been decided for that. It returns the decision for both, and changes nothing.
func (v *Volume) Decide(server *servers.Server, ofServer step.Decision) step.Decision {
	v.server, v.ofServer, v.Record = server, ofServer, server.Record
	return v.withReports(ofServer.And(step.Run(v.Round, steps, v)))
}

// DecideInPool is Decide for a pooled volume.
func (v *Volume) DecideInPool() step.Decision {
	v.ofServer.GrowthObstacle = v.whyNotGrowing()
	return v.withReports(step.Run(v.Round, pooledSteps, v))
}

func (v *Volume) withReports(decided step.Decision) step.Decision {
	return decided.And(step.Run(v.Round, reports, report{v, decided})).And(step.Decision{Notices: v.ignored.Notices})
}

func (v *Volume) checkReach() step.Verdict {
	if v.isUnwatched() && v.PV != nil {
		return step.Warn(v.PV, naming.EventNotAdopted, "this volume's disk is set to Retain, but its server cannot be managed: %s", volume.AdviseRights(v.Server.Namespace)).EndingIf(true)
	}
	return step.Verdict{Ends: v.isUnwatched() || (!v.Pooled() && v.server.IsLosingItsDisk())}
}

func (v *Volume) awaitServer() step.Verdict { return step.Verdict{Ends: v.ofServer.Ended} }
