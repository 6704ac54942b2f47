package cluster

import (
	"context"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nfsrwx/nfsrwx/test/tools"
)

// SnapshotsPath is the root of the snapshot API.
const SnapshotsPath = "/apis/snapshot.storage.k8s.io/v1/"

// InstallSnapshotAPI applies the definitions that the pinned snapshot controller goes by, and returns once the cluster serves them.
func (a *Admin) InstallSnapshotAPI(ctx context.Context) error {
	module, err := tools.GoToolDependency(ctx, "github.com/kubernetes-csi/external-snapshotter/client/v8")
	if err != nil {
		return err
	}
	if _, err := a.Kubectl(ctx, "apply", "--server-side", "--kustomize", filepath.Join(module, "config", "crd")); err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return a.Client.Discovery().RESTClient().Get().AbsPath(SnapshotsPath, "volumesnapshots").Do(ctx).Error() == nil, nil
	})
	return errors.Wrap(err, "wait for the snapshot API")
}
