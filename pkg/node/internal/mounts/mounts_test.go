package mounts

import (
	"net/netip"
	"testing"

	"github.com/moby/sys/mountinfo"
	"github.com/stretchr/testify/assert"
)

func TestOptionsForTheKernel(t *testing.T) {
	for want, forms := range map[string][][]string{
		"vers=4.2":                {nil, {"nfsvers=4"}, {"v4"}, {"_netdev, nofail,", "x-systemd.automount", "retry=1,bg"}, {"addr=192.0.2.9", "port=2049"}},
		"nfsvers=4.1,hard,ro":     {{"hard", "nfsvers=4.1", "ro"}, {" hard ,nfsvers=4.1,ro"}},
		"v4.0":                    {{"v4.0"}},
		"vers=4.2,minorversion=1": {{"minorversion=1", "vers=4"}},
		"vers=4.2,nconect=4":      {{"nconect=4"}},
	} {
		for _, given := range forms {
			assert.Equal(t, want+",addr=fd00::7,port=20490", forKernel(given, netip.MustParseAddrPort("[fd00::7]:20490")), "%q", given)
		}
	}
}

func TestAMountSaysWhereItsServerIs(t *testing.T) {
	for options, want := range map[string]string{
		"rw,vers=4.2,clientaddr=10.0.0.1,addr=10.96.0.7": "10.96.0.7:2049",
		"rw,port=32049,addr=fd00:0000:0:0:0:0:0:0007":    "[fd00::7]:32049",
	} {
		staged := stagedOf(&mountinfo.Info{Mountpoint: stagedPath("/staging", "pvc-1"), VFSOptions: options})
		assert.Equal(t, want, staged.Server.String())
		assert.Equal(t, "pvc-1", staged.Volume)
	}
}
