package serverapi

import (
	"strings"
	"time"
)

// noticeLife outlasts the slowest detach of a disk.
const noticeLife = 15 * time.Minute

// DeadClient says that a node's NFS client died with the last server, and so will reclaim nothing.
type DeadClient struct {
	At time.Time
	// Host is the node's host name, with or without its domain.
	Host string
}

// String returns the form that ParseDeadClient reads.
func (d DeadClient) String() string { return d.At.UTC().Format(time.RFC3339) + " " + d.Host }

// ParseDeadClient lets through only a recent notice, whose host means nothing to a glob or to SQL.
func ParseDeadClient(text string) (DeadClient, bool) {
	stamp, host, _ := strings.Cut(text, " ")
	at, err := time.Parse(time.RFC3339, stamp)
	return DeadClient{at, host}, err == nil && time.Since(at) < noticeLife && namePattern.MatchString(host)
}

// Globs match, in lower case, the names that Linux gives itself as a client from that host:
// "Linux NFSv4.1 host", perhaps with a domain, or with "uniquifier/" before the host.
func (d DeadClient) Globs() []string {
	const version = "linux nfsv4.[12]"
	return []string{version + " " + d.Host, version + " " + d.Host + ".*", version + " */" + d.Host, version + " */" + d.Host + ".*"}
}
