package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// BuildGoTools builds the programs that gotools/go.mod pins, the registrar, and some commands of the project's own, into a directory that it returns.
func BuildGoTools(ctx context.Context, own ...string) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "gotools") + string(filepath.Separator)
	build := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir}
	for _, module := range []string{goToolsModule(), RegistrarModule()} {
		if _, err := runGo(ctx, module, append(build, "tool")...); err != nil {
			return "", errors.Wrap(err, "build the pinned Go tools")
		}
	}
	_, err = runGo(ctx, RepositoryRoot(), append(build, own...)...)
	return dir, err
}

// GoToolDependency returns the directory of a module that the pinned Go tools use.
func GoToolDependency(ctx context.Context, module string) (string, error) {
	if _, err := runGo(ctx, goToolsModule(), "mod", "download", module); err != nil {
		return "", err
	}
	dir, err := runGo(ctx, goToolsModule(), "list", "-m", "-f={{.Dir}}", module)
	return strings.TrimSpace(dir), err
}

// RegistrarModule returns the directory of the module that pins the CSI registrar.
func RegistrarModule() string { return filepath.Join(RepositoryRoot(), "deploy", "registrar") }

func goToolsModule() string { return filepath.Join(RepositoryRoot(), "test", "tools", "gotools") }

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := proc.Command(ctx, "go", args...)
	// Static, as some run on the workers.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	return proc.Output(cmd)
}
