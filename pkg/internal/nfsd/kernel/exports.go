package kernel

import (
	"os"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/export"
	"github.com/nfsrwx/nfsrwx/pkg/internal/nfsd/probe"
)

// lookOnly lets a client find its way and read attributes, as nobody.
var lookOnly = []string{"ro", "insecure", "all_squash"}

func writeConfiguration(config export.Config) error {
	clients, err := config.Clients()
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		// Debian's turns manage-gids on, which would replace a client's groups,
		// its pod's fsGroup among them, with those known in this container.
		"/etc/nfs.conf":            "",
		"/etc/exports":             exportsFile(config, clients),
		runtimeDirectory + "/etab": "",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return errors.Wrap(err, "configure nfs-utils, which needs a writable root filesystem")
		}
	}
	return nil
}

// exportsFile returns the text of exports(5) for the volume.
func exportsFile(config export.Config, clients []export.Client) string {
	// First, because of two entries for one host the first counts.
	clients = slices.Insert(slices.Clone(clients), 0, export.Client{Hosts: probe.Address.String(), Options: lookOnly})
	if config.Layout == export.LayoutRoot {
		return exportsLine(exportedDirectory(config), "0", config.Async, clients)
	}
	passers := make([]export.Client, len(clients))
	for i, client := range clients {
		passers[i] = export.Client{Hosts: client.Hosts, Options: lookOnly}
	}
	// The identity goes into every file handle, so none is valid on another volume's server.
	return exportsLine(rootDirectory, "0", false, passers) + exportsLine(exportedDirectory(config), config.Identity, config.Async, clients)
}

func exportsLine(directory, fsid string, async bool, clients []export.Client) string {
	durability := "sync"
	if async {
		durability = "async"
	}
	fields := []string{directory}
	for _, client := range clients {
		fields = append(fields, client.WithDefaults(durability, "no_subtree_check", "fsid="+fsid).String())
	}
	return strings.Join(fields, " ") + "\n"
}
