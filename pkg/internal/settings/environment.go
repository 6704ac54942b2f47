package settings

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// The variables that are named in messages outside this package.
const (
	VariableKubeconfig     = "OPENEBS_IO_KUBE_CONFIG"
	VariableRollout        = "OPENEBS_IO_NFS_SERVER_ROLLOUT"
	VariableFencingDrivers = "OPENEBS_IO_FENCING_DRIVERS"
	VariableServerImage    = "OPENEBS_IO_NFS_SERVER_IMG"
	VariablePullSecret     = "OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET"
)

const variableClaimSettings = "OPENEBS_IO_NFS_SERVER_CLAIM_SETTINGS"

// Image says where a server's image comes from.
type Image struct {
	Name       string
	PullSecret string
}

// Environment is the daemon's own configuration.
type Environment struct {
	Master     string
	Kubeconfig string

	LeaderElection  bool
	LegacyLock      bool
	LockNamespace   string
	ServerNamespace string
	// Node is the one that the daemon runs on, if it knows.
	Node string

	Image             Image
	UseClusterIP      bool
	AttemptTimeout    time.Duration
	GarbageCollection bool
	AutoRollout       bool
	// AutoConvert has the daemon make csi volumes of nfs volumes.
	AutoConvert bool
	// KeepDeleted applies where a class does not say, and passes some volumes over.
	KeepDeleted time.Duration
	// NodePlugin says that the nodes run our CSI plugin, so that classes of OpenEBS's name give csi volumes too.
	NodePlugin bool
	// PluginNamespace is where that plugin runs, or empty without one.
	PluginNamespace string
	// FencingDrivers are the CSI drivers that cut a node off from a disk as they detach it.
	FencingDrivers []string

	// Defaults stand wherever class and claim are silent.
	Defaults Settings
}

// ReadEnvironment parses the variables. accountNamespace is the service account's, if the daemon runs in a pod.
func ReadEnvironment(getenv func(string) string, accountNamespace string) (Environment, error) {
	r := &reader{getenv: getenv}
	election := strings.ToLower(strings.TrimSpace(getenv("LEADER_ELECTION_ENABLED")))
	namespace := read(r, "OPENEBS_NAMESPACE", "", parseNamespace)
	lockNamespace := read(r, "POD_NAMESPACE", cmp.Or(accountNamespace, namespace), parseNamespace)
	env := Environment{
		Master:          read(r, "OPENEBS_IO_K8S_MASTER", "", parseAddress),
		Kubeconfig:      strings.TrimSpace(getenv(VariableKubeconfig)),
		LeaderElection:  !slices.Contains([]string{"n", "no", "false"}, election),
		LegacyLock:      read(r, "OPENEBS_IO_LEGACY_LOCK_ENABLED", true, parseSwitch),
		LockNamespace:   lockNamespace,
		Node:            strings.TrimSpace(getenv("NODE_NAME")),
		ServerNamespace: read(r, "OPENEBS_IO_NFS_SERVER_NS", cmp.Or(namespace, lockNamespace), parseNamespace),
		Image: Image{
			Name:       read(r, VariableServerImage, "nfsrwx/nfs-server:"+version.Version, parseImage),
			PullSecret: read(r, VariablePullSecret, "", parseObjectName),
		},
		UseClusterIP:      read(r, "OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP", true, parseSwitch),
		NodePlugin:        read(r, "OPENEBS_IO_NODE_PLUGIN_ENABLED", false, parseSwitch),
		AttemptTimeout:    cmp.Or(read(r, "OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT", 0, parseTimeout), time.Minute),
		GarbageCollection: read(r, "OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED", true, parseSwitch),
		AutoRollout:       read(r, VariableRollout, true, ParseRollout),
		AutoConvert:       read(r, "OPENEBS_IO_NFS_SERVER_AUTO_CONVERT", true, parseSwitch),
		KeepDeleted:       read(r, "OPENEBS_IO_NFS_SERVER_KEEP_DELETED", 24*time.Hour, parseKeepDeleted),
		FencingDrivers:    append(read(r, VariableFencingDrivers, nil, parseDrivers), fencingDrivers...),
		Defaults: Settings{
			BackendClass:   read(r, "OPENEBS_IO_EXPORTS_SC", "", parseObjectName),
			ServerType:     read(r, "OPENEBS_IO_NFS_SERVER_TYPE", Kernel, parseServerType),
			NodeRules:      read(r, "OPENEBS_IO_NFS_SERVER_NODE_AFFINITY", nil, parseNodeRules),
			PriorityClass:  read(r, "OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS", "", parseObjectName),
			ClaimSettings:  read(r, variableClaimSettings, SafeClaimSettings, parseClaimSettings),
			Durability:     Sync,
			Failover:       read(r, "OPENEBS_IO_NFS_SERVER_FAILOVER", Auto, parseFailover),
			AllowedClients: read(r, "OPENEBS_IO_NFS_SERVER_ALLOWED_CLIENTS", serverapi.AllNodes, parseAllowedClients),
		},
	}
	if env.NodePlugin {
		env.PluginNamespace = read(r, "OPENEBS_IO_NODE_PLUGIN_NS", env.ServerNamespace, parseNamespace)
	}
	if len(r.problems) > 0 {
		return Environment{}, errors.New(strings.Join(r.problems, "\n"))
	}
	if env.LockNamespace == "" {
		return Environment{}, errors.New("OPENEBS_NAMESPACE is not set; set it to the daemon's namespace")
	}
	return env, nil
}

// reader collects every problem, so that one start reports them all.
type reader struct {
	getenv   func(string) string
	problems []string
}

func read[T any](r *reader, name string, fallback T, parse func(string) (T, error)) T {
	text := yamltext.Text(r.getenv(name)).Text
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		r.problems = append(r.problems, name+" is "+yamltext.Quote(text)+": "+err.Error())
	}
	return value
}

func parseTimeout(text string) (time.Duration, error) {
	return parseSeconds(text, time.Second, 24*time.Hour)
}

var imageReference = regexp.MustCompile(
	`^([A-Za-z0-9.\[\]:-]+/)?[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-fA-F]{32,})?$`)

func parseImage(text string) (string, error) {
	if !imageReference.MatchString(text) {
		return "", errors.New("write an image's name, such as registry.example.com/nfsrwx/nfs-server:" + version.Version)
	}
	if legacyImage.MatchString(text) {
		return "", errors.New("that is OpenEBS's own server, which cannot serve nfsrwx's volumes; set it to your build of nfsrwx/nfs-server, or unset it")
	}
	return text, nil
}

var legacyImage = regexp.MustCompile(`(^|/)nfs-server-alpine[^/]*$`)

// ParseRollout reports whether outdated servers may be restarted.
func ParseRollout(text string) (bool, error) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "auto":
		return true, nil
	case "manual":
		return false, nil
	}
	auto, err := parseSwitch(text)
	if err != nil {
		return false, errors.New("write auto or manual")
	}
	return auto, nil
}

func parseAddress(text string) (string, error) {
	withScheme := text
	if !strings.Contains(text, "://") {
		withScheme = "https://" + text
	}
	if parsed, err := url.Parse(withScheme); err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return "", errors.New("write the API server's address, such as https://api.example.com:6443")
	}
	return text, nil
}
