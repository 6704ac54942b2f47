package inventory

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// addPulse finds out whether a daemon keeps the states on claims up. Without an install nobody has the right to ask.
func (r *Reader) addPulse(ctx context.Context, volumes []*Volume) error {
	if !slices.ContainsFunc(volumes, (*Volume).needsPublishedState) {
		return nil
	}
	leases, err := r.Client.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, only(naming.Pulse))
	if apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return errors.Wrap(err, "look for a running daemon")
	}
	beats := slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time).Abs() < volume.PulseLife
	})
	for _, v := range volumes {
		v.daemonRuns = beats
	}
	return nil
}
