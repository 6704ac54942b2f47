package servers

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// Every try of an errand stays in its pod's spec, so the pause between two triples, from the first to the longest.
const firstErrandPause, longestErrandPause = 5 * time.Second, 6 * time.Hour

func skipsErrands(pod *corev1.Pod) bool {
	_, skips := pod.Annotations[naming.AnnotationSkipDisarm]
	return skips
}

// mayTry reports whether an errand has never been tried, or its last try ended long enough ago.
func (s *Server) mayTry(last serverpod.Run) bool {
	pause := min(float64(firstErrandPause)*math.Pow(3, float64(last.Tries-1)), float64(longestErrandPause))
	return last == serverpod.Run{} || (last.Ended && s.Lasted("after "+last.Name, time.Duration(pause)))
}

// send starts an errand. refusal, if given, words the API server's denial.
func send(errand serverpod.Errand, pod *corev1.Pod, refusal func(cause string) string) step.Action {
	return step.Write(fmt.Sprintf("run the errand %s in %s", errand.Purpose, step.Describe(pod)), func(ctx context.Context, a *step.Actor) error {
		// The cache has trimmed the pod.
		whole, err := a.Client.CoreV1().Pods(pod.Namespace).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: pod.Name}))
		if err != nil {
			return err
		}
		if len(whole.Items) != 1 || whole.Items[0].ResourceVersion != pod.ResourceVersion {
			return step.ErrStale
		}
		_, err = a.Send(ctx, a.Call(http.MethodPut, pod).SubResource("ephemeralcontainers").Body(errand.AddTo(&whole.Items[0])))
		if step.IsDenial(err) && refusal != nil {
			return placement.Refuse("%s", refusal(err.Error()))
		}
		return err
	})
}
