package inventory

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// shippedClasses are those that the chart and the manifests make, the manual's first.
var shippedClasses = []string{"nfsrwx", "openebs-rwx"}

// Install is the daemon's Deployment, and the configuration that it gives.
type Install struct {
	Deployment *appsv1.Deployment
	settings.Environment
}

// Install finds the daemon by the variable that names the server's image, as its name and labels are the installer's choice.
func (r *Reader) Install(ctx context.Context) (*Install, error) {
	list, err := r.Client.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: "!" + naming.LabelServer})
	if err != nil {
		return nil, errors.Wrap(err, "look for the daemon")
	}
	found := slices.DeleteFunc(pointers(list.Items), func(d *appsv1.Deployment) bool { return daemonIn(d) == nil })
	if running := slices.DeleteFunc(slices.Clone(found), func(d *appsv1.Deployment) bool { return *d.Spec.Replicas == 0 }); len(running) > 0 {
		found = running
	}
	if len(found) == 0 {
		return nil, errors.Errorf("no Deployment sets %s, so the daemon does not seem to be installed; install the chart or the manifests", settings.VariableServerImage)
	}
	if len(found) > 1 {
		return nil, errors.Errorf("Deployments %s and %s both look like the daemon; remove one", volume.NameOf(found[0]), volume.NameOf(found[1]))
	}
	if strings.Contains(daemonIn(found[0]).Image, "openebs/provisioner-nfs") {
		return nil, errors.Errorf("Deployment %s is OpenEBS's provisioner, so nfsrwx is not installed yet. docs/tasks/migrate.md says how to replace it", volume.NameOf(found[0]))
	}
	env, err := environmentOf(found[0])
	if err != nil {
		return nil, errors.Wrapf(err, "Deployment %s", volume.NameOf(found[0]))
	}
	return &Install{Deployment: found[0], Environment: env}, nil
}

// CheckRunning returns an error unless a replica of the daemon is ready.
func (i *Install) CheckRunning() error {
	if *i.Deployment.Spec.Replicas == 0 || i.Deployment.Status.ReadyReplicas == 0 {
		return errors.Errorf("the daemon, %s, is not running; see kubectl nfsrwx doctor", volume.NameOf(i.Deployment))
	}
	return nil
}

func daemonIn(deployment *appsv1.Deployment) *corev1.Container {
	for _, container := range pointers(deployment.Spec.Template.Spec.Containers) {
		if _, set := volume.Environment(container)[settings.VariableServerImage]; set {
			return container
		}
	}
	return nil
}

func environmentOf(deployment *appsv1.Deployment) (settings.Environment, error) {
	container := daemonIn(deployment)
	values := volume.Environment(container)
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			values[variable.Name] = deployment.Namespace
		case from.FieldRef == nil && strings.HasPrefix(variable.Name, "OPENEBS_"):
			return settings.Environment{}, errors.Errorf("%s comes from another object, which this plugin does not read; give it as a value", variable.Name)
		}
	}
	return settings.ReadEnvironment(func(name string) string { return values[name] }, deployment.Namespace)
}

// Ours returns the classes that nfsrwx provisions for.
func Ours(classes []*storagev1.StorageClass) []*storagev1.StorageClass {
	return slices.DeleteFunc(slices.Clone(classes), func(class *storagev1.StorageClass) bool { return !naming.IsProvisioner(class.Provisioner) })
}

// Class returns the class of ours that has the name. Given none, it returns the only one, the default or the shipped one.
func (r *Reader) Class(ctx context.Context, name string) (*storagev1.StorageClass, error) {
	all, err := r.Classes(ctx)
	if err != nil {
		return nil, err
	}
	ours := Ours(all)
	var names []string
	for _, class := range ours {
		names = append(names, class.Name)
	}
	switch index := slices.Index(names, name); {
	case len(ours) == 0:
		return nil, errors.Errorf("no StorageClass has the provisioner %s; create one", naming.Provisioner)
	case index >= 0:
		return ours[index], nil
	case name != "":
		return nil, errors.Errorf("%q is not a StorageClass of nfsrwx; give --class one of %s", name, strings.Join(names, ", "))
	case len(ours) == 1:
		return ours[0], nil
	case volume.DefaultClass(ours) != nil:
		return volume.DefaultClass(ours), nil
	}
	for _, shipped := range shippedClasses {
		if index := slices.Index(names, shipped); index >= 0 {
			return ours[index], nil
		}
	}
	return nil, errors.Errorf("choose a StorageClass with --class: %s", strings.Join(names, ", "))
}
