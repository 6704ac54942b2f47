package settings

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/nfsrwx/nfsrwx/pkg/internal/mountoptions"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

var (
	// versionOption captures the first digit of the version that it names.
	versionOption = regexp.MustCompile(`^(?:vers=|nfsvers=|v)(\d)`)
	udpOption     = regexp.MustCompile(`^(udp|proto=udp6?)$`)
	badVersion    = regexp.MustCompile(`^(?:vers|nfsvers)(?:$|=$|=\D)`)
)

func (s Settings) allowsHighPorts() bool {
	line, custom := s.ParsedExportsLine()
	return !custom || line.AllowsHighPorts()
}

// MountFaults describes each mount option that cannot work, with the fix.
func MountFaults(given []string, s Settings) (faults []string) {
	for _, option := range mountoptions.Split(given) {
		switch version := versionOption.FindStringSubmatch(option); {
		case version != nil && version[1] != "4", badVersion.MatchString(option), udpOption.MatchString(option):
			faults = append(faults, fmt.Sprintf("mount option %s cannot work, as the server speaks only NFS 4 over TCP; remove it", yamltext.Quote(option)))
		case option == "noresvport" && !s.allowsHighPorts():
			faults = append(faults, `mount option "noresvport" cannot work unless CustomServerConfig says insecure; remove the one or add the other`)
		}
	}
	return faults
}

// MountOptions returns the class's options, with a default for each matter that they leave open.
func MountOptions(ofClass []string, s Settings) []string {
	options := mountoptions.Split(ofClass)
	if !slices.ContainsFunc(options, versionOption.MatchString) && !mountoptions.Has(options, "minorversion") {
		options = append(options, "nfsvers=4.2")
	}
	if !mountoptions.Has(options, "hard", "soft", "softerr") {
		options = append(options, "hard")
	}
	// A new source port for each connection keeps a reconnect off the NAT entry of a server that is gone.
	if !mountoptions.Has(options, "resvport", "noresvport") && s.allowsHighPorts() {
		options = append(options, "noresvport")
	}
	return options
}
