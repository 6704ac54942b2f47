package settings

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/lru"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// maxWarnings keeps an annotation full of foreign names from flooding a claim's events.
const maxWarnings = 5

// maxFaults is as many as fit in an event.
const maxFaults = 5

// Resolve returns a new volume's settings, and warnings about what was ignored. Its error has every fault, those of the mount options too.
// Precedence: the class's parameters, its annotation, the claim's annotation, the defaults.
func Resolve(defaults Settings, class *storagev1.StorageClass, claimAnnotations map[string]string) (Settings, []string, error) {
	r := resolveClass(defaults, class)
	var err error
	if r.ofClaim, err = readAnnotation("annotation "+naming.AnnotationConfig+" of the claim", claimAnnotations[naming.AnnotationConfig]); err != nil {
		r.faults = append(r.faults, err.Error())
	} else {
		r.applyClaim(defaults)
	}
	if r.decidedBy[keyAllowedClients] == nil && (r.ofClaim == nil || r.decidedBy[keyExportsLine] != r.ofClaim) {
		r.settings.admitListed()
	}
	r.defaultPeriods()
	r.checkTogether()
	for _, fault := range MountFaults(class.MountOptions, r.settings) {
		r.faults = append(r.faults, "StorageClass "+class.Name+": "+fault)
	}
	if err := r.err(); err != nil {
		return Settings{}, nil, err
	}
	return r.settings, r.warnings[:min(len(r.warnings), maxWarnings)], nil
}

func resolveClass(defaults Settings, class *storagev1.StorageClass) *resolution {
	r := &resolution{settings: defaults, decidedBy: map[key]*source{}}
	r.settings.Topologies = class.AllowedTopologies
	parameters := readParameters("parameters of StorageClass "+class.Name, class.Parameters)
	classText, fromOpenEBS := class.Annotations[naming.AnnotationConfig]
	// 0.11 ignored parameters, so its classes may carry any, and they cannot be edited.
	if unknown := parameters.unknown; len(unknown) > 0 && !fromOpenEBS {
		r.faultf(parameters, "%s. Parameters cannot be edited, so delete the class and create it again", strings.Join(unknown[:min(len(unknown), maxFaults)], ". "))
	}
	r.apply(parameters)
	var err error
	if r.ofClass, err = readClassAnnotation(class.Name, classText); err != nil {
		r.ofClass, r.faults = &source{}, append(r.faults, err.Error())
	}
	r.apply(r.ofClass)
	return r
}

// classAnnotations spares the YAML parser, as every look at a volume reads its class. What it holds is never changed.
var classAnnotations = lru.New(64)

func readClassAnnotation(class, text string) (*source, error) {
	key := [2]string{class, text}
	cached, _ := classAnnotations.Get(key)
	if known, found := cached.(*source); found {
		return known, nil
	}
	read, err := readAnnotation("annotation "+naming.AnnotationConfig+" of StorageClass "+class, text)
	if err == nil {
		classAnnotations.Add(key, read)
	}
	return read, err
}

// admitListed admits the networks that the class's own exports line names. One that holds every address stands for *.
func (s *Settings) admitListed() {
	line, _ := s.ParsedExportsLine()
	if listed := slices.DeleteFunc(line.Networks(), func(network netip.Prefix) bool { return network.Bits() == 0 }); len(listed) > 0 && s.Allowed().Restricted() {
		s.AllowedClients = s.Allowed().With(listed...).String()
	}
}

type resolution struct {
	settings         Settings
	decidedBy        map[key]*source
	warnings, faults []string

	ofClass, ofClaim *source
}

func (r *resolution) faultf(s *source, format string, args ...any) {
	r.faults = append(r.faults, s.origin+": "+fmt.Sprintf(format, args...))
}

func (r *resolution) err() error {
	if len(r.faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.faults[:min(len(r.faults), maxFaults)], ". Also, "))
}

