// Package serverapi holds what the daemon and the server both know: the server
// pod's paths, ports and environment, file modes and exports lines. The server
// links it, so it imports nothing from Kubernetes.
package serverapi

import (
	"cmp"
	"net/netip"
	"time"
)

const (
	// DiskPath is where the server pod mounts the backend disk.
	DiskPath = "/nfsshare"
	// DevicePath is where a pool's pod has its disk instead, if the backend gives block devices.
	DevicePath = "/dev/nfsrwx-disk"
	// DataDirectory is the exported directory of a LayoutData disk, relative to DiskPath.
	DataDirectory = "data"

	// GrantDirectory is where the server pod mounts the volume that holds GrantFile.
	GrantDirectory = "/etc/nfsrwx"
	// GrantFile holds the volume's identity while a blank disk may be
	// initialised. It is a file so that withdrawing it restarts nothing.
	GrantFile = "initialise"
	// GrantDenied says, as any other text in GrantFile does, that the volume has had a disk before.
	GrantDenied = "no"
	// UnattachedFile lies beside GrantFile. Unless it is empty, a stopping server waits for API.Watched.
	UnattachedFile = "unattached-disk"
	// DaemonKeyFile lies beside GrantFile, and holds the public key by which the server knows the daemon.
	DaemonKeyFile = "daemon-key"
	// OwnNodeFile lies beside GrantFile, and holds further addresses from which the server's own node mounts.
	OwnNodeFile = "own-node"
	// DeadClientFile lies beside GrantFile, and holds a DeadClient.
	DeadClientFile = "dead-client"

	// NodesDirectory holds the nodes' ConfigMap. Each of its files is a list of words.
	NodesDirectory = "/etc/nfsrwx-nodes"
	// NodesFile has the nodes' addresses, by which an nfs volume knows them.
	NodesFile = "addresses"
	// KeysFile has the public keys with which a csi volume's nodes may prove themselves.
	KeysFile = "keys"
	// DepartedFile has the names of nodes that have left the cluster.
	DepartedFile = "departed"

	// NFSPort is the TCP port that the kubelet and outside clients mount.
	NFSPort = 2049
	// ProvenPort is the one that the node plugin mounts. A pod's inline nfs volume cannot name it.
	ProvenPort = 20490
	// ProofPort is where the node plugin proves its node.
	ProofPort = 9502
	// ProbeSourcePort marks the daemon's tries at NFSPort. They are turned away as a stranger's are, but not reported.
	ProbeSourcePort = 9503
	// StatusPort is the port of ReadyPath, LivePath and the API.
	StatusPort = 9501
	// ReadyPath answers 200 while the export serves.
	ReadyPath = "/readyz"
	// LivePath answers 200 unless a restart might help.
	LivePath = "/healthz"
	// NodeAddressVariable is set from the pod's status.
	NodeAddressVariable = "NFSRWX_NODE_ADDRESS"
	// MaxLinger outlasts a client pod that uses up Kubernetes' default 30 s to end.
	MaxLinger = 45 * time.Second
)

// The kernel accepts lease and grace periods within these bounds.
const (
	MinLease = 10 * time.Second
	MaxLease = time.Hour
	MinGrace = 10 * time.Second
	MaxGrace = time.Hour
)

// The periods of a server whose environment sets none.
const (
	// DefaultLease outlasts the 15 s for which Linux renews nothing, if its connection has broken while the server worked on a request.
	DefaultLease = 20 * time.Second
	DefaultGrace = 30 * time.Second
)

// A thread serves one request at a time. A Linux client sends up to 30 at once.
const (
	DefaultThreads = 32
	MaxThreads     = 256
)

// Layout says where on the disk the user's files are.
type Layout string

const (
	// LayoutRoot is 0.11's: the disk's root, exported at / with fsid=0.
	LayoutRoot Layout = "root"
	// LayoutData is that of new disks: DataDirectory, exported at /<Name> with
	// the identity as its fsid, and the server's state beside it.
	LayoutData Layout = "data"
	// LayoutPool holds many volumes. It has a DataDirectory too, which stays empty, for the probes.
	LayoutPool Layout = "pool"
)

// HasDataDirectory reports whether the server's own files are out of the clients' view.
func (l Layout) HasDataDirectory() bool { return l == LayoutData || l == LayoutPool }

// Permissions are the owner and mode that someone asked for. A nil or empty
// field was set by no one.
type Permissions struct {
	UID  *uint32 `json:"uid,omitempty"`
	GID  *uint32 `json:"gid,omitempty"`
	Mode string  `json:"mode,omitempty"`
}

// Config is all that a server is told about its volume.
type Config struct {
	// Ganesha serves in place of the kernel's nfsd.
	Ganesha bool
	Layout  Layout
	// Identity is a UUID.
	Identity string
	// Name is the PersistentVolume's name.
	Name         string
	Lease, Grace time.Duration
	Threads      int
	// Async applies to every client for which ExportsLine says neither sync nor async.
	Async       bool
	Permissions Permissions
	// ExportsLine is the CustomServerConfig setting, or empty.
	ExportsLine string
	// Allowed and RootSquash narrow what ExportsLine grants.
	Allowed    Allowed
	RootSquash bool
	// Proofs is for a csi volume. Its nodes prove themselves, and Allowed.Nodes admits no others.
	Proofs bool
	// Origin is the identity of the volume that this one was copied from, or empty.
	Origin string
	// PoolSize is that of a new pool's image, in bytes.
	PoolSize int64
	// NodeAddress is that of the pod's node.
	NodeAddress netip.Addr
}

// Directory returns the exported directory, as the server pod sees it.
func (c Config) Directory() string {
	if c.Layout.HasDataDirectory() {
		return DiskPath + "/" + DataDirectory
	}
	return DiskPath
}

// Path returns the path that clients mount.
func (c Config) Path() string {
	if c.Layout.HasDataDirectory() {
		return "/" + c.Name
	}
	return "/"
}

// PathOf returns the path of a volume, which in a pool is not its server's own.
func PathOf(layout Layout, name, identity string) string {
	if layout == LayoutPool {
		return "/" + identity
	}
	return Config{Layout: layout, Name: name}.Path()
}

// NFSPorts returns the ports on which the server speaks NFS.
func (c Config) NFSPorts() []uint16 {
	if c.Proofs {
		return []uint16{NFSPort, ProvenPort}
	}
	return []uint16{NFSPort}
}

// Clients returns who may mount the volume, and how. Allowed narrows that further.
func (c Config) Clients() ([]Client, error) {
	line, err := ParseExportsLine(cmp.Or(c.ExportsLine, DiskPath+" *(rw,insecure,no_root_squash)"))
	if c.RootSquash {
		for i := range line.clients {
			line.clients[i].Options, _ = addOptions(line.clients[i].Options, "root_squash") // It is a known option.
		}
	}
	return line.clients, err
}
