// Package backend gives the test cluster its storage: two CSI drivers behind upstream's sidecars, and directories on a node.
package backend

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/errors"
	"google.golang.org/grpc"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// The storage classes.
const (
	// Class is the default: ext4 on a disk that behaves like a cloud's.
	Class = "shared-disks"
	// XFSClass is the same with XFS.
	XFSClass = "shared-disks-xfs"
	// UnfencedClass has disks that every worker can reach at all times, as with iSCSI without reservations.
	UnfencedClass = "unfenced-disks"
	// HostPathClass has directories on a worker's own disk.
	HostPathClass = "host-path"
)

// IgnoresSource is a class's parameter that gives blank disks in place of copies.
const IgnoresSource = "ignoresSource"

const snapshotClass = `{"apiVersion": "snapshot.storage.k8s.io/v1", "kind": "VolumeSnapshotClass", "driver": "` + driver.Fenced + `", "deletionPolicy": "Delete",
"metadata": {"name": "` + Class + `", "annotations": {"snapshot.storage.kubernetes.io/is-default-class": "true"}}}`

// Programs is the directory of the sidecars and the node plugin.
type Programs string

// Build compiles them.
func Build(ctx context.Context) (Programs, error) {
	if _, err := tools.BuildGoTools(ctx); err != nil {
		return "", err
	}
	dir, err := tools.BuildGo(ctx, tools.RepositoryRoot(), "./test/backend/csi-node")
	return Programs(dir), err
}

// ForWorkers returns the programs that each worker runs.
func (p Programs) ForWorkers() []string {
	return []string{p.path("csi-node"), p.path("csi-node-driver-registrar")}
}

func (p Programs) path(name string) string { return filepath.Join(string(p), name) }

// Start creates the classes and serves them until ctx ends. dir takes the disks and the logs.
func Start(ctx context.Context, admin *cluster.Admin, programs Programs, dir string) (*Pool, error) {
	if err := admin.InstallSnapshotAPI(ctx); err != nil {
		return nil, err
	}
	if err := createClasses(ctx, admin.Client); err != nil {
		return nil, err
	}
	pool, err := newPool(dir)
	if err != nil {
		return nil, err
	}
	run := func(program, logName string, args ...string) error {
		args = append(args, "--kubeconfig="+admin.Kubeconfig, "--retry-interval-max=10s", "--kube-api-qps=100", "--kube-api-burst=100")
		command := exec.CommandContext(ctx, programs.path(program), args...)
		// The user's KUBECONFIG would overrule the flag.
		command.Env = []string{}
		_, err := proc.Start(command, filepath.Join(dir, logName+".log"))
		return err
	}
	for name, sidecars := range map[string][]string{
		driver.Fenced: {"csi-provisioner", "csi-resizer", "csi-snapshotter"}, driver.Unfenced: {"csi-provisioner"},
	} {
		socket := filepath.Join(dir, name+".sock")
		if err := serve(ctx, socket, name, pool); err != nil {
			return nil, err
		}
		for _, sidecar := range sidecars {
			if err := run(sidecar, sidecar+"-"+name, "--csi-address="+socket); err != nil {
				return nil, err
			}
		}
	}
	if err := run("snapshot-controller", "snapshot-controller"); err != nil {
		return nil, err
	}
	go runHostPaths(ctx, admin.Client)
	return pool, startAttacher(ctx, admin.Client, pool)
}

func serve(ctx context.Context, socket, name string, pool *Pool) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return errors.WithStack(err)
	}
	server := grpc.NewServer()
	csi.RegisterIdentityServer(server, driver.Identity{Name: name})
	csi.RegisterControllerServer(server, &controller{pool: pool, fenced: name == driver.Fenced})
	go server.Serve(listener) //nolint:errcheck // A sidecar that loses the socket says so.
	return nil
}

// NewClass returns a class of a provisioner that binds once a pod is scheduled.
func NewClass(name, provisioner string, parameters map[string]string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner, Parameters: parameters,
		AllowVolumeExpansion: new(provisioner == driver.Fenced), VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func createClasses(ctx context.Context, client kubernetes.Interface) error {
	for _, name := range driver.Names {
		object := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(name == driver.Fenced)}}
		if _, err := client.StorageV1().CSIDrivers().Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return errors.Wrapf(err, "create CSIDriver %s", name)
		}
	}
	const fsType = "csi.storage.k8s.io/fstype"
	classes := []*storagev1.StorageClass{
		NewClass(Class, driver.Fenced, map[string]string{fsType: "ext4"}), NewClass(XFSClass, driver.Fenced, map[string]string{fsType: "xfs"}),
		NewClass(UnfencedClass, driver.Unfenced, map[string]string{fsType: "ext4"}), NewClass(HostPathClass, hostPathProvisioner, nil),
	}
	classes[0].Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	for _, class := range classes {
		if _, err := client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return errors.Wrapf(err, "create storage class %s", class.Name)
		}
	}
	err := client.Discovery().RESTClient().Post().AbsPath(cluster.SnapshotsPath, "volumesnapshotclasses").
		SetHeader("Content-Type", "application/json").Body([]byte(snapshotClass)).Do(ctx).Error()
	return errors.Wrap(err, "create the snapshot class")
}
