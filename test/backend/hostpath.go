package backend

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	library "sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/nfsrwx/nfsrwx/test/worker"
)

const hostPathProvisioner = "test.nfsrwx.io/host-path"

// hostPaths makes a local PV of a directory, as OpenEBS's LocalPV does. Nothing limits its size.
type hostPaths struct{}

func runHostPaths(ctx context.Context, client kubernetes.Interface) {
	library.NewProvisionController(ctx, client, hostPathProvisioner, hostPaths{},
		library.LeaderElection(false), library.FailedProvisionThreshold(0), library.FailedDeleteThreshold(0),
		library.RateLimiter(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, 5*time.Second)),
	).Run(ctx)
}

func (hostPaths) Provision(ctx context.Context, options library.ProvisionOptions) (*corev1.PersistentVolume, library.ProvisioningState, error) {
	path, node := "/var/host-paths/"+options.PVName, options.SelectedNodeName
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: options.PVName},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:                   options.PVC.Spec.AccessModes,
			Capacity:                      options.PVC.Spec.Resources.Requests,
			PersistentVolumeReclaimPolicy: *options.StorageClass.ReclaimPolicy,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: path}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}, library.ProvisioningFinished, runOn(ctx, node, "mkdir -p -m 777 "+path+"; sync")
}

func (hostPaths) Delete(ctx context.Context, pv *corev1.PersistentVolume) error {
	return runOn(ctx, pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0], "rm -rf "+pv.Spec.Local.Path)
}

func runOn(ctx context.Context, node, script string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	w, err := worker.Named(node)
	if err == nil {
		_, err = w.Shell(ctx, script, nil)
	}
	return err
}
