package images

import (
	"context"
	"strings"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

type docker struct{}

func (docker) String() string { return "Docker" }

func (docker) Build(ctx context.Context, image Image, arch string) (string, error) {
	// Provenance holds a timestamp, which would give an unchanged image a new ID.
	err := proc.Run(ctx, "docker", "buildx", "build", "--load", "--provenance=false",
		"--platform=linux/"+arch, "--target="+image.Target, "--tag="+image.Name, image.Dir)
	if err != nil {
		return "", err
	}
	id, err := proc.Output(proc.Command(ctx, "docker", "image", "inspect", "--format={{.Id}}", image.Name))
	return strings.TrimPrefix(strings.TrimSpace(id), "sha256:"), err
}

func (docker) Save(ctx context.Context, image Image, archive string) error {
	return proc.Run(ctx, "docker", "save", "--output="+archive, image.Name)
}

func (docker) Push(ctx context.Context, image Image, archs []string, destination string) error {
	return proc.Run(ctx, "docker", "buildx", "build", "--push",
		"--platform=linux/"+strings.Join(archs, ",linux/"), "--target="+image.Target, "--tag="+destination, image.Dir)
}
