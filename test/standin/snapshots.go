package standin

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// SnapshotsPath is the root of the snapshot API.
const SnapshotsPath = "/apis/snapshot.storage.k8s.io/v1/"

// snapshotAPI has the real one's names, and no schema.
const snapshotAPI = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
"metadata": {"name": "volumesnapshots.snapshot.storage.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}},
"spec": {"group": "snapshot.storage.k8s.io", "scope": "Namespaced", "names": {"kind": "VolumeSnapshot", "plural": "volumesnapshots"},
  "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

// InstallSnapshotAPI returns once the cluster serves VolumeSnapshots.
func InstallSnapshotAPI(ctx context.Context, client kubernetes.Interface) error {
	api := client.Discovery().RESTClient()
	err := api.Post().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").SetHeader("Content-Type", "application/json").Body([]byte(snapshotAPI)).Do(ctx).Error()
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			return api.Get().AbsPath(SnapshotsPath).Do(ctx).Error() == nil, nil
		})
	}
	return errors.Wrap(err, "install the snapshot API")
}
