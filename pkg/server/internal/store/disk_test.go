package store

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const (
	identity      = "9e46b68d-be19-4752-935b-4daf57c0b28e"
	otherIdentity = "973e213b-e828-455f-a142-7e98b6286866"
	statePath     = ".nfsrwx/volume.json"
)

var (
	dataConfig = serverapi.Config{Layout: serverapi.LayoutData, Identity: identity}
	rootConfig = serverapi.Config{Layout: serverapi.LayoutRoot, Identity: identity}
)

// directory is a disk, or any other place for a test's files.
type directory struct {
	t    *testing.T
	root string
}

func newDirectory(t *testing.T) directory {
	t.Helper()
	return directory{t, t.TempDir()}
}

func (d directory) path(name string) string { return filepath.Join(d.root, name) }

func (d directory) write(name, content string) {
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	require.NoError(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d directory) link(name, target string) {
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	require.NoError(d.t, os.Symlink(target, d.path(name)))
}

func (d directory) mode(name string) fs.FileMode {
	info, err := os.Lstat(d.path(name))
	require.NoError(d.t, err)
	return info.Mode() &^ fs.ModeDir
}

// snapshot maps each name below the given one to its mode and content.
func (d directory) snapshot(below string) map[string]string {
	files := map[string]string{}
	require.NoError(d.t, filepath.Walk(d.path(below), func(name string, info fs.FileInfo, err error) error {
		if err == nil && name != d.path(below) {
			content, _ := os.ReadFile(name)
			files[name] = info.Mode().String() + string(content)
		}
		return err
	}))
	return files
}

func (d directory) lock() *Disk {
	disk, err := Lock(d.t.Context(), d.root, 0)
	require.NoError(d.t, err)
	return disk
}

// start is one start of a server, whose grant file holds the given text or else a denial.
func (d directory) start(config serverapi.Config, granted string) error {
	disk := d.lock()
	defer disk.release()
	grant := newDirectory(d.t)
	grant.write("grant", cmp.Or(granted, serverapi.GrantDenied))
	return disk.Prepare(d.t.Context(), config, Grant(grant.path("grant")))
}

func initialised(t *testing.T) directory {
	t.Helper()
	d := newDirectory(t)
	require.NoError(t, d.start(dataConfig, identity+"\n"))
	return d
}

func TestASecondServerIsRefusedUntilTheFirstCloses(t *testing.T) {
	d := newDirectory(t)
	first := d.lock()
	_, err := Lock(t.Context(), d.root, 0)
	require.ErrorContains(t, err, "another server holds this disk")

	closed := make(chan error, 1)
	time.AfterFunc(50*time.Millisecond, func() { closed <- first.Close() })
	second, err := Lock(t.Context(), d.root, time.Minute)
	require.NoError(t, err)
	second.release()
	require.NoError(t, <-closed)
}

func TestRequireMountRefusesAPlainDirectory(t *testing.T) {
	require.NoError(t, RequireMount("/proc"))
	require.ErrorContains(t, RequireMount(t.TempDir()), "no disk is mounted")
	require.ErrorContains(t, RequireMount(filepath.Join(t.TempDir(), "absent")), "no disk is mounted")
}

func TestInitialisingMakesAnEmptyDirectoryForAllAndKeepsWhatIsThere(t *testing.T) {
	d := newDirectory(t)
	d.write("lost+found/12", "kept")
	before := d.snapshot("lost+found")
	require.NoError(t, d.start(dataConfig, identity))
	assert.Equal(t, fs.ModePerm, d.mode("data"))
	assert.Empty(t, d.snapshot("data"))
	assert.Equal(t, before, d.snapshot("lost+found"))

	require.NoError(t, os.Chmod(d.path("data"), 0o700))
	require.NoError(t, d.start(dataConfig, ""), "a restart needs no grant")
	assert.Equal(t, fs.FileMode(0o700), d.mode("data"), "the default is for a new directory only")
}

func TestALateGrantIsAwaited(t *testing.T) {
	disk, grant := newDirectory(t).lock(), newDirectory(t)
	defer disk.release()
	grant.write("next", identity)
	time.AfterFunc(50*time.Millisecond, func() { assert.NoError(t, os.Rename(grant.path("next"), grant.path("grant"))) })
	require.NoError(t, disk.Prepare(t.Context(), dataConfig, Grant(grant.path("grant"))))
}

func TestInitialisingResumesAfterACrash(t *testing.T) {
	t.Run("before the state file", func(t *testing.T) {
		d := newDirectory(t)
		d.write(statePath+".new", `{"vers`)
		require.NoError(t, os.Mkdir(d.path(stagedData), 0o700))
		require.ErrorContains(t, d.start(dataConfig, ""), "the disk was replaced")
		require.NoError(t, d.start(dataConfig, identity))
		assert.Equal(t, fs.ModePerm, d.mode("data"))
	})
	t.Run("after it", func(t *testing.T) {
		d := initialised(t)
		require.NoError(t, os.Rename(d.path("data"), d.path(stagedData)))
		require.NoError(t, d.start(dataConfig, ""))
		assert.Equal(t, fs.ModePerm, d.mode("data"))
	})
}

func TestARefusedDiskIsLeftUntouched(t *testing.T) {
	ours := `{"version":1,"layout":"data","identity":"` + identity + `"}`
	for name, test := range map[string]struct {
		config        serverapi.Config
		files         map[string]string
		granted, want string
	}{
		"blank":                    {dataConfig, nil, "", "does not carry the identity"},
		"another volume's grant":   {dataConfig, nil, otherIdentity, "does not carry the identity"},
		"someone's data directory": {dataConfig, map[string]string{"data/secret": "x"}, identity, "may be someone else's"},
		"foreign":                  {dataConfig, map[string]string{statePath: `{"version":1,"layout":"data","identity":"` + otherIdentity + `"}`, "data/a": ""}, identity, "belongs to volume \"" + otherIdentity},
		"foreign root":             {rootConfig, map[string]string{statePath: `{"version":1,"layout":"root","identity":"` + otherIdentity + `"}`}, "", "it is another volume's"},
		"blank root":               {rootConfig, map[string]string{"lost+found/1": ""}, "", "it is blank"},
		"newer":                    {dataConfig, map[string]string{statePath: `{"version":2,"identity":{}}`}, identity, "newer than this server"},
		"damaged":                  {dataConfig, map[string]string{statePath: ""}, identity, "not a state file"},
		"identity erased":          {dataConfig, map[string]string{statePath: `{"version":1,"layout":"data"}`, "data/a": ""}, identity, "not a state file"},
		"data directory lost":      {dataConfig, map[string]string{statePath: ours}, identity, "has lost its directory"},
		"root disk, data spec":     {dataConfig, map[string]string{statePath: `{"version":1,"layout":"root"}`}, identity, `has layout "root"`},
		"data disk, root spec":     {rootConfig, map[string]string{statePath: ours, "data/a": ""}, identity, `has layout "data"`},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDirectory(t)
			for file, content := range test.files {
				d.write(file, content)
			}
			before := d.snapshot(".")
			require.ErrorContains(t, d.start(test.config, test.granted), test.want)
			assert.Equal(t, before, d.snapshot("."))
		})
	}
}

