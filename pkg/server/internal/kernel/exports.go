package kernel

import (
	"context"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/probe"
)

const tablePath = runtimeDirectory + "/etab"

// lookOnly lets a client find its way and read attributes, as nobody.
var lookOnly = []string{"ro", "insecure", "all_squash"}

// checkedAddress matches mountd's note that nfsd has asked about an address.
var checkedAddress = regexp.MustCompile(`authentication for IP (\S+)`)

// writeExports exports the volume, or a pool's, to whoever may mount it now.
func (e *Engine) writeExports(ctx context.Context, pooled []string) error {
	clients, err := e.config.Clients()
	if err != nil {
		return err
	}
	if networks, restricted := e.gate.Networks(); restricted && !e.config.Proofs {
		// To go on without a name would turn a mounted client away.
		if clients, err = narrow(ctx, clients, networks, net.DefaultResolver); err != nil {
			return errors.Wrap(err, "find the clients that the exports line names")
		}
	}
	path := "/etc/exports"
	if e.config.Layout == serverapi.LayoutPool {
		path = tablePath + ".new"
	}
	if err := os.WriteFile(path, []byte(exportsFile(e.config, clients, pooled...)), 0o600); err != nil {
		return errors.Wrap(err, "write the exports")
	}
	if e.config.Layout == serverapi.LayoutPool {
		// mountd reads the same syntax from its own table, whenever that is a new file. exportfs would also empty nfsd's caches.
		return errors.Wrap(os.Rename(path, tablePath), "write the exports")
	}
	_, err = child.Run(ctx, "exportfs", "-r")
	return errors.Wrapf(err, "export %s, which needs a filesystem that NFS can export, such as ext4 or XFS, and client names that resolve", e.config.Directory())
}

// watchMountd is how the gate learns of an nfs volume's refusals, which nfsd makes itself.
func (e *Engine) watchMountd(line string) bool {
	if match := checkedAddress.FindStringSubmatch(line); match != nil {
		address, err := netip.ParseAddr(match[1])
		refused := err == nil && !e.config.Proofs && address != probe.Address && !e.gate.MayConnect(address.Unmap(), serverapi.NFSPort)
		if refused {
			e.gate.Refuse(address.Unmap(), serverapi.NFSPort)
		}
		return err != nil || refused
	}
	return !strings.Contains(line, "granted access")
}

func resetConfiguration() error {
	// Debian's nfs.conf turns manage-gids on, which would replace the groups of a user that this
	// container knows, such as www-data or nobody. Its pod's fsGroup is among them.
	for _, name := range []string{"/etc/nfs.conf", tablePath} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			return errors.Wrap(err, "configure nfs-utils, which needs a writable root filesystem")
		}
	}
	return nil
}

// exportsFile returns the text of exports(5) for the volume, or for a pool and its volumes.
func exportsFile(config serverapi.Config, clients []serverapi.Client, pooled ...string) string {
	var volumes strings.Builder
	for _, identity := range pooled {
		volumes.WriteString(exportsLine(volumeDirectory(identity), identity, config.Async, clients))
	}
	// First, because of two entries for one host the first counts.
	clients = slices.Insert(slices.Clone(clients), 0, serverapi.Client{Hosts: probe.Address.String(), Options: lookOnly})
	if config.Layout == serverapi.LayoutRoot {
		return exportsLine(exportedDirectory(config), "0", config.Async, clients)
	}
	passers := make([]serverapi.Client, len(clients))
	for i, client := range clients {
		passers[i] = serverapi.Client{Hosts: client.Hosts, Options: lookOnly}
	}
	// No quota holds a pool's own directory.
	if config.Layout == serverapi.LayoutPool {
		clients = clients[:1]
	}
	// The identity goes into every file handle, so none is valid on another volume's server.
	return exportsLine(rootDirectory, "0", false, passers) + exportsLine(exportedDirectory(config), config.Identity, config.Async, clients) + volumes.String()
}

func exportsLine(directory, fsid string, async bool, clients []serverapi.Client) string {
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
