// Package election lets one replica of the daemon write at a time.
package election

import (
	"context"
	"os"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

const (
	leaseDuration = 30 * time.Second
	renewDeadline = 25 * time.Second
	// earlyTakeover is how long the lock must be unrenewed for a standby to take it from a leader whose node is overdue too.
	// writeWindow, which is shorter, is how long a renewal lets the leader write.
	earlyTakeover, writeWindow = 10 * time.Second, 8 * time.Second
	// A standby looks every 1 to 2.2 retry periods, which bounds a hand-over.
	retryPeriod = time.Second
	// RequestTimeout is for the lock's client: one hung request must not use up the deadline to renew.
	RequestTimeout = writeWindow

	// identityPrefix tells our replicas from 0.11, whose identity starts with a host name and so has no slash.
	identityPrefix = naming.Component + "/"
)

// ErrLost means that another process may be writing, so this one must start afresh.
var ErrLost = errors.New("lost the lock")

// Election is a campaign for the Lease in one namespace.
type Election struct {
	// Client should be the lock's own, so that a burst of claims cannot starve a renewal.
	Client    kubernetes.Interface
	Namespace string
	// LegacyLock first waits for OpenEBS 0.11 to stop, as that knows nothing of our Lease.
	LegacyLock bool
	// Standby is called when another process is seen to lead.
	Standby func()
	// Gate must be in front of every client that writes, but for the lock's.
	Gate *Gate
	// Node is this process's, or "". Overdue reports whether a node has missed its heartbeat.
	Node    string
	Overdue func(node string) bool
}

// Run calls lead once the lock is held. When ctx ends, it waits for lead to return and only then releases the lock.
// If the lock is lost it returns ErrLost at once.
func (e Election) Run(ctx context.Context, lead func(context.Context) error) error {
	// Before the campaign, so that a record which 0.11 left behind never delays a standby's takeover.
	if e.LegacyLock && !e.awaitOpenEBS(ctx) {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return errors.Wrap(err, "read the host name")
	}
	identity := identityPrefix + host + "_" + string(uuid.NewUUID())
	if e.Node != "" {
		identity += nodeMark + e.Node
	}
	// The lock is renewed while the workers stop.
	campaign, endCampaign := context.WithCancel(context.WithoutCancel(ctx))
	defer endCampaign()
	lock := &lock{election: e, taken: endCampaign, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: e.Namespace, Name: naming.Lock},
		Client:     e.Client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}
	elected := make(chan struct{})
	// ReleaseOnCancel stays off: it also runs when renewal has failed, and delays that news by a whole deadline.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(elected) },
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				if leader != "" && leader != lock.Identity() {
					klog.FromContext(ctx).Info("Standing by", "lock", lock.Describe(), "leader", leader)
					e.Standby()
				}
			},
		},
	})
	if err != nil {
		return errors.Wrap(err, "set up the election")
	}

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(campaign)
	}()

	select {
	case <-elected:
		finished := make(chan error, 1)
		go func() { finished <- lead(ctx) }()
		select {
		case err = <-finished:
		case <-ended:
			return errors.Wrap(ErrLost, lock.Describe())
		}
	case <-ctx.Done():
	}
	endCampaign()
	<-ended
	if err := release(context.WithoutCancel(ctx), lock.Interface); err != nil {
		klog.FromContext(ctx).Error(err, "The next leader must wait for the lock to expire")
	}
	return err
}

func release(ctx context.Context, lock resourcelock.Interface) error {
	// A renewal that was cancelled may still arrive, hence the retry.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if err != nil || record.HolderIdentity != lock.Identity() {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		return lock.Update(ctx, *record)
	})
	return errors.Wrapf(err, "release the lock %s", lock.Describe())
}
