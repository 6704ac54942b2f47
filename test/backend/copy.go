package backend

import (
	"context"
	"encoding/json"
	stderrors "errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/standin"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

type snapshot struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Source struct {
			Claim string `json:"persistentVolumeClaimName"`
		} `json:"source"`
	} `json:"spec"`
	Status struct {
		ReadyToUse bool `json:"readyToUse"`
	} `json:"status"`
}

func (p *Pool) snapshotFile(namespace, name string) string {
	return filepath.Join(filepath.Dir(p.Files[0]), "snapshot_"+namespace+"_"+name+".raw")
}

func (p *Pool) takeSnapshots(ctx context.Context) error {
	api := p.client.Discovery().RESTClient()
	body, err := api.Get().AbsPath(standin.SnapshotsPath, "volumesnapshots").SetHeader("Accept", "application/json").DoRaw(ctx)
	var list struct {
		Items []snapshot `json:"items"`
	}
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil {
		return errors.Wrap(err, "list snapshots")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, s := range slices.DeleteFunc(list.Items, func(s snapshot) bool { return s.Status.ReadyToUse }) {
		namespace, name := s.Metadata.Namespace, s.Metadata.Name
		size, err := p.copyClaim(ctx, namespace, s.Spec.Source.Claim, p.snapshotFile(namespace, name))
		if err == nil {
			err = api.Patch(types.MergePatchType).AbsPath(standin.SnapshotsPath, "namespaces", namespace, "volumesnapshots", name).
				Body(fmt.Appendf(nil, `{"status": {"readyToUse": true, "restoreSize": %q}}`, size)).Do(ctx).Error()
		}
		if err != nil {
			return errors.Wrapf(err, "take snapshot %s", name)
		}
	}
	return nil
}

// copySource fills a disk from a claim's data source. The caller holds the mutex.
func (p *Pool) copySource(ctx context.Context, claim *corev1.PersistentVolumeClaim, file string, size int64) error {
	var err error
	if source := claim.Spec.DataSource; source.Kind == "VolumeSnapshot" {
		err = proc.Run(ctx, "cp", "--sparse=always", p.snapshotFile(claim.Namespace, source.Name), file)
	} else {
		_, err = p.copyClaim(ctx, claim.Namespace, source.Name, file)
	}
	if err != nil {
		return err
	}
	// Status 1 says that e2fsck has mended something, such as by replaying the journal.
	return proc.Run(ctx, "sh", "-c", `e2fsck -fp "$1" || [ $? = 1 ] && resize2fs "$1" "$2" && truncate --size="$3" "$1"`, "sh", file, fmt.Sprint(size>>10, "k"), fmt.Sprint(diskSize))
}

// copyClaim freezes the claim's filesystem while it copies, and returns its size. The caller holds the mutex.
func (p *Pool) copyClaim(ctx context.Context, namespace, name, file string) (size *resource.Quantity, err error) {
	claim, err := p.client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, errors.WithStack(err)
	}
	disk := slices.Index(p.owners, claim.Spec.VolumeName)
	if disk < 0 || claim.Spec.VolumeName == "" {
		return nil, errors.Errorf("claim %s has none of our disks", name)
	}
	user, err := findUser(ctx, disk)
	if err != nil {
		return nil, err
	}
	if user != 0 {
		freeze := func(flag string) error {
			_, err := user.Shell(ctx, fmt.Sprintf(`fsfreeze %s "$(findmnt -n -f -o TARGET -S %s)"`, flag, worker.SharedDevice(disk)), nil)
			return err
		}
		if err := freeze("--freeze"); err != nil {
			return nil, err
		}
		defer func() { err = stderrors.Join(err, freeze("--unfreeze")) }()
	}
	return claim.Status.Capacity.Storage(), proc.Run(ctx, "cp", "--sparse=always", p.Files[disk], file)
}
