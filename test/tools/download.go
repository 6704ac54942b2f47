package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/pkg/errors"
)

// download fetches the tool's release and checks it against the checksum published beside it.
func (t tool) download(ctx context.Context, destination string) error {
	checksums, err := get(ctx, t.checksumURL)
	if err != nil {
		return err
	}
	want, found := checksumOf(path.Base(t.url), string(checksums))
	if !found {
		return errors.Errorf("%s has no checksum for %s", t.checksumURL, path.Base(t.url))
	}
	content, err := get(ctx, t.url)
	if err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != want {
		return errors.Errorf("%s has the checksum %s, not the published %s", t.url, got, want)
	}
	if strings.HasSuffix(t.url, ".tar.gz") {
		if content, err = extract(content, t.name); err != nil {
			return errors.Wrapf(err, "extract %s from %s", t.name, t.url)
		}
	}
	return errors.WithStack(os.WriteFile(destination, content, 0o755))
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.Errorf("get %s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return body, errors.Wrapf(err, "read %s", url)
}

// checksumOf reads either sha256sum's format or, as Kubernetes publishes it, a lone checksum.
func checksumOf(file, checksums string) (string, bool) {
	if fields := strings.Fields(checksums); len(fields) == 1 {
		return fields[0], true
	}
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == file {
			return fields[0], true
		}
	}
	return "", false
}

func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the archive has no such file")
		} else if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}
