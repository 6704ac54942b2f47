package inventory

import (
	"net/netip"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Access is who can reach a volume.
type Access struct {
	Everyone bool `json:"everyone"`
	// AllNodes is true of an nfs volume, which cannot tell its own nodes from the others.
	AllNodes bool           `json:"allNodes"`
	Networks []netip.Prefix `json:"networks,omitempty"`
	// The rest is the server's own word. Nodes have proved themselves to that of a csi volume.
	Nodes     []serverapi.Admission `json:"nodes,omitempty"`
	MoreNodes int                   `json:"moreNodes,omitempty"`
	Refused   []netip.Addr          `json:"refused,omitempty"`
}

// access goes by the server that runs, which after a conversion may still be of the other kind.
func (v *Volume) access() *Access {
	if v.Objects == nil || v.Objects.Backend == nil || v.Objects.Deployment == nil {
		return nil
	}
	record, err := volume.ReadRecord(v.Objects.Backend)
	if err != nil {
		return nil
	}
	allowed := record.Settings.Allowed()
	access := &Access{Everyone: !allowed.Restricted(), AllNodes: allowed.Nodes && volume.KindServedBy(v.Objects.Deployment) == volume.NFS, Networks: allowed.Networks}
	if s := v.Status; s != nil {
		access.Nodes, access.MoreNodes, access.Refused = s.Admitted, s.MoreAdmitted, s.Refused
	}
	return access
}
