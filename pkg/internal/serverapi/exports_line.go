package serverapi

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

const exampleLine = DiskPath + " *(rw,sync,no_root_squash)"

var (
	entryPattern = regexp.MustCompile(`^([^()]*)(?:\(([^()]*)\))?$`)
	// A host name, perhaps with wildcards, or a netgroup.
	hostPattern    = regexp.MustCompile(`^@?[A-Za-z0-9*?_][-A-Za-z0-9*?_.]{0,252}$`)
	numericPattern = regexp.MustCompile(`^[0-9.]+$`)
	commentPattern = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	// Spaces inside the brackets mean nothing, unlike one before them.
	optionsPattern = regexp.MustCompile(`\([^()\n]*\)`)
)

// ExportsLine is a line of exports(5) that can describe only this volume.
type ExportsLine struct{ clients []Client }

// ParseExportsLine reads the CustomServerConfig setting. It keeps clients and
// options, and refuses whatever is unknown or reaches beyond the volume.
func ParseExportsLine(text string) (ExportsLine, error) {
	fields, err := splitLine(text)
	if err != nil {
		return ExportsLine{}, err
	}
	var line ExportsLine
	var defaults []string
	for _, field := range fields {
		if list, isDefaults := strings.CutPrefix(field, "-"); isDefaults {
			if defaults, err = addOptions(defaults, list); err != nil {
				return ExportsLine{}, err
			}
			continue
		}
		client, err := parseClient(field, defaults, len(line.clients) == 0)
		if err != nil {
			return ExportsLine{}, err
		}
		if slices.ContainsFunc(line.clients, func(c Client) bool { return strings.EqualFold(c.Hosts, client.Hosts) }) {
			return ExportsLine{}, errors.Errorf("client %q is given twice: keep one entry", client.Hosts)
		}
		line.clients = append(line.clients, client)
	}
	if len(line.clients) == 0 {
		return ExportsLine{}, errors.Errorf("exports line %q names no client: write it like %q", text, exampleLine)
	}
	return line, nil
}

// splitLine checks the path and returns the fields after it.
func splitLine(text string) ([]string, error) {
	line := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)
	line = commentPattern.ReplaceAllString(line, "")
	line = optionsPattern.ReplaceAllStringFunc(line, func(options string) string {
		list := strings.Split(options[1:len(options)-1], ",")
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
		return "(" + strings.Join(list, ",") + ")"
	})
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil, errors.Errorf("exports line %q is empty: write it like %q", text, exampleLine)
	}
	if path.Clean(strings.Trim(fields[0], `"`)) != DiskPath {
		return nil, errors.Errorf("path %q is not this volume: start the line with %s", fields[0], DiskPath)
	}
	for _, field := range fields[1:] {
		if strings.HasPrefix(strings.TrimPrefix(field, `"`), "/") {
			return nil, errors.Errorf("%q starts a second export: give one line, for %s, with all its clients", field, DiskPath)
		}
	}
	return fields[1:], nil
}

func parseClient(field string, defaults []string, first bool) (Client, error) {
	match := entryPattern.FindStringSubmatch(field)
	if match == nil {
		return Client{}, errors.Errorf("%q is not a client with its options: write it like *(rw,sync)", field)
	}
	hosts := match[1]
	if hosts == "" {
		if !first {
			return Client{}, errors.Errorf("the space before %q gives those options to everyone: remove it, or write *%s", field, field)
		}
		hosts = "*"
	}
	if !validHosts(hosts) {
		return Client{}, errors.Errorf("%q is not a client: use *, an address, a network such as 10.0.0.0/8, or a host name", hosts)
	}
	options, err := addOptions(defaults, match[2])
	return Client{Hosts: hosts, Options: options}, err
}

func validHosts(hosts string) bool {
	if _, err := netip.ParsePrefix(hosts); err == nil {
		return true
	}
	text, maskText, masked := strings.Cut(hosts, "/")
	address, err := netip.ParseAddr(text)
	switch {
	case masked:
		mask, maskErr := netip.ParseAddr(maskText)
		return err == nil && maskErr == nil && address.Is4() && mask.Is4()
	case err == nil:
		return address.Zone() == ""
	default:
		return hostPattern.MatchString(hosts) && !numericPattern.MatchString(hosts)
	}
}

// String returns the canonical form, which ParseExportsLine reads back.
func (l ExportsLine) String() string {
	fields := []string{DiskPath}
	for _, client := range l.clients {
		fields = append(fields, client.String())
	}
	return strings.Join(fields, " ")
}

// Networks returns the addresses and networks that the line names.
func (l ExportsLine) Networks() (networks []netip.Prefix) {
	for _, client := range l.clients {
		if network, isNetwork := client.Network(); isNetwork {
			networks = append(networks, network.Masked())
		}
	}
	return networks
}

// Async reports whether any client's writes are acknowledged before they reach the disk.
func (l ExportsLine) Async() bool {
	return slices.ContainsFunc(l.clients, func(c Client) bool { return slices.Contains(c.Options, "async") })
}

// AllowsHighPorts reports whether every client may mount with noresvport.
func (l ExportsLine) AllowsHighPorts() bool {
	return !slices.ContainsFunc(l.clients, func(c Client) bool { return !slices.Contains(c.Options, "insecure") })
}
