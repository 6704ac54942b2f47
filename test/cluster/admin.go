package cluster

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// High enough that no measurement is of a rate limiter.
const qps, burst = 1000, 2000

// Admin is an administrator's access to a cluster.
type Admin struct {
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig is the path of a file with the same access.
	Kubeconfig string
}

// Connect reads a kubeconfig. It sends no request.
func Connect(kubeconfig string) (*Admin, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, errors.Wrapf(err, "read %s", kubeconfig)
	}
	config.QPS, config.Burst = qps, burst
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, errors.Wrapf(err, "make a client from %s", kubeconfig)
	}
	return &Admin{Config: config, Client: client, Kubeconfig: kubeconfig}, nil
}

// Kubectl runs kubectl in the repository's root and returns its standard output.
func (a *Admin) Kubectl(ctx context.Context, args ...string) (string, error) {
	return a.runTool(ctx, "kubectl", args)
}

// Helm runs helm in the repository's root and returns its standard output.
func (a *Admin) Helm(ctx context.Context, args ...string) (string, error) {
	return a.runTool(ctx, "helm", args)
}

func (a *Admin) runTool(ctx context.Context, name string, args []string) (string, error) {
	path, err := tools.Path(ctx, name)
	if err != nil {
		return "", err
	}
	cmd := proc.Command(ctx, path, args...)
	cmd.Dir = RepositoryRoot()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+a.Kubeconfig, "KUBECACHEDIR="+a.beside("kubectl-cache"))
	return proc.Output(cmd)
}

// KubeconfigFor writes a kubeconfig with the rights of an existing service account, and returns its path.
func (a *Admin) KubeconfigFor(ctx context.Context, namespace, serviceAccount string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	token, err := a.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return "", errors.Wrapf(err, "get a token for service account %s/%s", namespace, serviceAccount)
	}
	path := a.beside("kubeconfig-" + serviceAccount + "-" + rand.Text())
	return path, WriteKubeconfig(path, a.Config.Host, a.Config.CAData, token.Status.Token)
}

func (a *Admin) beside(name string) string { return filepath.Join(filepath.Dir(a.Kubeconfig), name) }
