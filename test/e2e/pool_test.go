//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestAPoolsDiskOnEachKernel(t *testing.T) {
	t.Parallel()
	for _, node := range []string{scenario.Node1, scenario.Node2} {
		t.Run(node, func(t *testing.T) {
			t.Parallel()
			s := scenario.New(t)
			tests := installOn(t, s, node, "test", "-c", "-tags=e2e", "./pkg/server/internal/pool")
			for _, name := range strings.Fields(s.Shell(node, tests+" -test.list=.")) {
				t.Run(name, func(t *testing.T) {
					output, err := s.Cluster.Shell(t.Context(), node, "TMPDIR=/var/tmp unshare --mount "+tests+" -test.run='^"+name+"$' 2>&1 | grep -v '^I[0-9]'")
					assert.NoError(t, err)
					assert.Regexp(t, `PASS\n$`, output)
				})
			}
		})
	}
}

// writer appends under one lock until the test ends, and notes when.
const writer = `(flock 3; until [[ -e stop ]]; do echo step | dd of=%[1]d/locked oflag=append conv=notrunc,fsync status=none && echo step >&3 || echo failed; echo $EPOCHREALTIME; sleep 0.1; done) 3>>%[1]d/held >steps 2>&1 </dev/null &`

// longestStep waits for two more of the writer's.
func longestStep(t *testing.T, beside func(string) string) time.Duration {
	t.Helper()
	steps := beside(`lines=$(wc -l <steps); until (($(wc -l <steps) > lines + 1)); do sleep 0.2; done; cat steps`)
	assert.Regexp(t, `^[0-9.\n]+$`, steps)
	var longest, last time.Duration
	for _, step := range strings.Fields(steps) {
		at, _ := time.ParseDuration(step + "s")
		if last != 0 {
			longest = max(longest, at-last)
		}
		last = at
	}
	return longest.Round(10 * time.Millisecond)
}

func TestAPoolsServerHoldsEachVolumeToItsSize(t *testing.T) {
	t.Parallel()
	for _, disk := range []struct {
		class, node string
		mode        corev1.PersistentVolumeMode
	}{
		{backend.Class, scenario.Node1, corev1.PersistentVolumeBlock},
		{backend.UnfencedClass, scenario.Node2, corev1.PersistentVolumeFilesystem},
		{backend.HostPathClass, scenario.Node1, corev1.PersistentVolumeFilesystem},
	} {
		t.Run(disk.class, func(t *testing.T) {
			t.Parallel()
			p := newPoolServer(t, disk.node, disk.class, disk.mode, "512Mi")
			p.order(about("create", 1, 4), about("create", 2, 1), about("create", 3, 16))
			assert.Regexp(t, `^507 `, p.send(poolIdentity, about("create", 4, 512)))
			assert.Regexp(t, `^503 .*does not serve pool`, p.send(pooledIdentity(9), about("remove", 1, 0)))
			beside := p.mount(1, 2, 3)
			beside(fmt.Sprintf(writer, 3))

			assert.Equal(t, "4096 1024\n", beside("df --output=size,itotal 1 | tail -n 1 | xargs"))
			assert.Contains(t, beside("! dd if=/dev/zero of=1/large bs=1M count=5 conv=fsync 2>&1"), "No space left")
			assert.Equal(t, "255\n", beside("for i in {1..300}; do : 2>/dev/null >2/$i || break; done; ls 2 | wc -l"))
			assert.Contains(t, beside("! ln 2/1 1/link 2>&1"), "cross-device")
			assert.Contains(t, beside(fmt.Sprintf("mkdir 0; mount.nfs '%s' 0 -o nfsvers=4.2; ! touch 0/file 2>&1", mountSource(p.address, "/pool"))), "cannot touch", "no quota holds the pool's own directory")
			p.order(about("update", 1, 8), about("remove", 2, 0), about("create", 4, 1))
			beside("dd if=/dev/zero of=1/large bs=1M count=5 conv=fsync")
			assert.Contains(t, beside("! touch 2/new 2>&1"), "Stale file handle")
			t.Logf("a neighbour's longest step was %s", longestStep(t, beside))

			p.restart()
			t.Logf("the restart stalled it for %s", longestStep(t, beside))
			assert.Equal(t, "5242880\n", beside("dd if=1/large iflag=direct bs=1M status=none | wc -c"))
			assert.Regexp(t, `0001","size":8388608.*0003".*0004"`, p.order("list {}"))
			assert.Regexp(t, `^410 `, p.send(poolIdentity, about("update", 2, 1)))
		})
	}
}

func TestAPoolsServerStaysSmallWith500Volumes(t *testing.T) {
	p := newPoolServer(t, scenario.Node1, backend.Class, corev1.PersistentVolumeBlock, "1Gi")
	t.Logf("the first volume: %s", p.order(about("create", 0, 16)))
	beside := p.mount(0)
	beside(fmt.Sprintf(writer, 0))
	var orders []string
	for number := 1; number < 499; number++ {
		orders = append(orders, about("create", number, 1))
	}
	began := time.Now()
	p.order(orders...)
	t.Logf("%d more took %s", len(orders), time.Since(began))
	t.Logf("the last: %s", p.order(about("create", 499, 1)))
	var others []int
	for number := 481; number < 500; number++ {
		others = append(others, number)
	}
	besideOthers := p.mount(others...)
	besideOthers("for volume in [0-9]*; do echo $volume >$volume/name; done")
	t.Logf("a neighbour's longest step was %s", longestStep(t, beside))
	assert.LessOrEqual(t, residentKiB(t, p.s, p.pod), 64<<10)

	p.restart()
	t.Logf("the restart stalled it for %s", longestStep(t, beside))
	assert.Equal(t, besideOthers("ls"), besideOthers("for volume in [0-9]*; do dd if=$volume/name iflag=direct status=none; done"))
}
