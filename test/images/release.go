package images

import (
	"context"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// OfCommit returns the daemon's image and the server's as an earlier commit builds them, tagged with that commit.
// Their Dir holds its files.
func OfCommit(ctx context.Context, commit string) (daemon, server Image, err error) {
	dir, err := tools.Cached(ctx, "source-"+commit, func(dir string) error {
		const script = `git -c safe.directory="$1" -C "$1" archive "$2" | tar -x -C "$3"`
		return proc.Run(ctx, "bash", "-o", "pipefail", "-c", script, "bash", tools.RepositoryRoot(), commit, dir)
	})
	daemon = Image{Name: "nfsrwx/provisioner-nfs:" + commit, Dir: dir, Target: "daemon", compiles: true}
	server = Image{Name: "nfsrwx/nfs-server:" + commit, Dir: dir, Target: serverTarget, compiles: true}
	return daemon, server, errors.Wrapf(err, "unpack commit %s, which a shallow clone lacks", commit)
}
