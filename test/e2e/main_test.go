//go:build e2e

// Package e2e_test holds the tests that need real workers. Run them with `make e2e`.
package e2e_test

import (
	"os"
	"testing"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func TestMain(m *testing.M) { os.Exit(scenario.Main(m)) }
