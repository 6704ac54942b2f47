//go:build e2e

// Package interop_test runs other projects' programs against nfsrwx, on real workers. Run it with `make interop`.
package interop_test

import (
	"os"
	"testing"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestMain(m *testing.M) { os.Exit(scenario.Main(m)) }
