// Command csi-node is the node plugin of the test cluster's CSI drivers. It serves each at /run/NAME.sock.
package main

import (
	"context"
	"log"
	"net"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	mount "k8s.io/mount-utils"
	"k8s.io/utils/exec"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
)

func main() {
	mounter := mount.NewSafeFormatAndMount(mount.NewWithoutSystemd(""), exec.New())
	ended := make(chan error)
	for _, name := range driver.Names {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", "/run/"+name+".sock")
		if err != nil {
			log.Fatal(err)
		}
		server := grpc.NewServer()
		csi.RegisterIdentityServer(server, driver.Identity{Name: name})
		csi.RegisterNodeServer(server, &node{mounter: mounter, fenced: name == driver.Fenced})
		go func() { ended <- server.Serve(listener) }()
	}
	log.Fatal(<-ended)
}
