package upgrade

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/pkg/internal/disk"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// adoption plans the writes that make 0.11's volumes ours. None of them touches a Deployment, so no server restarts.
type adoption struct {
	Phase
	survey
	classes map[string]*storagev1.StorageClass

	mutex sync.Mutex
	// managed says, for each namespace that has servers, whether the daemon has rights there.
	managed map[string]bool
}

// oddError says what is wrong with one volume.
type oddError string

func (e oddError) Error() string { return string(e) }

func odd(format string, args ...any) error { return oddError(fmt.Sprintf(format, args...)) }

func (a *adoption) planVolumes(ctx context.Context) ([]Work, error) {
	classes, err := a.Client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.Wrap(err, "list storage classes")
	}
	a.classes = map[string]*storagev1.StorageClass{}
	for i := range classes.Items {
		a.classes[classes.Items[i].Name] = &classes.Items[i]
	}
	work := make([]Work, len(a.ours))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelVolumes)
	for i, pv := range a.ours {
		group.Go(func() error {
			err := withRetries(func() error {
				work[i] = Work{subject: pv, title: "PV " + pv.Name}
				return a.planVolume(ctx, &work[i], pv)
			})
			if errors.As(err, new(oddError)) || isAnswer(err) {
				work[i].problem = err.Error()
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(work, func(w Work) bool { return w.empty() }), nil
}

// planVolume protects the disk first. The backend claim's record comes last, and marks the volume as done.
func (a *adoption) planVolume(ctx context.Context, w *Work, pv *corev1.PersistentVolume) error {
	if err := volume.CheckFormat(pv); err != nil {
		return odd("PV %v; correct the annotation", err)
	}
	backend, err := a.findBackend(ctx, pv)
	if err != nil {
		return err
	}
	if backend == nil {
		// Repair needs the namespace watched.
		return a.checkRights(ctx, w, volume.ServerOf(pv, a.Environment.ServerNamespace).Namespace)
	}
	server, core := nameOf(backend), a.Client.CoreV1()
	// Delete may have just given the disk its policy back.
	if !volume.IsDoomed(pv) || !volume.IsRecorded(pv) {
		a.planDisk(w, backend)
	}
	record := volume.RecordOn(pv)
	if !volume.IsRecorded(pv) {
		legacy, err := a.readLegacy(ctx, w, pv, backend)
		if err != nil {
			return err
		}
		record = legacy.Annotations()
		change := patch.Of(pv).AnnotateAll(record)
		if !volume.IsCopy(pv) && pv.Status.Phase == corev1.VolumeBound {
			change.Annotate(naming.AnnotationMade, volume.MadeAt(pv.CreationTimestamp.Time))
		}
		addPatch(w, "record format, address and settings on the PV", core.PersistentVolumes(), change)
	}
	if err := a.checkRights(ctx, w, server.Namespace); err != nil {
		return err
	}
	a.planUnhiding(w, backend)
	if volume.IsRecorded(backend) {
		return nil
	}
	service, err := core.Services(server.Namespace).Get(ctx, server.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "read Service %s", server)
	}
	if err == nil && volume.IsServerService(service) && service.Labels[naming.LabelServer] != server.Name {
		change := patch.Of(service).Label(naming.LabelServer, server.Name)
		addPatch(w, fmt.Sprintf("label Service %s", server), core.Services(server.Namespace), change)
	}
	addPatch(w, fmt.Sprintf("record the same on PVC %s", server), core.PersistentVolumeClaims(server.Namespace), patch.Of(backend).AnnotateAll(record))
	return nil
}

// findBackend returns nil, with no error, for a volume of our own that has lost its backend claim.
func (a *adoption) findBackend(ctx context.Context, pv *corev1.PersistentVolume) (*corev1.PersistentVolumeClaim, error) {
	if backend := a.backendAt(volume.ServerOf(pv, a.Environment.ServerNamespace)); backend != nil || volume.IsRecorded(pv) {
		return backend, nil
	}
	if pv.Spec.NFS == nil {
		return nil, odd("it is not an NFS volume")
	}
	// Anyone can label a claim in their own namespace, but the PV's address leads to one Service only.
	for _, candidate := range a.backendsOf[pv.Name] {
		if strings.HasPrefix(pv.Spec.NFS.Server, candidate.Name+"."+candidate.Namespace+".svc") {
			return candidate, nil
		}
		service, err := a.Client.CoreV1().Services(candidate.Namespace).Get(ctx, candidate.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, errors.Wrapf(err, "read Service %s", nameOf(candidate))
		}
		if err == nil && service.Spec.ClusterIP == pv.Spec.NFS.Server {
			return candidate, nil
		}
	}
	return nil, odd("its backend claim, nfs-%s, is neither in namespace %s nor beside a Service with its address, %s; restore it, and restart the daemon",
		pv.Name, a.Environment.ServerNamespace, pv.Spec.NFS.Server)
}

func (a *adoption) addressOf(ctx context.Context, pv *corev1.PersistentVolume, backend *corev1.PersistentVolumeClaim) (string, error) {
	if pv.Spec.NFS == nil {
		return "", odd("it is not an NFS volume")
	}
	if _, err := netip.ParseAddr(pv.Spec.NFS.Server); err == nil {
		return pv.Spec.NFS.Server, nil
	}
	service, err := a.Client.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	if err != nil {
		return "", errors.Wrapf(err, "read Service %s", nameOf(backend))
	}
	return service.Spec.ClusterIP, nil
}

func (a *adoption) planDisk(w *Work, backend *corev1.PersistentVolumeClaim) {
	if pv := a.diskOf(backend); pv != nil && !disk.Retained(pv, nameOf(backend)) && volume.DisplacedDisk(backend, a.retained[nameOf(backend).String()]) == "" {
		w.add(fmt.Sprintf("set its disk, %s, to Retain", pv.Name), func(ctx context.Context) error {
			return disk.Retain(ctx, a.Client.CoreV1().PersistentVolumes(), pv, nameOf(backend))
		})
	}
}

func (a *adoption) planUnhiding(w *Work, backend *corev1.PersistentVolumeClaim) {
	if isHidden(backend) {
		change := patch.Of(backend).Label(naming.LabelCASType, naming.CASType).Unannotate(naming.AnnotationHidden)
		addPatch(w, "put back the label that a rollback took", a.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
	}
}

// checkRights asks once for each namespace.
func (a *adoption) checkRights(ctx context.Context, w *Work, namespace string) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if _, asked := a.managed[namespace]; !asked {
		_, err := a.Client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil && !apierrors.IsForbidden(err) {
			return errors.Wrapf(err, "list the Deployments of namespace %s", namespace)
		}
		a.managed[namespace] = err == nil
	}
	if !a.managed[namespace] {
		return odd("its disk is protected, but its server cannot be managed: %s", volume.AdviseRights(namespace))
	}
	// Whoever asks for a dry run may have rights that the daemon lacks.
	if namespace != a.Environment.ServerNamespace && len(w.steps) > 0 {
		w.warnings = append(w.warnings, "unless that is its server namespace, "+volume.AdviseRights(namespace))
	}
	return nil
}

func (a *adoption) managedNamespaces() []string {
	var namespaces []string
	for namespace, managed := range a.managed {
		if managed {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// planLeftovers deals with backend claims that have no PV. 0.11 would delete them; we keep any that may hold data.
func (a *adoption) planLeftovers(ctx context.Context) ([]Work, error) {
	var work []Work
	for _, backend := range a.backends {
		if !a.managed[backend.Namespace] || a.volumeOf(backend) != nil || volume.IsProvisional(backend) {
			continue
		}
		// Delete has given its disk's policy back, and the claim only waits for its pod to end.
		if backend.DeletionTimestamp != nil && volume.IsRecorded(backend) {
			continue
		}
		w := Work{subject: backend, title: "PVC " + nameOf(backend).String()}
		waits, err := claimWaits(ctx, a.Client, backend)
		if err != nil {
			return nil, err
		}
		if waits && !volume.IsRecorded(backend) {
			// 0.11 was stopped half-way. The mark matches no plan, so Provision discards these objects and starts again.
			change := patch.OfVersion(backend).Annotate(naming.AnnotationProvisional, "0.11")
			addPatch(&w, "mark it provisional: its claim has never bound, and gets a new volume", a.Client.CoreV1().PersistentVolumeClaims(backend.Namespace), change)
		} else {
			a.planDisk(&w, backend)
			a.planUnhiding(&w, backend)
		}
		if !w.empty() {
			work = append(work, w)
		}
	}
	return work, nil
}

// claimWaits reports whether a backend's claim has never bound, so that no user has had the disk. A restored claim has another UID.
func claimWaits(ctx context.Context, client kubernetes.Interface, backend *corev1.PersistentVolumeClaim) (bool, error) {
	owner := volume.ClaimOf(backend)
	if !volume.IsBackend(backend) || len(validation.IsDNS1123Subdomain(owner.Name))+len(validation.IsDNS1123Label(owner.Namespace)) > 0 {
		return false, nil
	}
	claim, err := client.CoreV1().PersistentVolumeClaims(owner.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, errors.Wrapf(err, "read PVC %s", owner.NamespacedName)
	}
	return claim.UID == owner.UID && claim.Spec.VolumeName == "", nil
}
