// Package cluster runs a real, throwaway Kubernetes control plane as child processes. It needs no root.
package cluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 3 * time.Minute
)

// neededControllers are those that act on a volume's objects. The rest would only cost time.
const neededControllers = "deployment,replicaset,garbagecollector,podgc,taint-eviction-controller,namespace,serviceaccount,resourcequota,clusterrole-aggregation," +
	"persistentvolume-binder,persistentvolume-expander,attachdetach,pvc-protection,pv-protection,ephemeral-volume"

// Programs are the tools that a control plane runs.
var Programs = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// ControlPlane is etcd, an API server, a controller manager and a scheduler.
type ControlPlane struct {
	*Admin
	// Dir holds their logs, credentials and data until Stop.
	Dir string

	daemons []*proc.Daemon
}

// RepositoryRoot returns the directory that holds go.mod.
func RepositoryRoot() string { return tools.RepositoryRoot() }

// StartControlPlane starts a control plane on free loopback ports, for nodes that a test plays and that
// send no heartbeats. ctx bounds only the start: it runs until Stop, or until this process ends.
func StartControlPlane(ctx context.Context) (*ControlPlane, error) {
	return StartWithFlags(ctx,
		// In the widest range, a new Service hardly ever draws the address of one that a test has just removed.
		[]string{"--service-cluster-ip-range=10.96.0.0/12"},
		// A claim that comes before its PV binds only at the binder's next round, by default in up to 15 s.
		[]string{"--pvclaimbinder-sync-period=3s"})
}

// StartWithFlags is StartControlPlane with the caller's flags for the API server and the controller manager.
func StartWithFlags(ctx context.Context, apiFlags, managerFlags []string) (*ControlPlane, error) {
	for attempt := 1; ; attempt++ {
		dir, err := os.MkdirTemp("", "nfsrwx-control-plane-")
		if err != nil {
			return nil, errors.WithStack(err)
		}
		plane, err := start(ctx, dir, loopback,
			// With no node lifecycle controller, nothing would lift the taint that this plugin puts on new nodes.
			append([]string{"--disable-admission-plugins=TaintNodesByCondition", "--endpoint-reconciler-type=none", "--enable-priority-and-fairness=false"}, apiFlags...),
			append([]string{"--controllers=" + neededControllers}, managerFlags...))
		// Another process can take a port between our choosing it and a component's binding it.
		if err == nil || attempt == 3 || !strings.Contains(err.Error(), "address already in use") {
			return plane, err
		}
	}
}

// StartForWorkers starts a control plane for real kubelets, which reach its API server at address.
func StartForWorkers(ctx context.Context, dir, address, serviceRanges string) (*ControlPlane, error) {
	return start(ctx, dir, address, []string{"--kubelet-preferred-address-types=InternalIP", "--service-cluster-ip-range=" + serviceRanges}, nil)
}

func start(ctx context.Context, dir, address string, apiFlags, managerFlags []string) (*ControlPlane, error) {
	// Installing is slow on a new machine, so it comes before ports are chosen and the clock starts.
	for _, name := range Programs {
		if _, err := tools.Path(ctx, name); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	plane := &ControlPlane{Dir: dir}
	err := plane.startAPI(ctx, address, apiFlags)
	if err == nil {
		err = plane.startControllers(ctx, managerFlags)
	}
	if err != nil {
		plane.Stop()
		return nil, err
	}
	return plane, nil
}

func (p *ControlPlane) startAPI(ctx context.Context, address string, flags []string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcdURL, peerURL := "http://"+net.JoinHostPort(loopback, ports[0]), "http://"+net.JoinHostPort(loopback, ports[1])
	kubeconfig, err := writeCredentials(p.Dir, address, ports[2])
	if err != nil {
		return err
	}
	if p.Admin, err = Connect(kubeconfig); err != nil {
		return err
	}

	etcd, err := p.run(ctx, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	if err := etcd.Await(ctx, accepts(net.JoinHostPort(loopback, ports[0]))); err != nil {
		return err
	}

	api, err := p.run(ctx, "kube-apiserver", append([]string{"--etcd-servers=" + etcdURL,
		"--bind-address=" + address, "--advertise-address=" + address, "--secure-port=" + ports[2],
		"--tls-cert-file=" + certificateFile, "--tls-private-key-file=" + keyFile,
		"--token-auth-file=" + tokenFile, "--authorization-mode=RBAC", "--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile, "--service-cluster-ip-range=" + ServicesIPv4}, flags...)...)
	if err != nil {
		return err
	}
	return api.Await(ctx, func(ctx context.Context) error {
		return p.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (p *ControlPlane) startControllers(ctx context.Context, managerFlags []string) error {
	common := []string{
		"--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		fmt.Sprint("--kube-api-qps=", qps), fmt.Sprint("--kube-api-burst=", burst),
	}
	if _, err := p.run(ctx, "kube-scheduler", common...); err != nil {
		return err
	}
	manager, err := p.run(ctx, "kube-controller-manager", slices.Concat(common, managerFlags, []string{
		"--service-account-private-key-file=" + signingKeyFile, "--root-ca-file=" + certificateFile,
		// The default is a system directory, which it would create.
		"--flex-volume-plugin-dir=" + filepath.Join(p.Dir, "flex"),
	})...)
	if err != nil {
		return err
	}
	return manager.Await(ctx, func(ctx context.Context) error {
		_, err := p.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (p *ControlPlane) run(ctx context.Context, name string, args ...string) (*proc.Daemon, error) {
	path, err := tools.Path(ctx, name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), path, args...)
	cmd.Dir = p.Dir
	// etcd 3.4 refuses arm64 without the first. The second spends memory on speed.
	cmd.Env = append(os.Environ(), "ETCD_UNSUPPORTED_ARCH=arm64", "GOGC=300")
	daemon, err := proc.Start(cmd, filepath.Join(p.Dir, name+".log"))
	if err == nil {
		p.daemons = append(p.daemons, daemon)
	}
	return daemon, err
}

// Processes returns the running components.
func (p *ControlPlane) Processes() []*proc.Daemon { return slices.Clone(p.daemons) }

// Stop ends every component and removes Dir.
func (p *ControlPlane) Stop() {
	for _, daemon := range slices.Backward(p.daemons) {
		daemon.Kill()
	}
	_ = os.RemoveAll(p.Dir) // A leftover temporary directory is no reason to fail a test.
}

func freePorts(count int) ([]string, error) {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return nil, errors.Wrap(err, "find a free port")
		}
		defer listener.Close() // Held until all are chosen, so that they differ.
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func accepts(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
