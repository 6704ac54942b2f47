package events

import (
	"maps"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// ReminderInterval is shorter than an event's life, which is an hour.
const ReminderInterval = 30 * time.Minute

// Reminder keeps a lasting event from being sent at every look. Its zero value is ready.
type Reminder struct{ sent map[string]time.Time }

// Warn sends a warning, and again before it expires. It reports whether it did.
func (r *Reminder) Warn(events Sender, object Object, reason, message string) bool {
	due := r.isDue(object, message, false)
	if due {
		events.Warn(object, reason, message)
	}
	return due
}

// Inform sends news once, for as long as it keeps coming.
func (r *Reminder) Inform(events Sender, object Object, reason, message string) {
	if r.isDue(object, message, true) {
		events.Inform(object, reason, message)
	}
}

func (r *Reminder) isDue(object Object, message string, renews bool) bool {
	// A volume's events go to its PV until it has a claim, which must then hear them too.
	key := naming.Digest([]byte(message + string(object.GetUID())))
	at, known := r.sent[key]
	due := !known || (!renews && time.Since(at) >= ReminderInterval)
	if due || renews {
		maps.DeleteFunc(r.sent, func(_ string, at time.Time) bool { return time.Since(at) >= ReminderInterval })
		if r.sent == nil {
			r.sent = map[string]time.Time{}
		}
		r.sent[key] = time.Now()
	}
	return due
}
