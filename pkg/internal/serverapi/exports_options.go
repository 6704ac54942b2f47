package serverapi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

// switchGroups maps each option that takes no value to the setting that it decides.
var switchGroups = map[string]string{
	"rw": "access", "ro": "access",
	"sync": "durability", "async": "durability",
	"secure": "ports", "insecure": "ports",
	"wdelay": "wdelay", "no_wdelay": "wdelay",
	"root_squash": "root_squash", "no_root_squash": "root_squash",
	"all_squash": "all_squash", "no_all_squash": "all_squash",
	"subtree_check": "subtree_check", "no_subtree_check": "subtree_check",
	"auth_nlm": "auth_nlm", "no_auth_nlm": "auth_nlm", "secure_locks": "auth_nlm", "insecure_locks": "auth_nlm",
	"acl": "acl", "no_acl": "acl",
	"hide": "hide", "nocrossmnt": "nocrossmnt", "no_pnfs": "no_pnfs",
	"nordirplus": "nordirplus", "security_label": "security_label",
}

// outwardOptions would show clients something other than this volume.
var outwardOptions = []string{"crossmnt", "nohide", "refer", "replicas", "mountpoint", "mp", "reexport", "pnfs"}

// addOptions adds a comma-separated list to options. As in exports(5), the
// last word on a setting wins.
func addOptions(options []string, list string) ([]string, error) {
	options = slices.Clone(options)
	for text := range strings.SplitSeq(list, ",") {
		option, err := parseOption(text)
		if err != nil {
			return nil, err
		}
		if option != "" {
			options = slices.DeleteFunc(options, func(earlier string) bool { return settingOf(earlier) == settingOf(option) })
			options = append(options, option)
		}
	}
	return options, nil
}

// parseOption returns the option's canonical form, or nothing if it is to be dropped.
func parseOption(text string) (string, error) {
	name, value, _ := strings.Cut(text, "=")
	switch {
	case text == "" || text == "fsid=0" || text == "fsid=root":
		// The layout decides the filesystem ID.
		return "", nil
	case switchGroups[text] != "" || text == "sec=sys":
		return text, nil
	case name == "anonuid" || name == "anongid":
		id, err := ParseID(value)
		return name + "=" + strconv.FormatUint(uint64(id), 10), errors.Wrapf(err, "read export option %s", name)
	case name == "fsid":
		return "", errors.Errorf("export option %q would change the volume's file handles: use fsid=0, or leave it out", text)
	case name == "sec":
		return "", errors.Errorf("export option %q is not supported: use sec=sys, or leave it out", text)
	case slices.Contains(outwardOptions, name):
		return "", errors.Errorf("export option %q reaches beyond this volume: remove it", text)
	default:
		return "", errors.Errorf("export option %q is unknown: correct it from exports(5), or remove it", text)
	}
}

func settingOf(option string) string {
	if group := switchGroups[option]; group != "" {
		return group
	}
	name, _, _ := strings.Cut(option, "=")
	return name
}

// WithDefaults returns the client with each of the options whose setting it does not decide itself.
func (c Client) WithDefaults(options ...string) Client {
	merged := slices.Clone(c.Options)
	for _, option := range options {
		if !slices.ContainsFunc(merged, func(own string) bool { return settingOf(own) == settingOf(option) }) {
			merged = append(merged, option)
		}
	}
	return Client{Hosts: c.Hosts, Options: merged}
}
