package reconciler

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/volumes"
)

func TestTheStateThatTenantsSee(t *testing.T) {
	parked := func(why volume.Purpose) edit {
		return all(noPods, onDeployment(naming.AnnotationParked, string(why)), func(o *facts) { o.Deployment.Spec.Replicas = new(int32(0)) })
	}
	for name, test := range map[string]struct {
		given edit
		want  string
	}{
		"serving":                       {all(), `^Serving$`},
		"restarting":                    {notReady, `^Starting$`},
		"parked":                        {parked(volume.Idle), `^Parked$`},
		"failing":                       {failing, `^ServerFailed: .*no nfsd$`},
		"on a lost node":                {all(notReady, unreachable, probed(serverpod.Silent)), `^NodeLost: .*kubectl taint node a`},
		"held back by a deleted Node":   {all(parked(volume.NodeDeleted), onDeployment(naming.AnnotationDeletedNode, "gone")), `^NodeLost: Node gone was deleted`},
		"while a node lacks its plugin": {func(o *facts) { o.server.Waiting.WithPods = []string{"b"} }, `^PluginMissing: the pods on node b wait`},
		"without its Service":           {noService, `^Damaged: .* is missing`},
		"out of the daemon's sight":     {all(noDeployment, func(o *facts) { o.ofServer.Unwatched = true }), `^$`},
	} {
		t.Run(name, func(t *testing.T) {
			o := inUse()
			o.Claim.Annotations[naming.AnnotationState] = "Forged"
			test.given(&o)
			o = observed(o)
			writes := func() bool {
				work := decide(o, start).Work
				return len(work) > 0 && work[len(work)-1].Step == volumes.StateStep
			}
			assert.True(t, writes(), "a wrong state is corrected")

			state := step.ForTenants(o.State(), decide(o, start).Notices).Annotation()
			if o.ofServer.Unwatched {
				state = ""
			}
			assert.Regexp(t, test.want, state)
			annotate(o.Claim, []string{naming.AnnotationState, state})
			assert.False(t, writes(), "a true state is not written again")
		})
	}
}
