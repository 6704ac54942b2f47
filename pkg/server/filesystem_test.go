package server

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

func TestWhichFilesystemsAreLax(t *testing.T) {
	for filesystem, want := range map[string]string{"ext4": "", "xfs": "", "zfs": "", "btrfs": "btrfs", "overlay": "overlay", "fuse.unheard-of": "fuse.unheard-of"} {
		assert.Equal(t, want, laxFilesystem(serverapi.Config{}, filesystem))
	}
	for _, config := range []serverapi.Config{{Ganesha: true}, {Async: true}, {ExportsLine: "/nfsshare *(rw,async)"}} {
		assert.Empty(t, laxFilesystem(config, "btrfs"), "%+v", config)
	}
}
