package settings

import (
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// MountOptions returns the class's options, with a default for each matter that they leave open.
func MountOptions(ofClass []string, s Settings) ([]string, error) {
	var options, given []string
	for option := range strings.SplitSeq(strings.Join(ofClass, ","), ",") {
		if option = strings.TrimSpace(option); option != "" {
			options = append(options, option)
		}
	}
	line, custom := s.ParsedExportsLine()
	highPorts := !custom || line.AllowsHighPorts()
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		if len(name) > 1 && name[0] == 'v' && name[1] >= '0' && name[1] <= '9' {
			name, value = "vers", name[1:]
		}
		switch {
		case (name == "vers" || name == "nfsvers") && !strings.HasPrefix(value, "4"), name == "udp", name == "proto" && strings.HasPrefix(value, "udp"):
			return nil, errors.Errorf("mount option %s cannot work, as the server speaks only NFS 4 over TCP; remove it", yamltext.Quote(option))
		case name == "noresvport" && !highPorts:
			return nil, errors.New(`mount option "noresvport" cannot work unless CustomServerConfig says insecure; remove the one or add the other`)
		}
		given = append(given, name)
	}
	open := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(given, name) })
	}
	if open("vers", "nfsvers", "minorversion") {
		options = append(options, "nfsvers=4.2")
	}
	if open("hard", "soft", "softerr") {
		options = append(options, "hard")
	}
	// A new source port for each connection keeps a reconnect off the NAT entry of a server that is gone.
	if open("resvport", "noresvport") && highPorts {
		options = append(options, "noresvport")
	}
	return options, nil
}
