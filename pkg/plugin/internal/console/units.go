package console

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Bytes rounds a size to one decimal, in Kubernetes' units.
func Bytes[T int64 | uint64](count T) string {
	size, units := float64(count), []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for size >= 1023.95 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + units[0]
}

// Age returns the time since a moment, as kubectl shows it.
func Age(since time.Time) string { return duration.HumanDuration(time.Since(since)) }
