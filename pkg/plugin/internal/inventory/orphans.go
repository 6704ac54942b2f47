package inventory

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// The ways in which a disk comes to have no shared claim.
const (
	ClaimGone        = "ClaimGone"
	VolumeGone       = "VolumeGone"
	BackendGone      = "BackendGone"
	ImportUnfinished = "ImportUnfinished"
	// Deleted is for one that goes by itself when its time is up.
	Deleted = "Deleted"
)

// Orphan is a disk that may hold data, and that no shared claim has.
type Orphan struct {
	Reason      string    `json:"reason"`
	FormerClaim string    `json:"formerClaim,omitempty"`
	Created     time.Time `json:"created"`
	KeptUntil   time.Time `json:"keptUntil,omitzero"`
	Backend     *Backend  `json:"backend,omitempty"`
	Disk        *Disk     `json:"disk,omitempty"`
}

// Source returns the arguments by which import and delete find the orphan.
func (o Orphan) Source() string {
	if o.Disk != nil {
		return "pv/" + o.Disk.Name
	}
	return "pvc/" + o.Backend.Name + " -n " + o.Backend.Namespace
}

// Orphans reads the cluster's orphans. It works after an uninstall too.
func (r *Reader) Orphans(ctx context.Context) ([]Orphan, error) {
	var home string
	if install, err := r.Install(ctx); err == nil {
		home = install.ServerNamespace
	} else if !apierrors.IsForbidden(err) {
		r.miss("Only namespaces that a PV names were searched: " + err.Error())
	} else {
		r.miss("You may not list Deployments in all namespaces, so only namespaces that a PV names were searched")
	}
	s, err := r.Storage(ctx, home)
	if err != nil {
		return nil, err
	}
	return s.Orphans(), nil
}

// Orphans returns every orphan, oldest first.
func (s *Storage) Orphans() []Orphan {
	orphans := []Orphan{}
	for _, claim := range s.Claims {
		if orphan, is := s.orphanedBackend(claim); is {
			orphans = append(orphans, orphan)
		}
	}
	for _, pv := range s.PVs {
		if reason := s.whyBare(pv); reason != "" {
			orphans = append(orphans, Orphan{Reason: reason, Created: pv.CreationTimestamp.UTC(), Disk: diskOf(pv)})
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Source(), b.Source()))
	})
	return orphans
}

// IsBareOrphan reports whether a disk is an orphan that no backend claim has.
func (s *Storage) IsBareOrphan(pv *corev1.PersistentVolume) bool { return s.whyBare(pv) != "" }

func (s *Storage) orphanedBackend(backend *corev1.PersistentVolumeClaim) (Orphan, bool) {
	if !s.IsBackend(backend) || backend.DeletionTimestamp != nil {
		return Orphan{}, false
	}
	o := s.ObjectsOf(volume.NameOf(backend))
	why, pv, itsDisk := o.Orphan(), o.PV, s.PVs[backend.Spec.VolumeName]
	if why == volume.NoOrphan || why == volume.NeverUsed {
		return Orphan{}, false
	}
	orphan := Orphan{Reason: VolumeGone, FormerClaim: volume.ClaimOf(backend).String(), Created: backend.CreationTimestamp.UTC(), Backend: backendOf(backend), Disk: diskOf(itsDisk)}
	if itsDisk != nil && itsDisk.Annotations[naming.AnnotationImport] != "" {
		orphan.Reason, orphan.FormerClaim = ImportUnfinished, ""
	} else if pv != nil {
		orphan.Reason, orphan.FormerClaim = ClaimGone, volume.HolderOf(pv).String()
	}
	if why == volume.Deleted {
		// With no time ahead, something holds it, or it is about to go.
		if until, _ := volume.KeptUntil(pv); until.After(time.Now()) {
			orphan.KeptUntil = until.UTC()
		}
		orphan.Reason = Deleted
		return orphan, !volume.HasDeletionOrder(pv)
	}
	return orphan, true
}

// whyBare returns "" unless a disk is ours to keep and has no backend claim.
func (s *Storage) whyBare(pv *corev1.PersistentVolume) string {
	holder := volume.HolderOf(pv)
	if pv.Annotations[naming.AnnotationImport] != "" {
		for _, claim := range s.Claims {
			if claim.Spec.VolumeName == pv.Name && s.IsBackend(claim) {
				return ""
			}
		}
		return ImportUnfinished
	}
	if s.serverNamespaces.Has(holder.Namespace) && slices.Contains(volume.Gather(s, holder).KeptDisks(), pv) {
		return BackendGone
	}
	return ""
}
