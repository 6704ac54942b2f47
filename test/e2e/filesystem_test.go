//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// onNode runs a script on a client's node, in its mount of the volume.
func onNode(s *scenario.Scenario, client *scenario.Client, volume *harness.Volume, script string) (string, error) {
	mount := "kubernetes.io~csi/" + volume.PV.Name + "/mount"
	if volume.PV.Spec.NFS != nil {
		mount = "kubernetes.io~nfs/" + volume.PV.Name
	}
	return s.Cluster.Shell(context.Background(), client.Node, "cd /var/lib/kubelet/pods/*/volumes/"+mount+"; "+script)
}

// Both nodes write at once, and then each verifies what the other wrote.
func TestFioVerifiesFromTwoNodes(t *testing.T) {
	t.Parallel()
	const fio = `fio --output=/dev/null --verify=crc32c --verify_fatal=1 --verify_state_save=0 --randseed=1 --fallocate=none --end_fsync=1 --filename_format='%[1]s.$jobname.$filenum' %[2]s \
		--name=sequential --rw=write --bs=1m --size=32m \
		--name=random --rw=randwrite --bs=4k --size=2m --fsync=8 \
		--name=direct --rw=randwrite --bs=16k --size=2m --direct=1 --ioengine=libaio --iodepth=8 \
		--name=mapped --rw=randwrite --bs=8k --size=2m --ioengine=mmap \
		--name=small --rw=write --bs=4k --filesize=8k --nrfiles=50 \
		--name=shared --rw=randwrite --bs=4k --filename=shared --offset=%[3]dm --size=1m --direct=1`
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		clients := []*scenario.Client{s.Client("first", scenario.Node1, "data"), s.Client("second", scenario.Node2, "data")}
		clients[0].Run("truncate -s 2M /data/shared")
		pass := func(flags string, shift int) error {
			var group errgroup.Group
			for i, client := range clients {
				writer := (i + shift) % len(clients)
				group.Go(func() error {
					_, err := onNode(s, client, volume, fmt.Sprintf(fio, clients[writer].Name, flags, writer))
					return err
				})
			}
			return group.Wait()
		}
		require.NoError(t, pass("--do_verify=1", 0))
		require.NoError(t, pass("--verify_only", 1))

		_, err := onNode(s, clients[0], volume, "printf damage | dd of=first.sequential.0 bs=1 seek=5000 conv=notrunc")
		require.NoError(t, err)
		require.ErrorContains(t, pass("--verify_only", 1), "verify failed", "fio must be able to fail")
	})
}

func TestFilesBehaveAsOnADisk(t *testing.T) {
	t.Parallel()
	scenario.WithEachServer(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data")
		first, second := s.Client("first", scenario.Node1, "data"), s.Client("second", scenario.Node2, "data")
		assertColdReads(t, s, volume, first, second)
		assertSemantics(t, s, volume, first, second)
		owners, err := onNode(s, first, volume, "touch owned; ../../../kubernetes.io~empty-dir"+first.Install("./test/e2e/chowner")+" owned")
		require.NoError(t, err)
		assert.Equal(t, "1000 exact\n", owners)
	})
}

// assertColdReads has each node read what its cache lacks. cp asks the server where the holes are.
func assertColdReads(t *testing.T, s *scenario.Scenario, volume *harness.Volume, clients ...*scenario.Client) {
	t.Helper()
	_, err := onNode(s, clients[0], volume, `mkdir sizes; cd sizes; for size in 5 4096 70000 300000 1048577 3000000; do head -c $size /dev/urandom >$size; done
		for place in 1 9; do dd if=70000 of=holes bs=300000 seek=$place conv=notrunc status=none; done; truncate -s 4000000 holes; sync -- *`)
	require.NoError(t, err)
	want := inServer(s, s.Server(volume), "cd "+volume.Directory+"/sizes; cksum -- *")
	require.Contains(t, want, " 4000000 holes")
	for _, client := range clients {
		for _, read := range []string{"true", `copy=$(mktemp -d); timeout -s KILL 60 cp --sparse=always -- * $copy; cd $copy`} {
			got, err := onNode(s, client, volume, `cd sizes; for file in *; do dd if=$file iflag=nocache count=0 status=none; done; `+read+`; timeout -s KILL 60 cksum -- *`)
			require.NoError(t, err)
			assert.Equal(t, want, got, "on %s, after: %s", client.Node, read)
		}
	}
}

