package export

import (
	"regexp"
	"strings"
)

var deadClientPattern = regexp.MustCompile(`^[-0-9a-f]{1,64} [a-z0-9][-.a-z0-9]{0,252}$`)

// DeadClient says that a node's NFS client died with the last server, and so will reclaim nothing.
type DeadClient struct {
	// Occasion is the UID of that server's pod. It tells one failover from the next.
	Occasion string
	// Host is the node's host name, with or without its domain.
	Host string
}

// String returns the form that ParseDeadClient reads.
func (d DeadClient) String() string { return d.Occasion + " " + d.Host }

// ParseDeadClient lets through only text that means nothing to a glob or to SQL.
func ParseDeadClient(text string) (DeadClient, bool) {
	occasion, host, _ := strings.Cut(text, " ")
	return DeadClient{occasion, host}, deadClientPattern.MatchString(text)
}

// Globs match, in lower case, the names that Linux gives itself as a client from that host:
// "Linux NFSv4.1 host", perhaps with a domain, or with "uniquifier/" before the host.
func (d DeadClient) Globs() []string {
	const version = "linux nfsv4.[12]"
	return []string{version + " " + d.Host, version + " " + d.Host + ".*", version + " */" + d.Host, version + " */" + d.Host + ".*"}
}
