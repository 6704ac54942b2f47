package kernel

import (
	"os"
	"regexp"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// generatedPodName matches the name of a server pod, and captures its Deployment's.
var generatedPodName = regexp.MustCompile(`^(nfs-pvc-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-`)

// pinHostName keeps the name by which clients know the server. nfsd takes it
// from the host name, and clients reclaim no locks from a server with a new
// one. 0.11's pod spec leaves the host name to change with each pod.
func pinHostName() error {
	name, err := os.Hostname()
	if err != nil || stableName(name) == name {
		return errors.Wrap(err, "read the host name")
	}
	return errors.Wrap(unix.Sethostname([]byte(stableName(name))), "set the host name")
}

// stableName gives the host name that our own pod spec would set.
func stableName(hostName string) string {
	if match := generatedPodName.FindStringSubmatch(hostName); match != nil {
		return match[1]
	}
	return hostName
}
