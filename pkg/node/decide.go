package node

import (
	"net/netip"
	"path/filepath"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/watch"
)

// step is what a call does next with the node's one mount of a volume.
type step string

const (
	keepMount     step = "keep the mount"
	locateServer  step = "ask where the server is"
	makeMount     step = "mount"
	replaceMount  step = "unmount by force, and mount"
	awaitServer   step = "wait for the server"
	unmount       step = "unmount"
	discardWrites step = "unmount by force"
	leaveToPod    step = "unmount, and by force only the twin"
)

// toStage takes nil for no mount, and the zero address until the server has been located. A mount that a pod has needs no API server.
// One that no pod has is checked, since the daemon may then give the volume another address.
func toStage(found *mounts.Staged, podHasIt bool, server netip.Addr) step {
	switch {
	case found != nil && podHasIt:
		return keepMount
	case !server.IsValid():
		return locateServer
	case found == nil:
		return makeMount
	case found.Server.Addr() == server:
		return keepMount
	}
	return replaceMount
}

// toUnstage starts no unmount that would wait for a server: that has already left the mount table, and nothing could end it.
// A pod from before a conversion may share the mount's filesystem, and force would fail its writes too.
func toUnstage(health watch.Health, podHasIt bool) step {
	if health == watch.Gone && podHasIt {
		return leaveToPod
	}
	return map[watch.Health]step{watch.Answers: unmount, watch.Silent: awaitServer, watch.Gone: discardWrites}[health]
}

// podOf reads the kubelet's layout, which alone tells a guest's PV from the volume's own. It returns the pod's directory and its PV's name,
// or "" and the volume for any other path.
func podOf(target, volume string) (directory, pv string) {
	ofPV := filepath.Dir(filepath.Clean(target))
	if ofKind := filepath.Dir(ofPV); filepath.Base(ofKind) == "kubernetes.io~csi" {
		return filepath.Dir(filepath.Dir(ofKind)), filepath.Base(ofPV)
	}
	return "", volume
}
