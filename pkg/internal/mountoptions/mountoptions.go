// Package mountoptions reads a class's or a PV's mount options as mount(8) does.
package mountoptions

import (
	"regexp"
	"slices"
	"strings"
)

// option ends at a comma outside double quotes. An SELinux context has commas inside them.
var option = regexp.MustCompile(`(?:"[^"]*"|[^,])+`)

// Split returns each option alone, however people have grouped them.
func Split(given []string) (options []string) {
	for _, text := range option.FindAllString(strings.Join(given, ","), -1) {
		if text = strings.TrimSpace(text); text != "" {
			options = append(options, text)
		}
	}
	return options
}

// Name returns what comes before an option's value.
func Name(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

// Has reports whether an option has any of the names.
func Has(options []string, names ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return slices.Contains(names, Name(option)) })
}
