// Package serverpod talks to a server's pod. A network policy may forbid its status port, so nothing vital rests on that.
package serverpod

import (
	"context"
	"crypto/tls"
	"math"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Identity is how servers know the daemon. They turn it away until Load has found its key.
type Identity struct{ loaded atomic.Pointer[credentials] }

type credentials struct {
	public keys.Public
	tls    *tls.Config
}

func (i *Identity) current() credentials { return ptr.Deref(i.loaded.Load(), credentials{}) }

// Public is empty until the key is known.
func (i *Identity) Public() keys.Public { return i.current().public }

// API returns that of a server's pod.
func (i *Identity) API(pod *corev1.Pod) serverapi.API {
	caller := serverapi.Caller{Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(serverapi.StatusPort)), Header: older.HeaderFor(pod)}
	if caller.Header == nil {
		caller.TLS = i.current().tls
	}
	return caller
}

// Pool returns the API of a pool that serves.
func (i *Identity) Pool(o volume.ServerObjects) (serverapi.Pool, error) {
	pod := o.Pod()
	if pod == nil {
		return nil, errors.Errorf("pool %s has no server", o.Server)
	}
	return i.API(pod).Pool(volume.PoolIdentity(o.Server))
}

// Load reads the daemon's key from its home namespace, or makes one there, and leaves its ticket in each that has servers.
// It tries until it succeeds or is forbidden. A key that cannot be stored only costs each server's pod a write.
func (i *Identity) Load(ctx context.Context, client typedcorev1.SecretsGetter, home string, namespaces []string) {
	key, log := keys.New(), klog.FromContext(ctx)
	if err := keep(ctx, client.Secrets(home), home, naming.DaemonKey, keys.File, func(stored []byte) []byte {
		if parsed, err := keys.Parse(stored); err == nil {
			key = parsed
			return stored
		}
		return keys.Format(key)
	}); ctx.Err() != nil {
		return
	} else if err != nil {
		log.Error(err, "The daemon's key lasts only until it restarts")
	}
	certificate, err := keys.Certify(key, naming.Component)
	if err != nil {
		log.Error(err, "The daemon cannot talk to servers")
		return
	}
	i.loaded.Store(&credentials{keys.PublicOf(key), keys.ClientTLS(certificate)})
	for _, namespace := range namespaces {
		if err := keep(ctx, client.Secrets(namespace), namespace, naming.UsageTicket, naming.TicketFile, func([]byte) []byte { return []byte(serverapi.Ticket(key)) }); err != nil {
			log.Error(err, "kubectl nfsrwx cannot show usage")
		}
	}
}

const retryInterval = time.Second

// keep writes a Secret only if it lacks the value that is wanted. It applies, which RBAC can limit to one name.
func keep(ctx context.Context, secrets typedcorev1.SecretInterface, namespace, name, file string, wanted func(stored []byte) []byte) error {
	mayPass := func(err error) bool { return ctx.Err() == nil && !apierrors.IsForbidden(err) }
	return errors.Wrapf(retry.OnError(wait.Backoff{Duration: retryInterval, Steps: math.MaxInt}, mayPass, func() error {
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		value := wanted(secret.Data[file])
		if string(value) == string(secret.Data[file]) {
			return nil
		}
		// A restore needs neither, and a backup should hold no key.
		change := applycorev1.Secret(name, namespace).WithLabels(map[string]string{naming.LabelExcludeFromBackup: "true"}).WithData(map[string][]byte{file: value})
		_, err = secrets.Apply(ctx, change, metav1.ApplyOptions{FieldManager: naming.Component, Force: true})
		return err
	}), "keep Secret %s/%s", namespace, name)
}
