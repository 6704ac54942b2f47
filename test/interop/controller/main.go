// Command controller stands before the node plugin on a worker. csi-sanity gets its volumes from a controller service, which nfsrwx does not have.
//
//	controller PLUGIN-SOCKET OWN-SOCKET VOLUME   serves a controller that hands out that volume, and passes on all that is for the node
//	controller PLUGIN-SOCKET usage VOLUME PATH   prints the plugin's total and used bytes and inodes
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("too few arguments")
	}
	plugin, err := grpc.NewClient("unix://"+os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err == nil && len(os.Args) > 4 {
		err = printUsage(plugin, os.Args[3], os.Args[4])
	} else if err == nil {
		err = serve(plugin, os.Args[2], os.Args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func printUsage(plugin *grpc.ClientConn, volume, path string) error {
	response, err := csi.NewNodeClient(plugin).NodeGetVolumeStats(context.Background(), &csi.NodeGetVolumeStatsRequest{VolumeId: volume, VolumePath: path})
	for _, usage := range response.GetUsage() {
		fmt.Println(usage.GetUnit(), usage.GetTotal(), usage.GetUsed(), usage.GetAvailable())
	}
	return err
}

func serve(plugin *grpc.ClientConn, socket, volume string) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		// An empty message keeps the fields that it does not know.
		var request, response emptypb.Empty
		method, _ := grpc.MethodFromServerStream(stream)
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		if err := plugin.Invoke(stream.Context(), method, &request, &response); err != nil {
			return err
		}
		return stream.SendMsg(&response)
	}))
	csi.RegisterIdentityServer(server, driver.Identity{Name: "nfsrwx.io"})
	csi.RegisterControllerServer(server, controller{volume: volume})
	return server.Serve(listener)
}

type controller struct {
	csi.UnimplementedControllerServer
	volume string
}

func (controller) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	return driver.Capable(csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME), nil
}

func (c controller) CreateVolume(context.Context, *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: c.volume}}, nil
}

func (controller) DeleteVolume(context.Context, *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	return &csi.DeleteVolumeResponse{}, nil
}
