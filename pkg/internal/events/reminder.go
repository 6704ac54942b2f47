package events

import (
	"time"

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
	if _, recent := r.sent[message]; recent {
		return
	}
	if r.sent == nil {
		r.sent = map[string]time.Time{}
	}
	r.sent[message] = time.Now()
	send(object, reason, message)
}