func assertSemantics(t *testing.T, s *scenario.Scenario, volume *harness.Volume, first, second *scenario.Client) {
	t.Helper()
	first.Run(`cd /data; echo text >file; ln file hard; ln -s file soft; mkfifo fifo; mkdir -m 1770 tree; touch -d '2001-02-03 04:05:06' file; echo kept >'name with é'`)
	assert.Equal(t, "text\nkept\n2 2001-02-03\nfifo\n1770\n",
		second.Run(`cd /data; cat soft 'name with é'; stat -c '%h %y' hard | cut -c -12; stat -c %F fifo; stat -c %a tree`))
	// A date must also hold for a file that another node looked at while it was open.
	first.Run(`cd /data; exec 3<>both; echo text >&3; sleep 600 >/dev/null 2>&1 & echo $! >holder`)
	second.Run("stat /data/both")
	first.Run("cd /data; kill $(cat holder); touch -d '2001-02-03 04:05:06' both")
	dated, err := onNode(s, second, volume, "stat --cached=never -c %.10y both")
	require.NoError(t, err)
	assert.Equal(t, "2001-02-03\n", dated)
	if s.Engine == scenario.Kernel {
		// Linux 6.12 would delegate a file that is opened for both reading and writing.
		first.Run("echo text 1<>/data/undelegated")
		assert.NotRegexp(t, `type: deleg,[^}]*access: r?w`, inServer(s, s.Server(volume), "cat /proc/fs/nfsd/clients/*/states"))
	}
	assert.Equal(t, "open\n", first.Run("cd /data; echo open >removed; exec 3<removed; rm removed; cat <&3"))

	// These need each of Ganesha's capabilities.
	asRoot, err := onNode(s, first, volume, `echo more >>file; touch tree/root; chown 5:6 tree/root; chmod 2750 tree/root; stat -c '%u %g %a' tree/root`)
	require.NoError(t, err)
	assert.Equal(t, "5 6 2750\n", asRoot)
	assert.Contains(t, second.Run("cat /data/tree/root 2>&1 || true"), "Permission denied")

	extras, err := onNode(s, first, volume, `setfattr -n user.colour -v blue file; getfattr --only-values -n user.colour file; echo
			fallocate -l 1m reserved; du -k reserved; fallocate --punch-hole -l 1m reserved; sync reserved; stat --cached=never -c %b reserved
			touch -h -d 2001-01-01 soft; stat --cached=never -c %.10y soft; mknod null c 1 3 2>&1 && stat -c %F null || true`)
	require.NoError(t, err)
	device := map[scenario.Engine]string{scenario.Kernel: "character special file", scenario.Ganesha: "mknod: null: Operation not permitted"}
	assert.Equal(t, "blue\n1024\treserved\n0\n2001-01-01\n"+device[s.Engine]+"\n", extras)

	differences, err := onNode(s, first, volume, "../../../kubernetes.io~empty-dir"+first.Install("./test/e2e/differences"))
	require.NoError(t, err)
	assert.Equal(t, "O_TMPFILE: operation not supported\nRENAME_NOREPLACE: invalid argument\nPOSIX ACL: operation not supported\ngroup 16: <nil>\ngroup 17: permission denied\n",
		differences, "docs/reference/limits.md lists these")

	const appendLines = `for n in $(seq 40); do flock lock sh -c 'echo line >>appended'; done`
	var group errgroup.Group
	for _, client := range []*scenario.Client{first, second} {
		group.Go(func() error {
			_, err := onNode(s, client, volume, appendLines)
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.Equal(t, strings.Repeat("line\n", 80), first.Run("cat /data/appended"))
}

func TestAGroupCanWriteToASubPath(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		s.Volume("data", s.OfClass(map[string]string{"gid": "2000", "mode": "0770"}))
		client := s.Client("client", scenario.Node1, "data", func(pod *corev1.Pod) {
			pod.Spec.SecurityContext.SupplementalGroups, pod.Spec.Containers[0].VolumeMounts[0].SubPath = []int64{2000}, "team/uploads"
		})
		assert.Equal(t, "2000\n", client.Run("touch /data/file; stat -c %g /data/file"))
	})
}

// Newer kernels would delegate a new file, and even its directory, to the writer, and hold everyone else up until its lease ran out.
func TestADeadClientsFilesAndDirectoriesStayInReach(t *testing.T) {
	t.Parallel()
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data", s.OfClass(map[string]string{"leaseTime": "180", "graceTime": "180"}))
		doomed, survivor := s.Client("doomed", scenario.Node1, "data"), s.Client("survivor", scenario.Node2, "data")
		doomed.Run("cd /data; mkdir tree; for name in a b; do echo $name >tree/$name; ls -l . tree; done; echo c 1<>tree/c; touch -d '2001-02-03 04:05:06' tree/a")

		rule := whileSendingTo(s, volume) + " -j DROP"
		undoLater(t, s, doomed.Node, fmt.Sprintf(rule, "-D"))
		s.Shell(doomed.Node, fmt.Sprintf(rule, "-I"))
		start := time.Now()
		assert.Equal(t, "a\nb\nc\n2001-02-03\n", survivor.Run("cd /data/tree; cat a b c; stat -c %y a | cut -c -10; touch new ../new; rm b"))
		assertStall(t, "the other's death", time.Since(start).Round(time.Second), busyStall)
	})
}

func TestHandlesSurviveAChangeOfDevice(t *testing.T) {
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := volumeOnNode1(t, s, "data", "auto")
		work := startWorkload(t, s.Client("client", scenario.Node2, "data"))
		number := func() string { return inServer(s, s.Server(volume), "stat -c %d /nfsshare") }
		before := number()
		// These take every name that the disk can have had, as each node names disks in the order of their arrival.
		undoLater(t, s, scenario.Node2, "modprobe --remove scsi_debug")
		s.Shell(scenario.Node2, fmt.Sprintf("modprobe scsi_debug max_luns=%d dev_size_mb=1 delay=0", 2*driver.MaxAttachments))
		keepServersOff(t, s, scenario.Node1)
		s.DeleteServer(volume)
		require.NotEqual(t, before, number())
		work.longestStep()
		work.verify(s, volume)
	})
}
