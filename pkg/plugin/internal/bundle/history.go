package bundle

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
)

// These keep an archive small enough to attach to a bug report.
const (
	podsOfAKind    = 20
	logLines       = 2000
	logBytes       = 2 << 20
	logTimeout     = 10 * time.Second
	requestsAtOnce = 16
)

// apiBodies matches what client-go logs from -v=8 on.
var apiBodies = regexp.MustCompile(`(Request|Response) Body`)

// volumeInMessage matches how Kubernetes names a volume that it cannot attach or mount.
var volumeInMessage = regexp.MustCompile(`for volume "([^"]+)"`)

// ownContainers are those of a server and of the node plugin. The daemon's has a name of the installer's choice.
var ownContainers = []string{naming.ServerContainer, "plugin", "registrar"}

// addEvents lists those of the report's objects. Kubernetes puts a PV's and a node's in the namespace default.
func (g *gatherer) addEvents(ctx context.Context) {
	var events []*corev1.Event
	for _, namespace := range sets.List(g.namespaces.Clone().Insert(metav1.NamespaceDefault)) {
		events = append(events, items[*corev1.Event](ctx, g, "events", g.Client.CoreV1().Events(namespace).List, everything)...)
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return volume.LastSeen(a).Compare(volume.LastSeen(b)) })
	rows := [][]string{{"LAST SEEN", "TYPE", "REASON", "OBJECT", "COUNT", "MESSAGE"}}
	for _, event := range events {
		if about := event.InvolvedObject; g.concerns(about) && !g.isOfOtherVolume(event) {
			rows = append(rows, []string{
				volume.LastSeen(event).UTC().Format(time.RFC3339), event.Type, event.Reason,
				about.Kind + " " + klog.KRef(about.Namespace, about.Name).String(), fmt.Sprint(max(event.Count, 1)), event.Message,
			})
		}
	}
	console.Console{Out: g.File("events.txt")}.Table(rows)
}

// concerns leaves out what is said of others' containers, as that repeats their commands and their probes' output.
func (g *gatherer) concerns(about corev1.ObjectReference) bool {
	if container, isOfContainer := strings.CutPrefix(strings.TrimSuffix(about.FieldPath, "}"), "spec.containers{"); about.FieldPath != "" {
		pods := slices.Concat(g.daemons, g.servers, g.plugins)
		isOurs := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == about.UID && isOwn(pod, container) })
		return isOfContainer && (isOurs || (container == naming.ServerContainer && g.wasServer(about)))
	}
	return g.printed[string(about.UID)] || about.Kind == "Node" || g.wasServer(about)
}

// isOfOtherVolume finds what another driver has said of a tenant's pod, which may hold anything.
func (g *gatherer) isOfOtherVolume(event *corev1.Event) bool {
	named := volumeInMessage.FindStringSubmatch(event.Message)
	return named != nil && g.clients.Has(string(event.InvolvedObject.UID)) && !g.volumes.Has(named[1])
}

// wasServer also knows a server's pod that is gone, by its name.
func (g *gatherer) wasServer(about corev1.ObjectReference) bool {
	name := about.Name
	for range 2 {
		name = name[:max(0, strings.LastIndexByte(name, '-'))]
	}
	return about.Kind == "Pod" && naming.IsServerName(name) && g.claims.Has(types.NamespacedName{Namespace: about.Namespace, Name: name})
}

func (g *gatherer) addLogs(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	var logs []*log
	for _, pods := range [][]*corev1.Pod{g.daemons, g.servers, g.plugins} {
		if len(pods) > podsOfAKind {
			g.Bundle.Missing = append(g.Bundle.Missing, fmt.Sprintf("the logs of %d pods such as %s are left out; for one volume's, name its claim", len(pods)-podsOfAKind, pods[podsOfAKind].Name))
		}
		for _, pod := range pods[:min(len(pods), podsOfAKind)] {
			logs = append(logs, logsOf(pod)...)
		}
	}
	for _, l := range logs {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, logTimeout)
			defer cancel()
			l.text, l.err = g.Client.CoreV1().Pods(l.pod.Namespace).GetLogs(l.pod.Name, &l.options).DoRaw(ctx)
			return nil
		})
	}
	_ = group.Wait() // Each log has its own error.
	for _, l := range logs {
		if l.err == nil && apiBodies.Match(l.text) {
			l.err = errors.New("it has the bodies of API requests, which may hold secrets; run the daemon with -v=7 or less")
		}
		if !g.failed(l.err, "read "+l.file) {
			_, _ = g.File(l.file).Write(l.text) // A buffer does not fail.
		}
	}
}

// log is one run of one container.
type log struct {
	pod     *corev1.Pod
	options corev1.PodLogOptions
	file    string
	text    []byte
	err     error
}

func logsOf(pod *corev1.Pod) (logs []*log) {
	for i := range pod.Status.ContainerStatuses {
		container := &pod.Status.ContainerStatuses[i]
		if !isOwn(pod, container.Name) {
			continue
		}
		name := fmt.Sprintf("logs/%s/%s/%s", pod.Namespace, pod.Name, container.Name)
		options := corev1.PodLogOptions{Container: container.Name, Timestamps: true, TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes))}
		if container.State.Waiting == nil {
			logs = append(logs, &log{pod: pod, options: options, file: name + ".log"})
		}
		if options.Previous = true; container.LastTerminationState.Terminated != nil {
			logs = append(logs, &log{pod: pod, options: options, file: name + ".previous.log"})
		}
	}
	return logs
}

// isOwn leaves out containers that others have injected, whose logs may hold anything.
func isOwn(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name && isOwnContainer(&c) })
}

func isOwnContainer(c *corev1.Container) bool {
	_, isDaemon := volume.Environment(c)[settings.VariableServerImage]
	return isDaemon || slices.Contains(ownContainers, c.Name)
}
