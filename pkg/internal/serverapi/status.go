package serverapi

import "net/netip"

// MaxAddresses keeps a Status small.
const MaxAddresses = 20

// Status is what a server knows of its volume at one moment.
type Status struct {
	BytesUsed  uint64 `json:"bytesUsed"`
	BytesFree  uint64 `json:"bytesFree"`
	InodesUsed uint64 `json:"inodesUsed"`
	InodesFree uint64 `json:"inodesFree"`
	// Clients counts the addresses that are connected. The pods of one node share one.
	Clients int `json:"clients"`
	// Addresses are those of the clients, up to MaxAddresses.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// BytesRead and BytesWritten are the pod's traffic out and in, with NFS's overhead.
	BytesRead    uint64 `json:"bytesRead"`
	BytesWritten uint64 `json:"bytesWritten"`
	InGrace      bool   `json:"inGrace"`
	// Device is the disk's block device on the server's node, as major:minor, if it has one.
	Device string `json:"device,omitempty"`
	// Refused holds a few of the addresses that were turned away lately.
	Refused []netip.Addr `json:"refused,omitempty"`
	// Refusals counts them since the server started.
	Refusals uint64 `json:"refusals"`
	// Admitted holds the nodes that have proved themselves, up to MaxAddresses, and MoreAdmitted counts the rest.
	Admitted     []Admission `json:"admitted,omitempty"`
	MoreAdmitted int         `json:"moreAdmitted,omitempty"`
}

// Admission is a node, and the address from which the server sees it.
type Admission struct {
	Node    string     `json:"node"`
	Address netip.Addr `json:"address"`
}
