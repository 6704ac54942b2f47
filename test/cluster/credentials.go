package cluster

import (
	"crypto/rand"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
	signingKeyFile  = "service-accounts.key"
	tokenFile       = "tokens.csv"
)

// The ranges of Services.
const (
	ServicesIPv4 = "10.96.0.0/16"
	ServicesIPv6 = "fd00:96::/112"
	// OtherServicesIPv4 is for a cluster that replaces another.
	OtherServicesIPv4 = "10.128.0.0/16"
)

func apiServiceIP(services string) net.IP {
	return netip.MustParsePrefix(services).Addr().Next().AsSlice()
}

// writeCredentials makes the API server's keys and returns the path of an administrator's kubeconfig.
func writeCredentials(dir, address, port string) (string, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(address, []net.IP{net.ParseIP(loopback), apiServiceIP(ServicesIPv4), apiServiceIP(OtherServicesIPv4), apiServiceIP(ServicesIPv6)}, nil)
	if err != nil {
		return "", errors.Wrap(err, "make the API server's certificate")
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return "", errors.Wrap(err, "make the service account key")
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certificateFile: certificate,
		keyFile:         key,
		signingKeyFile:  signingKey,
		tokenFile:       []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := keyutil.WriteKey(filepath.Join(dir, name), content); err != nil {
			return "", errors.WithStack(err)
		}
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, WriteKubeconfig(path, "https://"+net.JoinHostPort(address, port), certificate, token)
}

// WriteKubeconfig writes a kubeconfig for one server and one token. It appears whole or not at all.
func WriteKubeconfig(path, server string, authority []byte, token string) error {
	const name = "nfsrwx"
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path+".new")
	if err != nil {
		return errors.Wrapf(err, "write %s", path)
	}
	return errors.WithStack(os.Rename(path+".new", path))
}
