// Package backend is the test cluster's default storage class: ext4 on disks that every worker has
// attached. As with iSCSI without reservations, nothing here stops two nodes from mounting one disk.
package backend

import (
	"context"
	stderrors "errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/standin"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

// The names of the storage class and its provisioner. A class with the parameter IgnoresSource gives blank disks in place of copies.
const (
	Class         = "shared-disks"
	Provisioner   = "test.nfsrwx.io/shared-disks"
	IgnoresSource = "ignoresSource"
)

const (
	diskCount = 16
	// The files are sparse, and a filesystem takes only as much of its disk as was asked for.
	diskSize    = 16 << 30
	minimumSize = 16 << 20
)

// Pool hands out the disks.
type Pool struct {
	// Files are the disks, in the order in which workers must attach them.
	Files []string

	mutex sync.Mutex
	// owners has, for each disk, the name of its PV or "".
	owners []string

	client kubernetes.Interface
}

// NewPool makes the disks in dir.
func NewPool(dir string) (*Pool, error) {
	pool := &Pool{owners: make([]string, diskCount)}
	for i := range diskCount {
		file := filepath.Join(dir, fmt.Sprintf("disk%d.raw", i))
		if err := wipe(file); err != nil {
			return nil, err
		}
		pool.Files = append(pool.Files, file)
	}
	return pool, nil
}

// Start creates the class and provisions for it until ctx ends.
func (p *Pool) Start(ctx context.Context, client kubernetes.Interface) error {
	p.client = client
	if err := standin.InstallSnapshotAPI(ctx, client); err != nil {
		return err
	}
	_, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: Class, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:          Provisioner,
		AllowVolumeExpansion: new(true),
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	if err != nil {
		return errors.Wrapf(err, "create storage class %s", Class)
	}
	go controller.NewProvisionController(ctx, client, Provisioner, p,
		controller.LeaderElection(false), controller.AddFinalizer(true),
		controller.FailedProvisionThreshold(0), controller.FailedDeleteThreshold(0),
		controller.RateLimiter(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, 5*time.Second)),
	).Run(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := stderrors.Join(p.growDisks(ctx), p.takeSnapshots(ctx)); err != nil {
			klog.ErrorS(err, "Will try again")
		}
	}, time.Second)
	return nil
}

// Provision formats a free disk, or copies its data source to it.
func (p *Pool) Provision(ctx context.Context, options controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	size := max(options.PVC.Spec.Resources.Requests.Storage().Value(), minimumSize)
	disk, err := p.allocate(options.PVName, size, func(file string) error {
		if options.PVC.Spec.DataSource != nil && options.StorageClass.Parameters[IgnoresSource] == "" {
			return p.copySource(ctx, options.PVC, file, size)
		}
		return proc.Run(ctx, "mke2fs", "-q", "-F", "-t", "ext4", "-m", "0", "-E", "assume_storage_prezeroed=1", file, fmt.Sprint(size>>10, "k"))
	})
	if err != nil {
		return nil, controller.ProvisioningFinished, err
	}
	anyNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpExists}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: options.PVName},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:                   options.PVC.Spec.AccessModes,
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(size, resource.BinarySI)},
			PersistentVolumeReclaimPolicy: *options.StorageClass.ReclaimPolicy,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				Local: &corev1.LocalVolumeSource{Path: worker.SharedDevice(disk), FSType: new("ext4")},
			},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{anyNode}}},
			}},
		},
	}, controller.ProvisioningFinished, nil
}

func (p *Pool) allocate(owner string, size int64, fill func(file string) error) (int, error) {
	if size > diskSize {
		return 0, errors.Errorf("the test cluster's disks hold at most %d GiB", diskSize>>30)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if disk := slices.Index(p.owners, owner); disk >= 0 {
		return disk, nil
	}
	disk := slices.Index(p.owners, "")
	if disk < 0 {
		return 0, errors.Errorf("all %d of the test cluster's disks are in use", diskCount)
	}
	err := fill(p.Files[disk])
	if err == nil {
		p.owners[disk] = owner
	}
	return disk, err
}

// Delete wipes the volume's disk and frees it. Like a cloud, it refuses while a node still uses the disk.
func (p *Pool) Delete(ctx context.Context, volume *corev1.PersistentVolume) error {
	p.mutex.Lock()
	disk := slices.Index(p.owners, volume.Name)
	p.mutex.Unlock()
	if disk < 0 {
		return nil
	}
	if user, err := findUser(ctx, disk); err != nil {
		return err
	} else if user != 0 {
		return errors.Errorf("%s is still mounted on %s", worker.SharedDevice(disk), user.Name())
	}
	if err := wipe(p.Files[disk]); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.owners[disk] = ""
	return nil
}

// findUser returns the worker that has a disk mounted, or 0.
func findUser(ctx context.Context, disk int) (worker.Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, w := range worker.All {
		// Unlike a mount table, this also shows a filesystem held by another namespace or by nfsd.
		mounted, err := w.Shell(ctx, "echo /sys/fs/ext4/*", nil)
		if err != nil {
			return 0, err
		}
		if slices.Contains(strings.Fields(mounted), "/sys/fs/ext4/"+filepath.Base(worker.SharedDevice(disk))) {
			return w, nil
		}
	}
	return 0, nil
}

// wipe keeps the file's inode, which the workers have open.
func wipe(file string) error {
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(os.Truncate(file, diskSize))
}
