package servers

import (
	"cmp"
	"context"
	"strconv"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// storeRecord writes the record and the phase on the backend claim. That is also how volumes are adopted, older formats migrated, and lost labels put back.
func (s *Server) storeRecord() step.Verdict {
	backend := s.Backend
	switch need := &s.Need; {
	case need.Unreadable, backend == nil, backend.DeletionTimestamp != nil && !s.Published(), s.DisplacedDisk() != "":
		return step.Nothing
	case need.RecordErr != nil && volume.IsPool(s.Server):
		return step.Nothing
	case need.RecordErr != nil:
		return s.store(s.label(patch.OfVersion(backend), map[string]string{naming.LabelCASType: naming.CASType, naming.LabelVolume: s.Record.Volume}))
	case need.Phase == volume.Preparing:
		return s.storePreparing()
	case !s.Published() && need.ClaimWaits:
		// The hand-over has the terms.
		return step.Nothing
	}
	return s.store(s.Recording(s.Record, s.Need.Phase))
}

func (s *Server) store(change *patch.Patch) step.Verdict {
	return step.UpdateIfChanged("record format, phase and settings on "+step.Describe(s.Backend), s.Backend, change)
}

func (s *Server) label(change *patch.Patch, labels map[string]string) *patch.Patch {
	return s.Former.Label(change, s.Backend, labels, s.Published() || s.Need.Claim != nil || volume.IsPool(s.Server))
}

// storePreparing notes the claim's UID only where nothing else would show that no user has had its disk, which spares most volumes a write.
func (s *Server) storePreparing() (verdict step.Verdict) {
	backend := s.Backend
	annotations := map[string]string{naming.AnnotationFormat: strconv.Itoa(volume.Format), naming.AnnotationPhase: string(volume.Preparing)}
	older.Forget(annotations)
	if disk := s.Disk(); !s.IsUnused() && (disk == nil || !volume.IsMarked(disk)) {
		annotations[naming.AnnotationUID], verdict = string(backend.UID), step.Do(step.ConfirmUnchanged(s.Need.Claim))
	}
	change := s.label(patch.OfVersion(backend).Ensure(backend, annotations, nil), objects.BackendLabels(s.Record))
	return verdict.And(step.UpdateIfChanged("record the phase on "+step.Describe(backend), backend, change))
}

// Recording returns the patch that gives the backend claim a record, in some phase.
func (s *Server) Recording(record volume.Record, phase volume.Phase) *patch.Patch {
	backend, token := s.Backend, s.Need.Token
	record.TokenDigest = cmp.Or(token.Digest(), record.TokenDigest)
	annotations := record.BackendAnnotations()
	annotations[naming.AnnotationPhase], annotations[naming.AnnotationDisksToDelete] = string(phase), ""
	if token.Digest() != "" {
		annotations[naming.AnnotationRestoreToken] = token.String()
	}
	if volume.Migrate(backend, annotations, naming.AnnotationUID); phase == volume.InUse {
		annotations[naming.AnnotationUID] = string(backend.UID)
	}
	if s.Need.AttachmentDone {
		annotations[naming.AnnotationAttachTo] = ""
	}
	return s.label(patch.OfVersion(backend).Ensure(backend, annotations, nil), objects.BackendLabels(record))
}

// HandOver makes the disk the user's, or returns step.Nothing once it is. The phase goes last:
// until then a crash leaves a disk that may be collected, and from then on one that never is.
func (s *Server) HandOver(record volume.Record) (verdict step.Verdict) {
	change, disk := s.Recording(record, volume.InUse), s.Disk()
	if s.Need.Phase != volume.Preparing {
		return s.store(change)
	}
	for _, pod := range s.Pods {
		if pod.Annotations[naming.AnnotationInitialise] != "" {
			verdict = verdict.Then(withdrawGrant(pod))
		}
	}
	if !volume.IsRetainedFor(disk, s.Server) {
		verdict = verdict.Then(step.Write("set its disk, "+disk.Name+", to Retain", func(ctx context.Context, a *step.Actor) error {
			_, err := a.Patch(ctx, disk, a.Hooks.AfterCreate(objects.Retain(disk, s.Server, s.Cluster), disk).JSON())
			return err
		}))
	}
	return verdict.Then(step.Update("hand over "+step.Describe(s.Backend), s.Backend, change))
}

// CanHandOver reports whether a new volume serves as it is to, at its own address and at its full size.
func (s *Server) CanHandOver() bool {
	return s.Serves() && s.HasOwnAddress() && !s.NodeInDoubt() && s.Disk() != nil && !s.isSmallCopy() && (s.Need.Phase != volume.Preparing || s.has(s.Record))
}
