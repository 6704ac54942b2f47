// Package events tells users, on their own objects, what is happening.
package events

import (
	"context"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// maxMessage is the limit of the events API, in bytes.
const maxMessage = 1024

// Object is what an event is about.
type Object interface {
	metav1.Object
	runtime.Object
}

// Sender is a Recorder, or what a command has in its place.
type Sender interface {
	Warn(object Object, reason, message string)
	Inform(object Object, reason, message string)
}

// Recorder sends events, and logs them.
type Recorder struct{ recorder record.EventRecorder }

// Start returns a Recorder that works until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface) *Recorder {
	// By default an object gets 25 events, whatever they say, so a new cause would be lost behind an old one.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(event *corev1.Event) string {
			return string(event.InvolvedObject.UID) + event.Reason + event.Message
		},
	}))
	broadcaster.StartStructuredLogging(0)
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	return &Recorder{broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: naming.Component})}
}

// Warn reports something that a person has to act on.
func (r *Recorder) Warn(object Object, reason, message string) {
	r.recorder.Event(object, corev1.EventTypeWarning, reason, Plain(message))
}

// Inform reports progress.
func (r *Recorder) Inform(object Object, reason, message string) {
	r.recorder.Event(object, corev1.EventTypeNormal, reason, Plain(message))
}

// Plain makes one harmless line of text that may come from anywhere. It cuts the middle, as the fix is at the end.
func Plain(message string) string {
	message = strings.Join(strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(message) > maxMessage {
		const gap = " ... "
		half := (maxMessage - len(gap)) / 2
		message = message[:half] + gap + message[len(message)-half:]
	}
	return strings.ToValidUTF8(message, "")
}
