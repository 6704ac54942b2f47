package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// ClaimSettings says what a claim's annotation may set.
type ClaimSettings string

// The choices, from the widest on. The default is no value.
const (
	// AllClaimSettings are all that 0.11 allowed.
	AllClaimSettings ClaimSettings = "all"
	// SafeClaimSettings leave out what would escape the tenant's quota: a backend of its choice, and more for its server.
	SafeClaimSettings ClaimSettings = ""
	// OnlyPermissions allows FilePermissions and FSGID.
	OnlyPermissions ClaimSettings = "permissions"
	NoClaimSettings ClaimSettings = "none"
)

// DefaultRequests give a server its share of a busy node. The kernel engine's memory includes a mebibyte for each of nfsd's threads.
var DefaultRequests = map[ServerType]corev1.ResourceList{Kernel: Requests("50m", "64Mi"), Ganesha: Requests("100m", "96Mi")}

// Requests takes valid quantities.
func Requests(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func (s Settings) letsClaimSet(n name) bool {
	switch {
	case !n.tenant, s.ClaimSettings == NoClaimSettings:
		return false
	case s.ClaimSettings == OnlyPermissions:
		return n.keys[0] == keyUID || n.keys[0] == keyFSGroup
	}
	return true
}

func (s Settings) tenantNames() string {
	var allowed []string
	for _, n := range names {
		if s.letsClaimSet(n) && (n.keys[0] != keyBackendClass || s.ClaimSettings == AllClaimSettings) {
			allowed = append(allowed, n.text)
		}
	}
	return cmp.Or(strings.Join(allowed, ", "), "nothing")
}

// applyClaim sets what the class has left open.
func (r *resolution) applyClaim(defaults Settings) {
	r.ofClaim.items = slices.DeleteFunc(r.ofClaim.items, func(i item) bool {
		allowed := r.settings.letsClaimSet(i.name)
		if !allowed {
			r.faultf(r.ofClaim, "%sa claim cannot set %s; remove it. Under this class a claim can set %s", i.field.Where(), i.name.text, r.settings.tenantNames())
		}
		return !allowed || r.ofClass.has(i.name)
	})
	r.apply(r.ofClaim)
	if r.decidedBy[keyServerType] == r.ofClaim && defaults.ServerType == Ganesha && r.settings.ServerType == Kernel {
		r.faultf(r.ofClaim, "NFSServerType is kernel, and a claim cannot raise its server's privilege; remove it")
	}
	if r.decidedBy[keyBackendClass] == r.ofClaim && r.settings.BackendClass != defaults.BackendClass {
		r.settings = r.settings.OnOtherBackend()
		r.settings.OwnBackend = true
	}
	if escapes := r.escapesFromQuota(); len(escapes) > 0 && r.settings.ClaimSettings != AllClaimSettings {
		r.faultf(r.ofClaim, "a claim cannot %s, as its namespace's quota would not count that; remove it. Or an administrator sets the class's claimSettings, or the chart's nfsServer.claimSettings (%s), to all",
			strings.Join(escapes, ", or "), variableClaimSettings)
	}
	for k := range pinnable {
		if r.decidedBy[k] == r.ofClaim {
			r.settings.pin(k, byClaim)
		}
	}
}

func (r *resolution) escapesFromQuota() (escapes []string) {
	s, asked := r.settings, corev1.ResourceList{}
	if s.OwnBackend {
		escapes = append(escapes, "choose its backend ("+yamltext.Quote(s.BackendClass)+")")
	}
	usual := DefaultRequests[cmp.Or(s.ServerType, Kernel)]
	// Kubernetes takes a limit for the request, where there is none.
	for name, limit := range s.Limits {
		_, requested := s.Requests[name]
		if _, hasDefault := usual[name]; r.decidedBy[keyLimits] == r.ofClaim && !requested && !hasDefault {
			asked[name] = limit
		}
	}
	if r.decidedBy[keyRequests] == r.ofClaim {
		maps.Copy(asked, s.Requests)
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if request, most := asked[name], usual[name]; request.Cmp(most) > 0 {
			escapes = append(escapes, fmt.Sprintf("raise its server's %s request from %s to %s", name, &most, &request))
		}
	}
	return escapes
}
