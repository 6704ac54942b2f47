package volume

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// latestWarning returns an object's newest warning with one of the reasons, or with any if none is given.
func (o ServerObjects) latestWarning(uid types.UID, reasons ...string) *corev1.Event {
	var latest *corev1.Event
	for _, event := range o.Warnings {
		// What we have said of an object, such as that it is an orphan, is no reason why it fails.
		ours := event.Source.Component == naming.Component
		if event.InvolvedObject.UID == uid && !ours && (len(reasons) == 0 || slices.Contains(reasons, event.Reason)) &&
			(latest == nil || cmp.Or(LastSeen(event).Compare(LastSeen(latest)), strings.Compare(event.Name, latest.Name)) > 0) {
			latest = event
		}
	}
	return latest
}

// LatestMessage returns the message of the newest event that has one of the reasons and is no older than since, or "".
func LatestMessage(events []*corev1.Event, since time.Time, reasons ...string) string {
	var message string
	for _, event := range events {
		if seen := LastSeen(event); slices.Contains(reasons, event.Reason) && !seen.Before(since) {
			message, since = event.Message, seen
		}
	}
	return message
}

// LastSeen returns when an event last happened.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

var podSecurityProfile = regexp.MustCompile(`^.*violates PodSecurity "[^"]*"`)

// inClass is where a setting can be added to a class that exists. Its parameters cannot be edited.
const inClass = "the class's annotation " + naming.AnnotationConfig

// Advise adds the fix to a refusal by the API server, where one is known.
func Advise(refusal, namespace string) string {
	switch {
	case strings.Contains(refusal, "violates PodSecurity"):
		// The list of violations is long, and the cure is the same for all.
		if profile := podSecurityProfile.FindString(refusal); profile != "" {
			refusal = profile
		}
		return fmt.Sprintf("%s. Allow privileged pods: kubectl label --overwrite namespace %s pod-security.kubernetes.io/enforce=privileged", refusal, namespace)
	case strings.Contains(refusal, "must specify"):
		return refusal + ". Set them as serverResources in " + inClass
	case strings.Contains(refusal, "exceeded quota"):
		return fmt.Sprintf("%s. Raise the ResourceQuota of namespace %s", refusal, namespace)
	case strings.Contains(refusal, "no PriorityClass"):
		return refusal + ". Create it (prerequisites.yaml has the default one), or set serverPriorityClassName in " + inClass
	}
	return refusal
}

// AdviseRights gives the fix for a server outside the daemon's server namespace.
func AdviseRights(namespace string) string {
	return "the nfsrwx daemon needs rights in namespace " + namespace + ": add it to the chart's nfsProvisioner.extraServerNamespaces, " +
		"or bind the daemon's ClusterRole ending in -servers there with a RoleBinding, then restart the daemon"
}
