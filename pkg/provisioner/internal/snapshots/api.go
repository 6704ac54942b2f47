package snapshots

import (
	"context"
	"encoding/json"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// find reads past the cache for a snapshot that it lacks, which may be our own last write.
func (l *Loop) find(ctx context.Context, name types.NamespacedName) (*snapshot.Snapshot, error) {
	if cached := l.seen.Snapshots.Get(name.Namespace, name.Name); cached != nil {
		return cached, nil
	}
	if l.Cache.Namespaces[name.Namespace] == nil {
		return nil, nil
	}
	return l.Client.Find(ctx, name)
}

func (l *Loop) create(ctx context.Context, s *snapshot.Snapshot, content *snapshot.Content) error {
	metav1.SetMetaDataAnnotation(&s.ObjectMeta, naming.AnnotationContent, content.Name)
	// Its handle is all that a backup needs of it.
	metav1.SetMetaDataLabel(&s.ObjectMeta, naming.LabelExcludeFromBackup, "true")
	_, err := l.Client.VolumeSnapshots(s.Namespace).Create(ctx, s, metav1.CreateOptions{})
	return errors.Wrapf(unlessExists(err), "create VolumeSnapshot %s", volume.NameOf(s))
}

// patchContent merges a change into that very content.
func (l *Loop) patchContent(ctx context.Context, content *snapshot.Content, change contentPatch) error {
	change.Metadata.UID = content.UID
	body, _ := json.Marshal(change) // It holds nothing that JSON cannot.
	_, err := l.Client.VolumeSnapshotContents().Patch(ctx, content.Name, types.MergePatchType, body, metav1.PatchOptions{})
	return errors.Wrapf(err, "patch VolumeSnapshotContent %s", content.Name)
}

type contentPatch struct {
	Metadata struct {
		UID             types.UID         `json:"uid"`
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Annotations     map[string]string `json:"annotations,omitempty"`
		Finalizers      *[]string         `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Spec struct {
		DeletionPolicy snapshotv1.DeletionPolicy `json:"deletionPolicy,omitempty"`
	} `json:"spec,omitzero"`
}

func (l *Loop) deleteContent(ctx context.Context, content *snapshot.Content) error {
	err := l.Client.VolumeSnapshotContents().Delete(ctx, content.Name, *metav1.NewPreconditionDeleteOptions(string(content.UID)))
	return errors.Wrapf(unlessGone(err), "delete VolumeSnapshotContent %s", content.Name)
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func unlessExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
