package step

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
)

// These are the actions on any kind of object. Every write names the very object that was observed, so it never hits a later one of that name.

func kindOf(object cache.Object) (kind, plural string) {
	switch object.(type) {
	case *corev1.PersistentVolume:
		return "PV", "persistentvolumes"
	case *corev1.PersistentVolumeClaim:
		return "PVC", "persistentvolumeclaims"
	case *corev1.Service:
		return "Service", "services"
	case *corev1.Pod:
		return "pod", "pods"
	}
	return "Deployment", "deployments"
}

// Describe returns an object's kind and name.
func Describe(object cache.Object) string {
	kind, _ := kindOf(object)
	return kind + " " + klog.KObj(object).String()
}

// Call starts a request about an object.
func (a *Actor) Call(verb string, object cache.Object) *rest.Request {
	client := a.Client.CoreV1().RESTClient()
	if _, isDeployment := object.(*appsv1.Deployment); isDeployment {
		client = a.Client.AppsV1().RESTClient()
	}
	_, plural := kindOf(object)
	request := client.Verb(verb).NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").Resource(plural)
	if verb == http.MethodPost {
		return request
	}
	return request.Name(object.GetName())
}

// Send makes a write, and shows its result to the next round.
func (a *Actor) Send(ctx context.Context, request *rest.Request) (cache.Object, error) {
	result, err := request.Do(ctx).Get()
	object, _ := result.(cache.Object)
	if err == nil && object != nil {
		a.Cache.Wrote(object)
	}
	return object, err
}

// Patch sends a strategic merge.
func (a *Actor) Patch(ctx context.Context, object cache.Object, change []byte) (cache.Object, error) {
	result, err := a.Send(ctx, a.Call(http.MethodPatch, object).SetHeader("Content-Type", string(types.StrategicMergePatchType)).Body(change))
	if apierrors.IsNotFound(err) {
		return nil, ErrStale
	}
	return result, err
}

// Read returns the live object of the same name, or nil.
func Read[T cache.Object](ctx context.Context, a *Actor, object T) (T, error) {
	result, err := a.Call(http.MethodGet, object).Do(ctx).Get()
	live, _ := result.(T)
	if apierrors.IsNotFound(err) {
		var none T
		return none, nil
	}
	return live, err
}

// Create applies the hooks to an object, and creates it.
func (a *Actor) Create(ctx context.Context, object cache.Object) (cache.Object, error) {
	a.Hooks.BeforeCreate(object)
	return a.Send(ctx, a.Call(http.MethodPost, object).Body(object))
}

// TryCreating is a dry run, with no hooks.
func (a *Actor) TryCreating(ctx context.Context, object cache.Object) error {
	if err := a.Call(http.MethodPost, object).Param("dryRun", metav1.DryRunAll).Body(object).Do(ctx).Error(); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// Create returns the action that creates an object.
func Create(object cache.Object) Action {
	return Write("create "+Describe(object), func(ctx context.Context, a *Actor) error {
		_, err := a.Create(ctx, object)
		return err
	})
}

// Update returns the action that patches one.
func Update(what string, object cache.Object, change *patch.Patch) Action {
	return Write(what, func(ctx context.Context, a *Actor) error {
		_, err := a.Patch(ctx, object, change.JSON())
		return err
	})
}

// UpdateIfChanged is for a patch of metadata.
func UpdateIfChanged(what string, object cache.Object, change *patch.Patch) Verdict {
	if change.IsEmpty() {
		return Nothing
	}
	return Do(Update(what, object, change))
}

// Annotate gives an object one annotation, or with "" removes it.
func Annotate(what string, object cache.Object, key, value string) Verdict {
	return UpdateIfChanged(what, object, patch.Of(object).Ensure(object, map[string]string{key: value}, nil))
}

// Confirm reads live, and lets the actions after it go on only if the object, or nil for none, passes a test.
func Confirm[T cache.Object](what string, object T, test func(live T) bool) Action {
	return Check("confirm that "+what, func(ctx context.Context, a *Actor) error {
		live, err := Read(ctx, a, object)
		if err == nil && !test(live) {
			return ErrStale
		}
		return err
	})
}

// ConfirmUnchanged lets them go on only if the object is as it was observed.
func ConfirmUnchanged(object cache.Object) Action {
	return Confirm(Describe(object)+" is unchanged", object, func(live cache.Object) bool {
		return live != nil && live.GetResourceVersion() == object.GetResourceVersion()
	})
}

// ConfirmClaim takes a name from a label or an annotation, which no claim may be able to have.
func ConfirmClaim(name types.NamespacedName, what string, test func(live *corev1.PersistentVolumeClaim) bool) Verdict {
	if len(validation.IsDNS1123Label(name.Namespace))+len(validation.IsDNS1123Subdomain(name.Name)) > 0 {
		return Nothing
	}
	return Do(Confirm("PVC "+name.String()+" "+what, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}, test))
}

// Delete deletes an object, with no hooks.
func (a *Actor) Delete(ctx context.Context, object cache.Object, options metav1.DeleteOptions) error {
	if err := a.Call(http.MethodDelete, object).Body(&options).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	going, _ := object.DeepCopyObject().(cache.Object)
	going.SetDeletionTimestamp(new(metav1.NewTime(a.Clock.Now())))
	a.Cache.Wrote(going)
	return nil
}

// Exactly returns the options that delete only this very object.
func Exactly(object cache.Object) metav1.DeleteOptions {
	return *metav1.NewPreconditionDeleteOptions(string(object.GetUID()))
}

// RunDeleteHooks adds them to a patch and sends it. It reports the finalizers that will still hold the object, also on its volume's PV unless that is nil.
func (a *Actor) RunDeleteHooks(ctx context.Context, object cache.Object, change *patch.Patch, pv cache.Object) (cache.Object, error) {
	if !a.Hooks.BeforeDelete(change, object).IsEmpty() {
		var err error
		if object, err = a.Patch(ctx, object, change.JSON()); err != nil {
			return nil, err
		}
	}
	if holding := HoldingFinalizers(object); len(holding) > 0 {
		message := fmt.Sprintf("%s is being deleted, but stays while it has the finalizers %s. Remove them by hand, or list them under removeEntriesOnDeleteVolumeEvent in the daemon's hook file",
			Describe(object), strings.Join(holding, ", "))
		a.Events.Warn(object, naming.EventDeletionHeld, message)
		if pv != nil {
			a.Events.Warn(pv, naming.EventDeletionHeld, message)
		}
	}
	return object, nil
}

// HoldingFinalizers leaves out those of Kubernetes and of CSI sidecars, which go by themselves.
func HoldingFinalizers(object metav1.Object) []string {
	return slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(finalizer string) bool {
		domain, _, qualified := strings.Cut(finalizer, "/")
		return !qualified || domain == "external-attacher" || strings.HasSuffix("."+domain, ".kubernetes.io")
	})
}
