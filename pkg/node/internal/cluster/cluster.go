// Package cluster is all that the node plugin asks of the API server. It links no clientset, which would double the plugin's memory.
package cluster

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
)

const requestTimeout = 30 * time.Second

// ErrNoVolume means that a volume's PV does not exist.
var ErrNoVolume = errors.New("there is no such PV")

// ErrNotOurs means that a PV has no record.
var ErrNotOurs = errors.New("it lacks the annotations that say where its server is. The nfsrwx daemon writes them; see the PV's events")

// Client reads PVs and Services, and sends events.
type Client struct {
	api  rest.Interface
	node string
}

// Connect uses the pod's service account, and sends no request.
func Connect(node string) (*Client, error) {
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, errors.Wrap(err, "read the service account's credentials")
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.PersistentVolume{}, &corev1.Service{}, &corev1.Event{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/api", &corev1.SchemeGroupVersion, serializer.NewCodecFactory(scheme).WithoutConversion()
	// The kubelet's calls bound the requests.
	config.QPS, config.Timeout, config.UserAgent = -1, requestTimeout, naming.Component+"-node/"+version.Version
	api, err := rest.RESTClientFor(config)
	return &Client{api: api, node: node}, errors.Wrapf(err, "make a client for %s", config.Host)
}

func (c *Client) volume(ctx context.Context, name string) (*corev1.PersistentVolume, error) {
	pv := &corev1.PersistentVolume{}
	err := c.api.Get().Resource("persistentvolumes").Name(name).Do(ctx).Into(pv)
	if apierrors.IsNotFound(err) {
		err = ErrNoVolume
	}
	return pv, errors.Wrapf(err, "read PV %s", name)
}

// Export is what a node mounts.
type Export struct {
	Server netip.AddrPort
	Path   string
	// Pool is the name of the pool that the volume is in, or empty.
	Pool string
	// Options are those of the volume's own PV, also if a guest's pod comes first.
	Options []string
}

// Locate gives an address only if the record and the Service agree on it. After a restore the one may name
// another volume's server, and the other may be about to be replaced.
func (c *Client) Locate(ctx context.Context, volume string) (Export, error) {
	pv, err := c.volume(ctx, volume)
	if err != nil {
		return Export{}, err
	}
	server, layout := naming.ServerIn(pv.Annotations, volume, ""), pv.Annotations[naming.AnnotationLayout]
	if server.Namespace == "" || layout == "" {
		return Export{}, errors.Wrapf(ErrNotOurs, "PV %s", volume)
	}
	service := &corev1.Service{}
	if err := c.api.Get().Namespace(server.Namespace).Resource("services").Name(server.Name).Do(ctx).Into(service); err != nil {
		return Export{}, errors.Wrapf(err, "read Service %s", server)
	}
	address, err := netip.ParseAddr(service.Spec.ClusterIP)
	if recorded := pv.Annotations[naming.AnnotationAddress]; err != nil || recorded != service.Spec.ClusterIP {
		return Export{}, errors.Errorf("Service %s has the address %q, but the volume's address is %q. The nfsrwx daemon repairs that; see the claim's events", server, service.Spec.ClusterIP, recorded)
	}
	export := Export{
		Server: netip.AddrPortFrom(address, serverapi.ProvenPort), Options: pv.Spec.MountOptions,
		Path: serverapi.PathOf(serverapi.Layout(layout), volume, pv.Annotations[naming.AnnotationIdentity]),
	}
	if serverapi.Layout(layout) == serverapi.LayoutPool {
		// Any other path could be the root of the pool, with every volume below it.
		if export.Pool = naming.Volume(server); serverapi.PoolIdentity(export.Pool) == "" || !serverapi.IsIdentity(pv.Annotations[naming.AnnotationIdentity]) {
			return Export{}, errors.Wrapf(ErrNotOurs, "PV %s", volume)
		}
	}
	return export, nil
}

// OnlyReads reports whether a PV allows no writes. The kubelet passes on only its first access mode, and not its readOnly.
func (c *Client) OnlyReads(ctx context.Context, name string) (bool, error) {
	pv, err := c.volume(ctx, name)
	writes := slices.ContainsFunc(pv.Spec.AccessModes, func(mode corev1.PersistentVolumeAccessMode) bool { return mode != corev1.ReadOnlyMany })
	return !writes || (pv.Spec.CSI != nil && pv.Spec.CSI.ReadOnly), err
}

// EndingPods returns the UIDs of the pods that the daemon has found stuck on a volume that does not serve.
func (c *Client) EndingPods(ctx context.Context, volume string) ([]string, error) {
	pv, err := c.volume(ctx, volume)
	return strings.Fields(pv.Annotations[naming.AnnotationEndingPods]), err
}

// Warn logs a message, and sends it to a PV's claim.
func (c *Client) Warn(ctx context.Context, volume, reason, message string) {
	klog.InfoS(reason, "volume", volume, "message", message)
	pv, err := c.volume(ctx, volume)
	if claim := pv.Spec.ClaimRef; err == nil && claim != nil {
		now := metav1.Now()
		err = c.api.Post().Namespace(claim.Namespace).Resource("events").Body(&corev1.Event{
			ObjectMeta: metav1.ObjectMeta{GenerateName: volume + "-"}, InvolvedObject: *claim, Source: corev1.EventSource{Component: naming.Component, Host: c.node},
			Type: corev1.EventTypeWarning, Reason: reason, Message: "on node " + c.node + " " + message, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		}).Do(ctx).Error()
	}
	if err != nil {
		klog.ErrorS(err, "Cannot send an event", "volume", volume)
	}
}
