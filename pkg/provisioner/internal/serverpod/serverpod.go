// Package serverpod talks to a server's pod. A network policy may forbid its status port, so nothing vital rests on that.
package serverpod

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"net"
	"strconv"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// Identity is how servers know the daemon. It is empty until Load.
type Identity struct {
	Public keys.Public
	tls    *tls.Config
}

// API returns that of a server's pod.
func (i *Identity) API(pod *corev1.Pod) serverapi.API {
	caller := serverapi.Caller{Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(serverapi.StatusPort)), Header: older.HeaderFor(pod)}
	if caller.Header == nil {
		caller.TLS = i.tls
	}
	return caller
}

// Load reads the daemon's key from its home namespace, or makes one there, and leaves its ticket in each that has servers.
// Failover must not wait for a Secret, and a key that cannot be stored only costs each server's pod a write.
func (i *Identity) Load(ctx context.Context, client typedcorev1.SecretsGetter, home string, namespaces []string) error {
	key := keys.New()
	if err := keep(ctx, client.Secrets(home), home, naming.DaemonKey, keys.File, func(stored []byte) []byte {
		if parsed, err := keys.Parse(stored); err == nil {
			key = parsed
			return stored
		}
		return keys.Format(key)
	}); err != nil {
		klog.FromContext(ctx).Error(err, "The daemon's key lasts only until it restarts")
	}
	for _, namespace := range namespaces {
		if err := keep(ctx, client.Secrets(namespace), namespace, naming.UsageTicket, naming.TicketFile, func([]byte) []byte { return []byte(serverapi.Ticket(key)) }); err != nil {
			klog.FromContext(ctx).Error(err, "kubectl nfsrwx cannot show usage")
		}
	}
	return i.use(key)
}

func (i *Identity) use(key ed25519.PrivateKey) error {
	certificate, err := keys.Certify(key, naming.Component)
	i.Public, i.tls = keys.PublicOf(key), keys.ClientTLS(certificate)
	return err
}

// keep writes a Secret only if it lacks the value that is wanted. It applies, which RBAC can limit to one name.
func keep(ctx context.Context, secrets typedcorev1.SecretInterface, namespace, name, file string, wanted func(stored []byte) []byte) error {
	mayPass := func(err error) bool { return ctx.Err() == nil && !apierrors.IsForbidden(err) }
	return errors.Wrapf(retry.OnError(retry.DefaultBackoff, mayPass, func() error {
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
