package mounts

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const label = `context="system_u:object_r:container_file_t:s0:c1,c2"`

func TestOptionsForTheKernel(t *testing.T) {
	for want, forms := range map[string][][]string{
		"vers=4.2":                {nil, {"nfsvers=4"}, {"v4"}, {"_netdev, nofail,", "x-systemd.automount", "retry=1,bg"}, {"addr=192.0.2.9", "port=2049"}, {label, "seclabel"}, strings.Split(label, ","), {"defaults,user=me,nousers,silent,noexec"}},
		"nfsvers=4.1,hard":        {{"hard", "nfsvers=4.1", "ro"}, {" hard ,nfsvers=4.1,ro"}},
		"v4.0":                    {{"v4.0"}},
		"vers=4.2,minorversion=1": {{"minorversion=1", "vers=4"}},
		"vers=4.2,nconect=4":      {{"nconect=4"}},
	} {
		for _, given := range forms {
			assert.Equal(t, want+",addr=fd00::7,port=20490", forKernel(given, netip.MustParseAddrPort("[fd00::7]:20490"), false), "%q", given)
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

func TestALabelReachesOnlyAKernelThatRunsSELinux(t *testing.T) {
	assert.Equal(t, "vers=4.2,"+label+",addr=192.0.2.1,port=20490", forKernel([]string{label}, netip.MustParseAddrPort("192.0.2.1:20490"), true))
}

func TestEachPodHasItsOwnFlags(t *testing.T) {
	for given, want := range map[string]Flags{
		"hard": 0, "ro": unix.MS_RDONLY, "ro,rw": 0, "users,exec": unix.MS_NOSUID | unix.MS_NODEV, "nosymfollow, noexec": unix.MS_NOSYMFOLLOW | unix.MS_NOEXEC,
	} {
		assert.Equal(t, want, FlagsOf([]string{given}, false), given)
	}
	assert.True(t, FlagsOf([]string{"rw"}, true).ReadOnly())
}

func TestTheKernelsClients(t *testing.T) {
	assert.Equal(t, Clients{netip.MustParseAddr("10.96.0.7"): {2049, 20490}, netip.MustParseAddr("fd00::7"): {20490}}, parseClients(`NV SERVER   PORT USE HOSTNAME
v4 0a600007  801   1 10.96.0.7
v4 0a600007 500a   2 10.96.0.7
v4 0a600007  801   1 10.96.0.7
v3 0a600008  801   1 filer
v4 fd000000000000000000000000000007 500a   1 fd00::7
`))
}

func TestFilesThatAGroupCannotWriteAreFoundAtTheTop(t *testing.T) {
	root, own := t.TempDir(), uint32(os.Getegid())
	require.NoError(t, os.Mkdir(root+"/lost+found", 0o700))
	name, _ := ClosedTo(root, own+1)
	assert.Empty(t, name)

	require.NoError(t, os.Mkdir(root+"/restored", 0o750))
	name, owner := ClosedTo(root, own+1)
	assert.Equal(t, "restored", name)
	assert.EqualValues(t, os.Geteuid(), owner)
	name, _ = ClosedTo(root, own)
	assert.Empty(t, name)
}