func TestARootDiskKeepsItsFilesAndLearnsItsIdentity(t *testing.T) {
	d := newDirectory(t)
	d.write("data/file", "x")
	d.write(statePath, "a tenant's scribble")
	before, mode := d.snapshot("data"), d.mode(".")
	require.NoError(t, d.start(rootConfig, ""))
	require.ErrorContains(t, d.start(serverapi.Config{Layout: serverapi.LayoutRoot, Identity: otherIdentity}, ""), "the disk was replaced")
	assert.Equal(t, before, d.snapshot("data"))
	assert.Equal(t, mode, d.mode("."))
}

func TestNothingThatAClientDoesToARootDiskStopsTheServerOrChangesPermissions(t *testing.T) {
	config := withMode(rootConfig, "0777")
	for name, act := range map[string]func(directory){
		"removing the state":   func(d directory) { require.NoError(t, os.RemoveAll(d.path(".nfsrwx"))) },
		"copying a volume in":  func(d directory) { d.write(statePath, `{"version":1,"layout":"root","identity":"`+otherIdentity+`"}`) },
		"copying a whole disk": func(d directory) { d.write(statePath, `{"version":7,"layout":"data"}`) },
		"editing the state": func(d directory) {
			d.write(statePath, `{"version":1,"layout":"root","identity":"`+identity+`","mode":"0700"}`)
		},
		"putting a tree there": func(d directory) {
			require.NoError(t, os.Remove(d.path(statePath)))
			d.write(statePath+"/file", "")
		},
	} {
		d := newDirectory(t)
		d.write("file", "")
		require.NoError(t, d.start(config, ""))
		require.NoError(t, os.Chmod(d.root, 0o750))
		act(d)
		require.NoError(t, d.start(config, ""), name)
		assert.Equal(t, []fs.FileMode{0o750, 0o600}, []fs.FileMode{d.mode("."), d.mode("file")}, name)
	}
}

func TestAnEmptiedRootDiskIsToldFromABlankOne(t *testing.T) {
	d := newDirectory(t)
	require.ErrorContains(t, d.start(rootConfig, ""), "it is blank")
	require.NoError(t, d.start(rootConfig, identity))
	require.NoError(t, os.RemoveAll(d.path(".nfsrwx")))
	require.NoError(t, d.start(rootConfig, ""))
}

func TestAVouchedRootDiskChangesItsOwner(t *testing.T) {
	d, other := newDirectory(t), serverapi.Config{Layout: serverapi.LayoutRoot, Identity: otherIdentity}
	require.NoError(t, d.start(other, otherIdentity))
	require.NoError(t, d.start(rootConfig, identity))
	require.NoError(t, d.start(rootConfig, ""))
	require.ErrorContains(t, d.start(other, ""), "it is another volume's")
}

func TestNoLinkInTheStateIsFollowed(t *testing.T) {
	for link, target := range map[string]string{
		".nfsrwx": "victim", statePath: "victim/file", statePath + ".new": "victim/file", ".nfsrwx/clients-1": "victim/file",
		".nfsrwx/reserve": "victim", ".nfsrwx/nfsdcld": "victim", ".nfsrwx/nfsdcld/main.sqlite": "victim/file",
	} {
		t.Run(link, func(t *testing.T) {
			d := newDirectory(t)
			d.write("victim/file", `{"version":2}`)
			relative, err := filepath.Rel(filepath.Dir(link), target)
			require.NoError(t, err)
			d.link(link, relative)
			before := d.snapshot("victim")

			require.NoError(t, d.start(rootConfig, ""))
			d.serve(rootConfig, func(records directory) { records.write("main.sqlite", "clients") })
			assert.Equal(t, before, d.snapshot("victim"))
			d.serve(rootConfig, func(records directory) { assert.Equal(t, "clients", records.read("main.sqlite")) })
		})
	}
}
