package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// BuildGoTools builds the programs that gotools/go.mod pins, and the registrar, into a directory that it returns.
func BuildGoTools(ctx context.Context) (string, error) {
	if _, err := BuildGo(ctx, goToolsModule(), "tool"); err != nil {
		return "", err
	}
	return BuildGo(ctx, RegistrarModule(), "tool")
}

// BuildGo builds some commands of a module into that same directory, and returns it.
func BuildGo(ctx context.Context, module string, packages ...string) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "gotools")
	// Tests that run side by side would each compile the same.
	lock, err := Lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	_, err = runGo(ctx, module, append([]string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir + string(filepath.Separator)}, packages...)...)
	return dir, errors.Wrapf(err, "build %s of %s", strings.Join(packages, " "), module)
}

// Module returns the directory of one of the modules beside this package, which pin programs.
func Module(name string) string { return filepath.Join(RepositoryRoot(), "test", "tools", name) }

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

func goToolsModule() string { return Module("gotools") }

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := proc.Command(ctx, "go", args...)
	// Static, as some run on the workers.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	return proc.Output(cmd)
}
