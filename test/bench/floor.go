package main

import (
	"context"
	"encoding/json"
	stderrors "errors"
	"maps"
	"strings"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// objects are those of one volume, ready to be created.
type objects struct {
	Backend    *corev1.PersistentVolumeClaim
	Deployment *appsv1.Deployment
	Service    *corev1.Service
	Volume     *corev1.PersistentVolume
}

// blueprint is a volume that the provisioner under test made, which the floor copies.
type blueprint struct{ json, claim, uid string }

func (b *bench) takeBlueprint(ctx context.Context) (blueprint, error) {
	return onStage(ctx, func(ctx context.Context, s *stage) (blueprint, error) {
		if _, err := b.program.start(ctx, s); err != nil {
			return blueprint{}, err
		}
		claims, err := s.Client.CoreV1().PersistentVolumeClaims(tenant).List(ctx, metav1.ListOptions{})
		if err != nil {
			return blueprint{}, err
		}
		claim := claims.Items[0]
		var o objects
		var errs [4]error
		server, get := "nfs-"+claim.Spec.VolumeName, metav1.GetOptions{}
		o.Backend, errs[0] = s.Client.CoreV1().PersistentVolumeClaims(home).Get(ctx, server, get)
		o.Deployment, errs[1] = s.Client.AppsV1().Deployments(home).Get(ctx, server, get)
		o.Service, errs[2] = s.Client.CoreV1().Services(home).Get(ctx, server, get)
		o.Volume, errs[3] = s.Client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, get)
		if err := stderrors.Join(errs[:]...); err != nil {
			return blueprint{}, err
		}
		o.strip()
		// The played kubelet, like the real server, starts on a blank disk only with this.
		metav1.SetMetaDataAnnotation(&o.Deployment.Spec.Template.ObjectMeta, "nfsrwx.io/initialise", string(claim.UID))
		text, err := json.Marshal(o)
		return blueprint{json: string(text), claim: claim.Name, uid: string(claim.UID)}, err
	})
}

// strip removes what Kubernetes has added.
func (o objects) strip() {
	for _, meta := range []*metav1.ObjectMeta{&o.Backend.ObjectMeta, &o.Deployment.ObjectMeta, &o.Service.ObjectMeta, &o.Volume.ObjectMeta} {
		*meta = metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations}
		maps.DeleteFunc(meta.Annotations, func(key, _ string) bool {
			return strings.Contains(key, ".kubernetes.io/") && key != "pv.kubernetes.io/provisioned-by"
		})
	}
	o.Backend.Spec.VolumeName, o.Backend.Status = "", corev1.PersistentVolumeClaimStatus{}
	o.Deployment.Status, o.Volume.Status = appsv1.DeploymentStatus{}, corev1.PersistentVolumeStatus{}
	o.Service.Spec.ClusterIP, o.Service.Spec.ClusterIPs, o.Volume.Spec.ClaimRef.ResourceVersion = "", nil, ""
}

func (b blueprint) copyFor(claim string) (objects, error) {
	var o objects
	err := json.Unmarshal([]byte(strings.NewReplacer(b.claim, claim, b.uid, string(uuid.NewUUID())).Replace(b.json)), &o)
	return o, errors.Wrap(err, "copy the first volume")
}

// maker is how volumes come and go.
type maker interface {
	// prepare does what need not be timed.
	prepare(claim string) error
	create(ctx context.Context, claim string) error
	remove(ctx context.Context, claim string) error
}

// user handles only claims, and leaves the rest to the provisioner.
type user struct{ *stage }

func (user) prepare(string) error { return nil }

func (u user) create(ctx context.Context, claim string) error {
	_, err := u.createClaim(ctx, claim, healthyClass)
	return err
}

func (u user) remove(ctx context.Context, claim string) error {
	return u.Client.CoreV1().PersistentVolumeClaims(tenant).Delete(ctx, claim, metav1.DeleteOptions{})
}

// floor sends each object as soon as the last is stored. Only the Deployment waits, for its disk: that is quicker than a failed try at scheduling.
type floor struct {
	user
	blueprint blueprint
	volumes   map[string]objects
	// inOrder holds the PV back until the server is ready, as a provisioner must if Bound is to mean serving. It suits one claim at a time.
	inOrder bool
}

func (b *bench) newFloor(s *stage) *floor {
	return &floor{user: user{s}, blueprint: b.blueprint, volumes: map[string]objects{}}
}

func (f *floor) prepare(claim string) (err error) {
	f.volumes[claim], err = f.blueprint.copyFor(claim)
	return err
}

func (f *floor) create(ctx context.Context, name string) error {
	o, core, options, ready := f.volumes[name], f.Client.CoreV1(), metav1.CreateOptions{}, f.census.now().ready
	claim, err := f.createClaim(ctx, name, healthyClass)
	if err != nil {
		return err
	}
	f.census.afterDisk(o.Backend.Name, func() error {
		_, err := f.Client.AppsV1().Deployments(home).Create(ctx, o.Deployment, options)
		return err
	})
	if _, err := core.PersistentVolumeClaims(home).Create(ctx, o.Backend, options); err != nil {
		return err
	}
	service, err := core.Services(home).Create(ctx, o.Service, options)
	if err != nil {
		return err
	}
	if f.inOrder {
		if err := f.census.await(ctx, "the server is ready", func(n counts) bool { return n.ready > ready }); err != nil {
			return err
		}
	}
	if o.Volume.Spec.ClaimRef.UID = claim.UID; o.Volume.Spec.NFS != nil {
		o.Volume.Spec.NFS.Server = service.Spec.ClusterIP
	}
	_, err = core.PersistentVolumes().Create(ctx, o.Volume, options)
	return err
}

func (f *floor) remove(ctx context.Context, name string) error {
	o, core, options := f.volumes[name], f.Client.CoreV1(), metav1.DeleteOptions{}
	return stderrors.Join(
		f.user.remove(ctx, name),
		f.Client.AppsV1().Deployments(home).Delete(ctx, o.Deployment.Name, options),
		core.Services(home).Delete(ctx, o.Service.Name, options),
		core.PersistentVolumeClaims(home).Delete(ctx, o.Backend.Name, options),
		core.PersistentVolumes().Delete(ctx, o.Volume.Name, options),
	)
}
