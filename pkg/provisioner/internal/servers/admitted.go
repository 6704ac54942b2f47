package servers

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file has the clients that stay admitted because they were connected when their volume was closed.
// A pod's or a node's address does so only as long as that exists, since anyone may get it next.

const keptPodInterval = 15 * time.Second

// keptClients returns the addresses, and the entries ADDRESS=NAMESPACE/UID of those that are pods, and ADDRESS=NODE of the nodes.
func (s *Server) keptClients() (addresses, entries []string) {
	return serverapi.Words(s.Backend.Annotations[naming.AnnotationAdmitted]), serverapi.Words(s.Backend.Annotations[naming.AnnotationAdmittedPods])
}

func (s *Server) listing(addresses, entries []string) *patch.Patch {
	annotations := map[string]string{naming.AnnotationAdmitted: strings.Join(addresses, ","), naming.AnnotationAdmittedPods: strings.Join(entries, ",")}
	return patch.OfVersion(s.Backend).Ensure(s.Backend, annotations, nil)
}

func (s *Server) keep(clients []string) step.Verdict {
	return keepingTurn(s.Turn.Own).Then(
		step.Write("keep the connected clients admitted", func(ctx context.Context, a *step.Actor) error {
			addresses, entries := s.keptClients()
			for _, address := range clients {
				entry, err := podAt(ctx, a, metav1.NamespaceAll, address)
				if err != nil {
					return err
				}
				entries = append(entries, cmp.Or(nodeAt(a, address), entry))
			}
			_, err := a.Patch(ctx, s.Backend, s.listing(append(addresses, clients...), without(entries, "")).JSON())
			return err
		}),
		step.Event(s.Subject, true, naming.EventClientsKept, "access to the volume is being restricted to allowedClients. These clients are not in that list, but they are connected and so stay admitted: %s. To turn them away: kubectl annotate -n %s pvc %s %s-",
			strings.Join(clients, ", "), s.Server.Namespace, s.Server.Name, naming.AnnotationAdmitted),
	)
}

func (s *Server) dropDepartedClients() step.Verdict {
	if !s.handedOver() || s.Backend == nil {
		return step.Nothing
	}
	addresses, entries := s.keptClients()
	if len(addresses) == 0 {
		return step.Nothing
	}
	holders, about, gone := s.memory.Holders, fmt.Sprint(addresses, entries), ""
	known := holders != nil && holders.About == about
	if known {
		gone = firstNotIn(entries, holders.Value)
	}
	switch address, holder, _ := strings.Cut(gone, "="); {
	// A Node is missing for a moment when its kubelet registers again.
	case strings.Contains(holder, "/"), gone != "" && gone == s.memory.Departing:
		return step.Do(step.Update("stop admitting "+address, s.Backend, s.listing(without(addresses, address), without(entries, gone))),
			step.Event(s.Subject, false, naming.EventClientsKept, "the pod or node at %s has ended, so that address loses its access when the server next restarts", address))
	case !known || s.Elapsed(holders.At, keptPodInterval):
		return step.Do(step.Find("look for the pods and nodes that were kept admitted", &s.memory.Holders, about, func(ctx context.Context, a *step.Actor) ([]string, error) {
			return holdersOf(ctx, a, addresses, entries)
		}), step.Note("note who was missing", func(*step.Actor) { s.memory.Departing = gone }))
	}
	// An earlier release, or a person, has listed a node's address alone.
	if entry := firstNotIn(holders.Value, entries); entry != "" && gone == "" {
		return step.Do(step.Update("note whose address is admitted", s.Backend, s.listing(addresses, append(entries, entry))))
	}
	return step.Nothing
}

func without(words []string, word string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(other string) bool { return other == word })
}

func firstNotIn(words, others []string) string {
	for _, word := range words {
		if !slices.Contains(others, word) {
			return word
		}
	}
	return ""
}

// holdersOf returns the entries of the nodes that have the addresses now, and of the pods that have those of some entries.
func holdersOf(ctx context.Context, a *step.Actor, addresses, entries []string) (holders []string, err error) {
	for _, address := range addresses {
		holders = append(holders, nodeAt(a, address))
	}
	for _, entry := range entries {
		address, holder, _ := strings.Cut(entry, "=")
		if namespace, _, isPod := strings.Cut(holder, "/"); isPod {
			if entry, err = podAt(ctx, a, namespace, address); err != nil {
				return nil, err
			}
			holders = append(holders, entry)
		} else {
			holders = append(holders, nodeAt(a, address))
		}
	}
	return without(holders, ""), nil
}

// nodeAt returns the entry of the node that has an address, or "".
func nodeAt(a *step.Actor, address string) string {
	parsed, _ := netip.ParseAddr(address) // A network is no node's.
	if node := a.Nodes.NodeAt(parsed); node != "" {
		return address + "=" + node
	}
	return ""
}

// podAt returns the entry of the pod that has an address to itself, or "".
func podAt(ctx context.Context, a *step.Actor, namespace, address string) (string, error) {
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
