package provisioner

import (
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/election"
)

const (
	accountNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

	// client-go's default of 5 a second would be most of the time that a burst of claims takes.
	requestsPerSecond = 500
	requestTimeout    = 45 * time.Second
)

// clients differ in their time limits, and each has a rate limit of its own.
type clients struct {
	work, watch, lock kubernetes.Interface
	// custom watches the objects of network plugins.
	custom                     dynamic.Interface
	snapshots, snapshotWatches snapshot.Client
}

// accountNamespace is empty outside a pod.
func accountNamespace() string {
	text, _ := os.ReadFile(accountNamespaceFile)
	return strings.TrimSpace(string(text))
}

// connect takes a nil gate if there is no election.
func connect(env settings.Environment, gate *election.Gate) (clients, error) {
	base, err := restConfig(env)
	if err != nil {
		return clients{}, err
	}
	// The API server takes the field manager's name from the user agent.
	base.UserAgent = naming.Component + "/" + version.Version
	base.QPS, base.Burst = requestsPerSecond, 2*requestsPerSecond
	base.ContentType = runtime.ContentTypeProtobuf
	base.WarningHandlerWithContext = rest.NoWarnings{}

	limited := func(timeout time.Duration, gate *election.Gate) *rest.Config {
		config := rest.CopyConfig(base)
		if config.Timeout = timeout; gate != nil {
			config.Wrap(gate.Wrap)
		}
		return config
	}
	work, watch := limited(requestTimeout, gate), limited(0, gate)

	var result clients
	for client, config := range map[*kubernetes.Interface]*rest.Config{&result.work: work, &result.watch: watch, &result.lock: limited(election.RequestTimeout, nil)} {
		if *client, err = kubernetes.NewForConfig(config); err != nil {
			return clients{}, errors.Wrapf(err, "make a client for %s", base.Host)
		}
	}
	for client, config := range map[*snapshot.Client]*rest.Config{&result.snapshots: work, &result.snapshotWatches: watch} {
		if *client, err = snapshot.NewClient(config); err != nil {
			return clients{}, err
		}
	}
	result.custom, err = dynamic.NewForConfig(base)
	return result, errors.Wrapf(err, "make a client for %s", base.Host)
}

func restConfig(env settings.Environment) (*rest.Config, error) {
	if env.Master == "" && env.Kubeconfig == "" {
		if inCluster, err := rest.InClusterConfig(); !errors.Is(err, rest.ErrNotInCluster) {
			return inCluster, errors.Wrap(err, "read the service account's credentials")
		}
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = env.Kubeconfig
	overrides := &clientcmd.ConfigOverrides{}
	if overrides.ClusterInfo.Server = env.Master; env.Master != "" && env.Kubeconfig == "" {
		// Credentials that were meant for another cluster must not be sent to this address.
		rules = &clientcmd.ClientConfigLoadingRules{}
	}
	loaded, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if err != nil && env.Kubeconfig != "" {
		return nil, errors.Wrapf(err, "%s is %q; set it to the path of a kubeconfig", settings.VariableKubeconfig, env.Kubeconfig)
	}
	return loaded, errors.Wrapf(err, "find a cluster (outside a pod, set %s)", settings.VariableKubeconfig)
}
