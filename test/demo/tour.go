package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	snapshots "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/harness"
)

const (
	claim, snapshot, restored = "shared", "nightly", "restored"
	writer, reader            = "writer", "reader"
	fsGroup                   = 2000
	pooledClass               = "nfsrwx-pooled"
)

// tour does what a tenant would, and checks each result.
type tour struct {
	cluster   *harness.Cluster
	namespace *harness.Namespace
	progress  *harness.Progress
}

func (t tour) run(ctx context.Context) error {
	message := "Hello at " + time.Now().Format(time.TimeOnly)
	if err := t.share(ctx, message); err != nil {
		return err
	}
	if err := t.takeSnapshot(ctx); err != nil {
		return err
	}
	if err := t.show(ctx, writer, "rm /data/hello"); err != nil {
		return err
	}
	copied := harness.NewClaim(restored)
	copied.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: snapshot}
	if err := t.bind(ctx, copied, "from the snapshot"); err != nil {
		return err
	}
	if err := t.startPod(ctx, restored, harness.Nodes()[1], restored); err != nil {
		return err
	}
	if err := t.show(ctx, restored, "cat /data/hello", message); err != nil {
		return err
	}
	return t.pool(ctx)
}

func (t tour) pool(ctx context.Context) error {
	for _, home := range []struct{ name, how string }{{"home-1", "which starts a pool"}, {"home-2", "in that pool"}} {
		claim := harness.NewClaim(home.name)
		claim.Spec.StorageClassName, claim.Spec.Resources.Requests[corev1.ResourceStorage] = new(pooledClass), resource.MustParse("8Mi")
		if err := t.bind(ctx, claim, "of 8Mi and class "+pooledClass+", "+home.how); err != nil {
			return err
		}
	}
	if err := t.startPod(ctx, "pooled", harness.Nodes()[0], "home-2"); err != nil {
		return err
	}
	return t.show(ctx, "pooled", "dd if=/dev/zero of=/data/large bs=1M count=9 conv=fsync 2>&1 | grep space; df -Ph /data", "No space left", "8.0M")
}

func (t tour) share(ctx context.Context, message string) error {
	if err := t.bind(ctx, harness.NewClaim(claim), "of class "+harness.Class); err != nil {
		return err
	}
	for i, name := range []string{writer, reader} {
		if err := t.startPod(ctx, name, harness.Nodes()[i], claim); err != nil {
			return err
		}
	}
	if err := t.show(ctx, writer, fmt.Sprintf("id; echo '%s' >/data/hello", message)); err != nil {
		return err
	}
	return t.show(ctx, reader, "df -Th /data; stat -c '%n has group %g' /data/hello; cat /data/hello", "nfs4", fmt.Sprint("has group ", fsGroup), message)
}

func (t tour) bind(ctx context.Context, claim *corev1.PersistentVolumeClaim, how string) error {
	t.progress.Say("Creating the ReadWriteMany claim %s/%s, %s", t.namespace.Name, claim.Name, how)
	created := time.Now()
	if _, err := t.namespace.Claims.Create(ctx, claim, metav1.CreateOptions{}); err != nil {
		return errors.Wrapf(err, "create claim %s", claim.Name)
	}
	volume, err := t.namespace.AwaitBound(ctx, claim.Name)
	if err != nil {
		return err
	}
	if volume.PV.Spec.CSI == nil {
		return errors.Errorf("PV %s is not of kind csi", volume.PV.Name)
	}
	t.progress.Say("Bound after %.1f s, to a csi volume of %s", time.Since(created).Seconds(), volume.PV.Spec.CSI.Driver)
	return nil
}

func (t tour) startPod(ctx context.Context, name, node, claim string) error {
	t.progress.Say("Starting the pod %s on %s, with fsGroup %d", name, node, fsGroup)
	pod := harness.NewClientPod(name, node, claim)
	pod.Spec.SecurityContext.FSGroup = new(int64(fsGroup))
	_, err := t.namespace.Pods.Create(ctx, pod, metav1.CreateOptions{})
	return errors.Wrapf(err, "create pod %s", name)
}

func (t tour) takeSnapshot(ctx context.Context) error {
	t.progress.Say("Taking the VolumeSnapshot %s of claim %s", snapshot, claim)
	client, err := snapshots.NewForConfig(t.cluster.Config)
	if err == nil {
		_, err = client.VolumeSnapshots(t.namespace.Name).Create(ctx, &snapshotv1.VolumeSnapshot{
			ObjectMeta: metav1.ObjectMeta{Name: snapshot},
			Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: new(claim)}},
		}, metav1.CreateOptions{})
	}
	if err == nil {
		_, err = t.cluster.Kubectl(ctx, "wait", "volumesnapshot", snapshot, "-n", t.namespace.Name, "--for=jsonpath={.status.readyToUse}=true", "--timeout="+harness.Patience.String())
	}
	return errors.Wrapf(err, "take snapshot %s", snapshot)
}

// show runs a script in a pod, once that is ready, and prints both the script and its output, which must have each of some parts.
func (t tour) show(ctx context.Context, pod, script string, parts ...string) error {
	if err := t.namespace.AwaitReady(ctx, pod); err != nil {
		return err
	}
	t.progress.Say("%s$ %s", pod, script)
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	output, err := t.namespace.Exec(ctx, pod, script)
	for line := range strings.Lines(output) {
		fmt.Print("       ", line)
	}
	for _, part := range parts {
		if err == nil && !strings.Contains(output, part) {
			err = errors.Errorf("%s did not print %q", pod, part)
		}
	}
	return err
}
