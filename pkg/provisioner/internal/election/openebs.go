package election

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

const openEBSLease = 15 * time.Second

// awaitOpenEBS waits until OpenEBS 0.11 has stopped renewing its lock, an Endpoints object. It reports false if ctx ends first.
func (e Election) awaitOpenEBS(ctx context.Context) bool {
	log := klog.FromContext(ctx).WithValues("endpoints", klog.KRef(e.Namespace, naming.Lock))
	var last string
	// By our own clock, as that of 0.11's node may differ.
	var changedAt time.Time
	return wait.PollUntilContextCancel(ctx, retryPeriod, true, func(ctx context.Context) (bool, error) {
		lock, err := e.Client.CoreV1().Endpoints(e.Namespace).Get(ctx, naming.Lock, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		} else if err != nil {
			log.Error(err, "Cannot read the lock of OpenEBS 0.11; if that is gone, set OPENEBS_IO_LEGACY_LOCK_ENABLED to false")
			return false, nil
		}
		text := lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]
		if !heldByOpenEBS(text) {
			return true, nil
		}
		if last == "" {
			log.Info("Waiting until OpenEBS 0.11 has stopped renewing its lock")
			e.Standby()
		}
		if text != last {
			last, changedAt = text, time.Now()
		}
		return time.Since(changedAt) >= openEBSLease, nil
	}) == nil
}

// heldByOpenEBS is false for a record that an earlier nfsrwx left: the Lease excludes that one.
func heldByOpenEBS(text string) bool {
	var record resourcelock.LeaderElectionRecord
	return json.Unmarshal([]byte(text), &record) == nil && record.HolderIdentity != "" && !strings.HasPrefix(record.HolderIdentity, identityPrefix)
}
