package servers

import (
	"slices"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file has the server's part in the conversion of its volume. The backend claim holds the order, and the record while there is no PV.

const (
	// restartWait outlasts the longest survey. A restart that has not begun by then holds up no other.
	restartWait = 2 * time.Minute
	// reconvertInterval is how soon a conversion that was refused is ordered again.
	reconvertInterval = 30 * time.Minute
)

// changesKind reports whether the volume has been converted, and its server still admits the nodes of the other kind.
func (s *Server) changesKind() bool {
	return s.handedOver() && s.Deployment != nil && volume.KindServedBy(s.Deployment) != s.Record.Terms.Kind()
}

// IsHeldForConversion reports whether the backend claim would outlast its PV.
func (s *Server) IsHeldForConversion() bool {
	return s.Backend != nil && slices.Contains(s.Backend.Finalizers, naming.FinalizerConverting)
}

// convertsInItsTurn lasts until the restart, so that a server that fails then is the only one that new pods cannot mount.
func (s *Server) convertsInItsTurn() bool {
	if !s.Turn.Own || s.Backend == nil || s.Need.RecordErr != nil {
		return false
	}
	_, ordered := volume.ConversionOf(s.Backend)
	return ordered || s.IsHeldForConversion() || (s.changesKind() && !s.Lasted("old kind", restartWait))
}

// OrderConversion stores what `kubectl nfsrwx convert` does, in the server's turn.
func (s *Server) OrderConversion(order volume.Conversion) step.Verdict {
	if !s.isSettled() || !s.Elapsed(s.memory.ConvertedAt, reconvertInterval) {
		return step.Nothing
	}
	turn := s.awaitTurn(false)
	if turn.WantsTurn {
		return turn
	}
	return turn.Then(s.Turn.take(), step.Update("order the conversion to "+string(order.To), s.Backend, patch.OfVersion(s.Backend).Annotate(naming.AnnotationConvertTo, order.String())),
		step.Note("note the order", func(a *step.Actor) { s.memory.ConvertedAt = a.Clock.Now() }))
}

// isSettled reports whether the restart would follow at once, as no new pod can mount the volume before it.
func (s *Server) isSettled() bool {
	if volume.ParkedFor(s.Deployment) == volume.Idle {
		return true
	}
	if !s.Serves() || s.NodeInDoubt() || s.Need.GrowTo != nil || volume.IsRestarting(s.Deployment) || !s.has(s.wanted()) {
		return false
	}
	running := serverpod.ServerStatus(s.Pod()).State.Running
	return running != nil && s.Elapsed(running.StartedAt.Time, s.longestLease())
}

// HoldForConversion keeps the record while the volume has no PV.
func (s *Server) HoldForConversion() step.Action {
	change := patch.OfVersion(s.Backend)
	change.Metadata.AddFinalizers = []string{naming.FinalizerConverting}
	return step.Update("hold "+step.Describe(s.Backend)+" for the conversion", s.Backend, change)
}

// WithdrawConversion removes the order.
func (s *Server) WithdrawConversion() step.Action {
	return step.Update("withdraw the order to convert", s.Backend, patch.OfVersion(s.Backend).Unannotate(naming.AnnotationConvertTo))
}

// RecordKind replaces the order by the record of the converted volume. One that has become nfs stays so.
func (s *Server) RecordKind(converted volume.Record) step.Action {
	change := patch.OfVersion(s.Backend).Unannotate(naming.AnnotationConvertTo).Annotate(naming.AnnotationVolume, converted.BackendAnnotations()[naming.AnnotationVolume])
	if change.Unannotate(naming.AnnotationAutoConvert); !converted.Terms.CSI {
		change.Annotate(naming.AnnotationAutoConvert, "false")
	}
	return step.Update("record the new kind", s.Backend, change)
}

// endConversion lets go of the backend claim once there is a PV that stays, or no claim that would get one.
func (s *Server) endConversion() step.Verdict {
	if !s.IsHeldForConversion() {
		return step.Nothing
	}
	_, ordered := volume.ConversionOf(s.Backend)
	change := patch.OfVersion(s.Backend)
	change.Metadata.RemoveFinalizers = []string{naming.FinalizerConverting}
	release := step.Update("end the hold on "+step.Describe(s.Backend), s.Backend, change)
	switch claim := s.Need.Claim; {
	case claim == nil || claim.GetDeletionTimestamp() != nil:
		return step.Do(release)
	case s.Published() && !ordered:
		return step.Do(step.ConfirmUnchanged(s.Need.PV), release)
	}
	return step.Nothing
}