// apply sets each key that no earlier source has decided. An empty value decides for the default.
func (r *resolution) apply(s *source) {
	for _, unknown := range s.unknown {
		r.warnings = append(r.warnings, s.origin+": "+unknown)
	}
	seen := map[key]yamltext.Field{}
	for _, item := range s.items {
		parts, err := item.parts()
		if err != nil {
			r.faultf(s, "%s: %v", item.name.text, err)
		}
		for _, k := range slices.Sorted(maps.Keys(parts)) {
			if decider := r.decidedBy[k]; decider != nil && decider != s {
				continue
			}
			field, next := parts[k], r.settings
			if field.Value.Kind != yamltext.Empty {
				if err := setters[k](&next, field.Value); err != nil {
					r.faultf(s, "%s%s is %s: %v", field.Where(), strings.TrimSpace(field.Name), field.Value, err)
					continue
				}
			}
			if first, repeated := seen[k]; repeated {
				oneIsEmpty := (first.Value.Kind == yamltext.Empty) != (field.Value.Kind == yamltext.Empty)
				if oneIsEmpty || !equality.Semantic.DeepEqual(next, r.settings) {
					r.faultf(s, "%v", yamltext.Conflict(first, field))
					continue
				}
			}
			seen[k], r.decidedBy[k], r.settings = field, s, next
		}
	}
}

// defaultPeriods keeps grace at least as long as the lease, or a client could miss its chance to reclaim its locks.
func (r *resolution) defaultPeriods() {
	const lease, grace = int(serverapi.DefaultLease / time.Second), int(serverapi.DefaultGrace / time.Second)
	s := &r.settings
	s.GraceSeconds = cmp.Or(s.GraceSeconds, max(grace, s.LeaseSeconds))
	s.LeaseSeconds = cmp.Or(s.LeaseSeconds, min(lease, s.GraceSeconds))
	if s.GraceSeconds < s.LeaseSeconds {
		r.warnings = append(r.warnings, fmt.Sprintf(
			"graceTime (%d) is shorter than leaseTime (%d), so an idle client can lose its locks in a restart; raise graceTime",
			s.GraceSeconds, s.LeaseSeconds))
	}
}

func (r *resolution) checkTogether() {
	if err := r.check(); err != nil {
		r.faults = append(r.faults, err.Error())
	}
}

// check refuses settings that are each valid but do not go together.
func (r *resolution) check() error {
	s := r.settings
	if s.FSGroup != nil && (s.GID != nil || s.Mode != "") {
		return errors.Errorf("FSGID (%d) cannot be combined with a GID or a mode; remove FSGID, and set GID to %[1]d and mode to g+s", *s.FSGroup)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Requests)) {
		if err := checkRequest(name, s); err != nil {
			return err
		}
	}
	if line, ok := s.ParsedExportsLine(); ok && line.Async() && s.Durability == Sync {
		if r.ofClaim != nil && r.decidedBy[keyExportsLine] == r.ofClaim {
			return errors.Errorf("%s: CustomServerConfig says async, and a claim cannot weaken its class's durability; write sync", r.ofClaim.origin)
		}
		if r.decidedBy[keyDurability] != nil {
			return errors.New("CustomServerConfig says async and durability says sync; keep one")
		}
	}
	if err := r.checkPool(); err != nil {
		return err
	}
	if s.ServerType == Ganesha {
		return serverapi.Config{Lease: time.Duration(s.LeaseSeconds) * time.Second, Grace: time.Duration(s.GraceSeconds) * time.Second, ExportsLine: s.ExportsLine}.CheckForGanesha()
	}
	return nil
}

func checkRequest(name corev1.ResourceName, s Settings) error {
	request := s.Requests[name]
	if limit, limited := s.Limits[name]; limited && request.Cmp(limit) > 0 {
		return errors.Errorf("the server's %s request (%s) is above its limit (%s); lower the one or raise the other", name, &request, &limit)
	}
	return nil
}
