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
	// A directory of a pool has these in place of a backend claim and a disk. Volume is its own PV.
	Pool   string `json:"pool,omitempty"`
	Volume *Disk  `json:"volume,omitempty"`
}

// PV returns the one that stands for the orphan's data, or nil.
func (o Orphan) PV() *Disk { return cmp.Or(o.Volume, o.Disk) }

// Source returns the arguments by which import and delete find the orphan.
func (o Orphan) Source() string {
	if o.PV() != nil {
		return "pv/" + o.PV().Name
	}
	return "pvc/" + o.Backend.Name + " -n " + o.Backend.Namespace
}

// Orphans reads the cluster's orphans. It works after an uninstall too.
func (r *Reader) Orphans(ctx context.Context) ([]Orphan, error) {
	s, err := r.wholeStorage(ctx)
	if err != nil {
		return nil, err
	}
	return s.Orphans(), nil
}

func (r *Reader) wholeStorage(ctx context.Context) (*Storage, error) {
	var home string
	if install, err := r.Install(ctx); err == nil {
		home = install.ServerNamespace
	} else if !apierrors.IsForbidden(err) {
		r.miss("Only namespaces that a PV names were searched: " + err.Error())
	} else {
		r.miss("You may not list Deployments in all namespaces, so only namespaces that a PV names were searched")
	}
	return r.Storage(ctx, home)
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
		if orphan, is := s.orphanedDirectory(pv); is {
			orphans = append(orphans, orphan)
		} else if reason := s.whyBare(pv); reason != "" {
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
	if !s.IsBackend(backend) || backend.DeletionTimestamp != nil || volume.IsPool(volume.NameOf(backend)) {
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
		return orphan.deleted(pv)
	}
	return orphan, true
}

// deleted is false once the deletion has begun.
func (o Orphan) deleted(pv *corev1.PersistentVolume) (Orphan, bool) {
	// With no time ahead, something holds it, or it is about to go.
	if until, _ := volume.KeptUntil(pv); until.After(time.Now()) {
		o.KeptUntil = until.UTC()
	}
	o.Reason = Deleted
	return o, !volume.HasDeletionOrder(pv)
}

func (s *Storage) orphanedDirectory(pv *corev1.PersistentVolume) (Orphan, bool) {
	member, pooled := volume.MemberOf(pv)
	if !pooled || pv.Status.Phase == corev1.VolumeBound {
		return Orphan{}, false
	}
	why := volume.GatherPooled(s, member, pv).Orphan()
	orphan := Orphan{Reason: ClaimGone, FormerClaim: volume.HolderOf(pv).String(), Created: pv.CreationTimestamp.UTC(), Pool: naming.Volume(member.Pool), Volume: diskOf(pv)}
	if why == volume.Deleted {
		return orphan.deleted(pv)
	}
	return orphan, why != volume.NoOrphan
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
	if s.serverNamespaces.Has(holder.Namespace) && slices.Contains(s.gather(holder).KeptDisks(), pv) {
		return BackendGone
	}
	return ""
}
