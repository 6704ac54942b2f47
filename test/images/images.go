// Package images builds the project's container images, with Docker or, without its engine, with buildah.
package images

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
	"sigs.k8s.io/yaml"

	"github.com/nfsrwx/nfsrwx/test/debian"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// Image is one target of a Dockerfile.
type Image struct {
	// Name is as a pod's spec gives it, without a registry.
	Name string
	// Dir holds the Dockerfile and is the build's context.
	Dir    string
	Target string
	// compiles says that the Dockerfile is the project's own, which needs Go and Debian.
	compiles bool
}

// QualifiedName is what a container runtime takes Name to mean.
func (i Image) QualifiedName() string { return "docker.io/" + i.Name }

// Product returns the daemon's image and the server's, tagged with the chart's appVersion.
func Product() ([]Image, error) {
	root := tools.RepositoryRoot()
	path := filepath.Join(root, "deploy", "helm", "nfs-provisioner", "Chart.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	var chart struct {
		AppVersion string `json:"appVersion"`
	}
	if err := yaml.Unmarshal(text, &chart); err != nil {
		return nil, errors.Wrapf(err, "parse %s", path)
	}
	return []Image{
		{Name: "nfsrwx/provisioner-nfs:" + chart.AppVersion, Dir: root, Target: "daemon", compiles: true},
		{Name: "nfsrwx/nfs-server:" + chart.AppVersion, Dir: root, Target: serverTarget, compiles: true},
	}, nil
}

// Server returns the server's image alone.
func Server() (Image, error) {
	product, err := Product()
	if err != nil {
		return Image{}, err
	}
	return product[len(product)-1], nil
}

const serverTarget = "server"

// A Builder is a program that builds images.
type Builder interface {
	// Build makes the image for one architecture, in the builder's store, and returns its ID.
	Build(ctx context.Context, image Image, arch string) (id string, err error)
	// Save writes the image last built to an archive that containerd can import.
	Save(ctx context.Context, image Image, archive string) error
	// Push builds the image for each architecture and pushes them under one name.
	Push(ctx context.Context, image Image, archs []string, destination string) error
	String() string
}

// NewBuilder returns Docker if its engine answers, else buildah, which it installs if need be.
func NewBuilder(ctx context.Context) (Builder, error) {
	probe, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if proc.Run(probe, "docker", "version") == nil {
		return docker{}, nil
	}
	return buildah{}, debian.Require(ctx, map[string]string{"buildah": "buildah"})
}
