package settings

import (
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// FormerPeriod is the former provisioner's default lease and grace, in seconds.
const FormerPeriod = 90

// Adopt takes the settings that a server of the former provisioner runs with, and pins those that are neither its defaults nor its class's.
// class is nil if it is gone.
func Adopt(running Settings, class *storagev1.StorageClass) Settings {
	ofClass := &resolution{}
	if class != nil {
		// A class that cannot be read decides nothing.
		if r := resolveClass(Settings{}, class); r.err() == nil {
			ofClass = r
		}
	}
	canonical := running
	if line, ok := running.ParsedExportsLine(); ok {
		canonical.ExportsLine = line.String()
	}
	for k, copyValue := range pinnable {
		sameAs := func(other Settings) bool {
			var a, b Settings
			copyValue(&a, canonical)
			copyValue(&b, other)
			return equality.Semantic.DeepEqual(a, b)
		}
		switch {
		case sameAs(ofClass.settings):
		case k == keyExportsLine:
			// Any other line could let new clients in, or lock mounted ones out.
			running.pin(k, byHand)
		case sameAs(Settings{LeaseSeconds: FormerPeriod, GraceSeconds: FormerPeriod}):
		case ofClass.decidedBy[k] != nil:
			running.pin(k, byHand)
		default:
			running.pin(k, byClaim)
		}
	}
	return running
}
