package eviction

import (
	"context"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

var shieldAnnotations = map[string]string{naming.AnnotationShielded: "true", naming.AnnotationSafeToEvict: "false", naming.AnnotationDoNotDisrupt: "true"}

// shield annotates the live pod, never the template, so that it comes and goes with no restart.
// It is lifted from a node that is leaving anyway, or Karpenter would wait for the pod for ever.
func (c *Controller) shield(ctx context.Context, m *inventory.Managed) (time.Duration, error) {
	pod := m.Pod()
	if pod == nil || m.Deployment == nil {
		return 0, nil
	}
	used := false
	if c.Inventory.Policy(m).Shield {
		var known bool
		if used, known = c.Inventory.InUse(m); !known {
			return recheckInterval, nil
		}
	} else if pod.Annotations[naming.AnnotationShielded] == "" {
		return 0, nil
	}
	wanted, change := used && !leaving(c.Inventory.Node(pod.Spec.NodeName)), patch.Of(pod)
	for key, value := range shieldAnnotations {
		_, byOperator := m.Deployment.Spec.Template.Annotations[key]
		switch _, present := pod.Annotations[key]; {
		case byOperator || present == wanted:
		case wanted:
			change.Annotate(key, value)
		default:
			change.Unannotate(key)
		}
	}
	if len(change.Metadata.Annotations) == 0 {
		return 0, nil
	}
	_, err := patch.Send(ctx, c.Client.CoreV1().Pods(pod.Namespace), change)
	return 0, errors.Wrapf(err, "annotate pod %s/%s", pod.Namespace, pod.Name)
}
