package nodes

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

const (
	// keyOverlap is how long servers still trust a key that was replaced. The kubelets take up to 90 s to bring the next, unless they are cut off.
	keyOverlap = 15 * time.Minute
	// retiringFile, in the nodes' ConfigMap, says when that is over.
	retiringFile = "old-keys-until"
)

// nodeKey is the Secret with which the node plugin proves its node. To rotate the key, a user deletes it.
type nodeKey struct {
	namespace string
	secrets   *cache.Kind[*corev1.Secret]
}

// public returns "" if the key is not known.
func (k *nodeKey) public() (keys.Public, error) {
	if k == nil {
		return "", nil
	}
	secret := k.secrets.Get(k.namespace, naming.NodeKey)
	if secret == nil {
		return "", nil
	}
	key, err := keys.Parse(secret.Data[keys.File])
	if err != nil {
		return "", errors.Wrapf(err, "read Secret %s/%s; delete it, and it is made again", k.namespace, naming.NodeKey)
	}
	return keys.PublicOf(key), nil
}

// keepKey makes the Secret whenever it is missing, until ctx ends. Nothing waits for it, since the daemon may lack the right.
func (m *Monitor) keepKey(ctx context.Context, namespace string, changed func()) *nodeKey {
	key, queue := &nodeKey{namespace, m.cache.NewSecretCache(namespace, naming.NodeKey)}, loop.New[string](nil)
	key.secrets.Watch(func(_, _ *corev1.Secret) { queue.Add(namespace); changed() })
	queue.Add(namespace)
	go key.secrets.Informer.RunWithContext(ctx)
	go queue.Run(ctx, "key", 1, func(ctx context.Context, namespace string) (time.Duration, error) {
		if !key.secrets.Informer.HasSynced() {
			return time.Second, nil
		}
		if public, err := key.public(); public != "" || err != nil {
			return 0, err
		}
		_, err := m.client.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{
			// A restore needs no key, and a backup should hold none.
			ObjectMeta: metav1.ObjectMeta{Name: naming.NodeKey, Labels: map[string]string{"velero.io/exclude-from-backup": "true"}},
			Data:       map[string][]byte{keys.File: keys.Format(keys.New())},
		}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return 0, nil
		}
		return 0, errors.Wrapf(err, "create Secret %s/%s", namespace, naming.NodeKey)
	})
	return key
}

// trustKey puts the present key first in the ConfigMap's data, and keeps the earlier ones for a while. It returns how soon those go, or 0.
func trustKey(data map[string]string, key keys.Public, now time.Time) time.Duration {
	if key == "" {
		return 0
	}
	listed := serverapi.Words(data[serverapi.KeysFile])
	until, _ := time.Parse(time.RFC3339, data[retiringFile])
	if len(listed) > 0 && listed[0] != string(key) {
		until = now.Add(keyOverlap)
	}
	if !now.Before(until) {
		data[serverapi.KeysFile] = linesOf([]string{string(key)})
		delete(data, retiringFile)
		return 0
	}
	earlier := slices.DeleteFunc(listed, func(other string) bool { return other == string(key) })
	data[serverapi.KeysFile], data[retiringFile] = linesOf(slices.Insert(earlier, 0, string(key))), until.UTC().Format(time.RFC3339)
	return until.Sub(now)
}
