package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const program = "#!/bin/sh\necho widget v1.2.3\n"

// release is a local stand-in for a project's downloads, on a machine with an empty PATH and cache.
type release struct {
	tool
	files    fstest.MapFS
	requests atomic.Int32
	pathDir  string
}

func newRelease(t *testing.T, file string, content []byte, checksums string) *release {
	t.Helper()
	r := &release{pathDir: t.TempDir(), files: fstest.MapFS{file: {Data: content}, "sums": {Data: []byte(checksums)}}}
	t.Setenv("PATH", r.pathDir)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		http.FileServerFS(r.files).ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.tool = tool{
		name: "widget", version: "1.2.3", compatible: "v1.2.", condaPackage: "widgets",
		url: server.URL + "/" + file, checksumURL: server.URL + "/sums",
	}
	return r
}

func newPlainRelease(t *testing.T) *release {
	t.Helper()
	return newRelease(t, "widget", []byte(program), sum([]byte(program)))
}

func (r *release) putOnPath(t *testing.T, name, script string) string {
	t.Helper()
	path := filepath.Join(r.pathDir, name)
	require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
	return path
}

func (r *release) requireInstalls(t *testing.T) {
	t.Helper()
	path, err := r.locate(t.Context())
	require.NoError(t, err)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, program, string(content))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.NotZero(t, info.Mode()&0o100, "it must be executable")
}

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func archiveOf(t *testing.T, files fstest.MapFS) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	require.NoError(t, writer.AddFS(files))
	require.NoError(t, writer.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

func TestAProgramIsDownloadedOnceHoweverManyAsk(t *testing.T) {
	r := newPlainRelease(t)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			path, err := r.locate(t.Context())
			assert.NoError(t, err)
			assert.FileExists(t, path)
		})
	}
	callers.Wait()
	r.requireInstalls(t)
	assert.EqualValues(t, 2, r.requests.Load(), "one for the checksum and one for the program")
}

func TestAProgramIsTakenFromItsArchive(t *testing.T) {
	archive := archiveOf(t, fstest.MapFS{"widget/README": {Data: []byte("words")}, "widget/widget": {Data: []byte(program)}})
	checksums := sum(nil) + "  other.tar.gz\n" + sum(archive) + "  widget.tar.gz\n"
	newRelease(t, "widget.tar.gz", archive, checksums).requireInstalls(t)
}

func TestABadDownloadIsRefused(t *testing.T) {
	empty := archiveOf(t, fstest.MapFS{})
	for reason, c := range map[string]struct {
		file      string
		content   []byte
		checksums string
	}{
		"not the published":      {"widget", []byte("damaged"), sum([]byte(program))},
		"no checksum for widget": {"widget", []byte(program), sum([]byte(program)) + "  other\n"},
		"has no such file":       {"widget.tar.gz", empty, sum(empty)},
	} {
		t.Run(reason, func(t *testing.T) {
			_, err := newRelease(t, c.file, c.content, c.checksums).locate(t.Context())
			require.ErrorContains(t, err, reason)
		})
	}
}

func TestAFailedDownloadIsTriedAgain(t *testing.T) {
	r := newPlainRelease(t)
	url := r.url
	r.url += "-missing"
	_, err := r.locate(t.Context())
	require.ErrorContains(t, err, "404")
	r.url = url
	r.requireInstalls(t)
}

func TestPathIsUsedOnlyForACompatibleVersion(t *testing.T) {
	r := newPlainRelease(t)
	onPath := r.putOnPath(t, "widget", "#!/bin/sh\necho widget v1.2.9\n")
	path, err := r.locate(t.Context())
	require.NoError(t, err)
	require.Equal(t, onPath, path)

	r.putOnPath(t, "widget", "#!/bin/sh\necho widget v1.1.0\n")
	r.requireInstalls(t)
}

func TestCondaComesBeforeADownload(t *testing.T) {
	r := newPlainRelease(t)
	r.putOnPath(t, "conda", "#!/bin/sh\necho no such package >&2; exit 1\n")
	_, err := r.locate(t.Context())
	require.ErrorContains(t, err, "--override-channels --channel conda-forge widgets=1.2.3")
	require.ErrorContains(t, err, "no such package")
	assert.Zero(t, r.requests.Load())
}

func TestAnUnknownToolIsAnError(t *testing.T) {
	_, err := Path(t.Context(), "widget")
	require.ErrorContains(t, err, `"widget"`)
}
