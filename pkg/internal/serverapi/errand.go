package serverapi

import (
	"net/netip"
	"strings"

	"github.com/pkg/errors"
)

// With one of these flags the server's binary runs an errand beside a live server, in an ephemeral container, and exits.
const (
	// GuardFlag readies a server of OpenEBS 0.11 for a clean stop.
	GuardFlag = "guard-openebs"
	// SyncFlag has the guard make that server's export sync too.
	SyncFlag = "sync"
	// SurveyFlag watches the server's clients for a duration, and leaves a survey as its termination message.
	SurveyFlag = "survey-clients"
	// HandOverFlag has the survey record the clients of such a server for its successor.
	HandOverFlag = "hand-over"
)

// UnmountFlag has the server's binary, in a pod of its own, wait until its node has unmounted a block device.
const UnmountFlag = "await-unmount"

// These marks show that the kubelet has cut nothing off either end.
const surveyStart, surveyEnd = "clients: ", "."

// FormatSurvey returns the form that ParseSurvey reads.
func FormatSurvey(clients []netip.Addr) string {
	words := make([]string, len(clients))
	for i, client := range clients {
		words[i] = client.String()
	}
	return surveyStart + strings.Join(words, " ") + " " + surveyEnd
}

// ParseSurvey returns the addresses that were connected. It refuses a list that may not be whole.
func ParseSurvey(text string) ([]netip.Addr, error) {
	list, starts := strings.CutPrefix(text, surveyStart)
	list, ends := strings.CutSuffix(list, " "+surveyEnd)
	if !starts || !ends {
		return nil, errors.New("its list of clients is missing, or too long for a termination message")
	}
	var clients []netip.Addr
	for word := range strings.FieldsSeq(list) {
		client, err := netip.ParseAddr(word)
		if err != nil {
			return nil, errors.Wrap(err, "read its list of clients")
		}
		clients = append(clients, client)
	}
	return clients, nil
}
