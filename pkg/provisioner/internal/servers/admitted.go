package servers

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// This file has the clients that stay admitted because they were connected when their volume was closed.
// A pod's or a node's address does so only as long as that exists, since anyone may get it next.

const keptPodInterval = 15 * time.Second

// admitKeptClients adds those that the backend claim lists to the wanted settings.
func (p *pass) admitKeptClients(running settings.Settings) {
	if !p.handedOver() || p.Backend == nil {
		return
	}
	var err error
	text := p.Backend.Annotations[naming.AnnotationAdmitted]
	if p.ofClass, err = p.ofClass.Admitting(text); err != nil {
		p.ofClass.AllowedClients = running.AllowedClients
		p.warn(p.subject(), naming.EventSettingIgnored, "annotation %s of the backend claim is %.60q, so the admitted clients stay as they are: %v", naming.AnnotationAdmitted, text, err)
	}
}

// keptClients returns the addresses, and the entries ADDRESS=NAMESPACE/UID of those that are pods, and ADDRESS=NODE of the nodes.
func (p *pass) keptClients() (addresses, pods []string) {
	return serverapi.Words(p.Backend.Annotations[naming.AnnotationAdmitted]), serverapi.Words(p.Backend.Annotations[naming.AnnotationAdmittedPods])
}

func (p *pass) storeKeptClients(ctx context.Context, a *actor, addresses, pods []string) error {
	annotations := map[string]string{naming.AnnotationAdmitted: strings.Join(addresses, ","), naming.AnnotationAdmittedPods: strings.Join(pods, ",")}
	_, err := a.patch(ctx, p.Backend, patch.OfVersion(p.Backend).Ensure(p.Backend, annotations, nil).JSON())
	return err
}

func (p *pass) keep(clients []string) []action {
	p.hasTurn = p.hasTurn || p.ownTurn
	return []action{
		write("keep the connected clients admitted", func(ctx context.Context, a *actor) error {
			addresses, pods := p.keptClients()
			for _, address := range clients {
				entry, err := a.podAt(ctx, metav1.NamespaceAll, address)
				entry = cmp.Or(a.nodeAt(address), entry)
				if err != nil {
					return err
				}
				if addresses = append(addresses, address); entry != "" {
					pods = append(pods, entry)
				}
			}
			return p.storeKeptClients(ctx, a, addresses, pods)
		}),
		event(p.subject(), true, naming.EventClientsKept, "access to the volume is being restricted to allowedClients. These clients are not in that list, but they are connected and so stay admitted: %s. To turn them away: kubectl annotate -n %s pvc %s %s-",
			strings.Join(clients, ", "), p.Server.Namespace, p.Server.Name, naming.AnnotationAdmitted),
	}
}

func (p *pass) dropDepartedClients() []action {
	if !p.handedOver() || p.Backend == nil {
		return nil
	}
	addresses, entries := p.keptClients()
	if len(addresses) == 0 || !p.elapsed(p.keptPodsAt, keptPodInterval) {
		return nil
	}
	return []action{check("look for the pods and nodes that were kept admitted", func(ctx context.Context, a *actor) error {
		gone, err := a.firstDeparted(ctx, entries)
		if err != nil {
			return err
		}
		address, holder, _ := strings.Cut(gone, "=")
		// A Node is missing for a moment when its kubelet registers again.
		if strings.Contains(holder, "/") || (gone != "" && gone == a.departing) {
			return a.do(ctx, []action{
				write("stop admitting "+address, func(ctx context.Context, a *actor) error {
					return p.storeKeptClients(ctx, a, without(addresses, address), without(entries, gone))
				}),
				event(p.subject(), false, naming.EventClientsKept, "the pod or node at %s has ended, so that address loses its access when the server next restarts", address),
			})
		}
		a.departing, a.keptPodsAt = gone, a.Clock.Now()
		// An earlier release, or a person, has listed a node's address alone.
		for _, address := range addresses {
			if entry := a.nodeAt(address); entry != "" && gone == "" && !slices.Contains(entries, entry) {
				return p.storeKeptClients(ctx, a, addresses, append(entries, entry))
			}
		}
		return nil
	})}
}

func without(words []string, word string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(other string) bool { return other == word })
}

// firstDeparted returns an entry whose pod or node no longer has its address, or "".
func (a *actor) firstDeparted(ctx context.Context, entries []string) (string, error) {
	for _, entry := range entries {
		address, holder, _ := strings.Cut(entry, "=")
		namespace, _, isPod := strings.Cut(holder, "/")
		now := a.nodeAt(address)
		if isPod {
			var err error
			if now, err = a.podAt(ctx, namespace, address); err != nil {
				return "", err
			}
		}
		if now != entry {
			return entry, nil
		}
	}
	return "", nil
}

// nodeAt returns the entry of the node that has an address, or "".
func (a *actor) nodeAt(address string) string {
	parsed, _ := netip.ParseAddr(address) // A network is no node's.
	if node := a.Nodes.NodeAt(parsed); node != "" {
		return address + "=" + node
	}
	return ""
}

// podAt returns the entry of the pod that has an address to itself, or "".
func (a *actor) podAt(ctx context.Context, namespace, address string) (string, error) {
	pods, err := a.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("status.podIP", address).String()})
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return !pod.Spec.HostNetwork && !volume.Ended(&pod) })
	if i < 0 {
		return "", nil
	}
	return address + "=" + pods.Items[i].Namespace + "/" + string(pods.Items[i].UID), nil
}
