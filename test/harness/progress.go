package harness

import (
	"fmt"
	"time"
)

// Progress prints steps, each with the time since the first.
type Progress struct{ start time.Time }

// NewProgress starts the clock.
func NewProgress() *Progress { return &Progress{start: time.Now()} }

// Say prints one step.
func (p *Progress) Say(format string, args ...any) {
	seconds := int(time.Since(p.start).Seconds())
	fmt.Printf("[%d:%02d] %s\n", seconds/60, seconds%60, fmt.Sprintf(format, args...))
}
