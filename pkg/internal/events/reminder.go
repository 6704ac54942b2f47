package events

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ReminderInterval is shorter than an event's life, which is an hour.
const ReminderInterval = 30 * time.Minute

// Reminder sends what lasts once, and again before the event expires. Its zero value is ready.
type Reminder struct{ sent map[string]time.Time }

// Tell sends an event, unless it has just been sent.
func (r *Reminder) Tell(send Send, object runtime.Object, reason, message string) {
	for text, at := range r.sent {
		if time.Since(at) >= ReminderInterval {
			delete(r.sent, text)
		}
	}
	// A volume's events go to its PV until it has a claim, which must then hear them too.
	key := message
	if subject, known := object.(metav1.Object); known {
		key += string(subject.GetUID())
	}
	if _, recent := r.sent[key]; recent {
		return
	}
	if r.sent == nil {
		r.sent = map[string]time.Time{}
	}
	r.sent[key] = time.Now()
	send(object, reason, message)
}
