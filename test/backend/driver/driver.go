// Package driver holds what the two halves of the test cluster's CSI drivers share: the controller on the host, and the plugin on each worker.
package driver

import (
	"context"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

// The drivers' names. guest/init of package worker knows them too.
const (
	Fenced   = "disks.test.nfsrwx.io"
	Unfenced = "unfenced.test.nfsrwx.io"
)

// Names are both.
var Names = []string{Fenced, Unfenced}

const (
	// MaxAttachments is how many disks of Fenced a worker takes.
	MaxAttachments = 12
	// DetachTime is how long a disk of Fenced takes to leave a worker.
	DetachTime = 3 * time.Second
	// Delay is a class's parameter: how many milliseconds each request to its disks takes.
	Delay = "delay"
	// Unclean follows an ext4 disk's name in a worker's /var/log/csi-node.log, if another worker had not unmounted it when this one mounted it.
	Unclean = "was not unmounted"
)

// Identity is CSI's identity service.
type Identity struct {
	csi.UnimplementedIdentityServer
	Name string
}

// GetPluginInfo names the driver.
func (i Identity) GetPluginInfo(context.Context, *csi.GetPluginInfoRequest) (*csi.GetPluginInfoResponse, error) {
	return &csi.GetPluginInfoResponse{Name: i.Name, VendorVersion: "1"}, nil
}

// Probe always succeeds.
func (Identity) Probe(context.Context, *csi.ProbeRequest) (*csi.ProbeResponse, error) {
	return &csi.ProbeResponse{}, nil
}

// GetPluginCapabilities says that there is a controller, and that disks grow while in use.
func (Identity) GetPluginCapabilities(context.Context, *csi.GetPluginCapabilitiesRequest) (*csi.GetPluginCapabilitiesResponse, error) {
	return &csi.GetPluginCapabilitiesResponse{Capabilities: []*csi.PluginCapability{
		{Type: &csi.PluginCapability_Service_{Service: &csi.PluginCapability_Service{Type: csi.PluginCapability_Service_CONTROLLER_SERVICE}}},
		{Type: &csi.PluginCapability_VolumeExpansion_{VolumeExpansion: &csi.PluginCapability_VolumeExpansion{Type: csi.PluginCapability_VolumeExpansion_ONLINE}}},
	}}, nil
}

// Capable returns a controller's answer about what it can do.
func Capable(kinds ...csi.ControllerServiceCapability_RPC_Type) *csi.ControllerGetCapabilitiesResponse {
	response := &csi.ControllerGetCapabilitiesResponse{}
	for _, kind := range kinds {
		response.Capabilities = append(response.Capabilities,
			&csi.ControllerServiceCapability{Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: kind}}})
	}
	return response
}
