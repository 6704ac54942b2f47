package settings

import (
	"strconv"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"
)

// parseSeconds reads a number of seconds or a duration. Zero means the default, as in 0.11.
func parseSeconds(text string, least, most time.Duration) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " s", "s"))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration%time.Second != 0 || (duration != 0 && (duration < least || duration > most)) {
		return 0, errors.Errorf("write whole seconds from %.0f to %.0f, such as 30 or 30s", least.Seconds(), most.Seconds())
	}
	return duration, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errors.New("write true or false")
}

func parseServerType(text string) (ServerType, error) {
	if kind := ServerType(strings.ToLower(text)); kind == Kernel || kind == Ganesha {
		return kind, nil
	}
	return "", errors.New("write kernel or ganesha")
}

func parseDurability(text string) (Durability, error) {
	if durability := Durability(strings.ToLower(text)); durability == Sync || durability == Async {
		return durability, nil
	}
	return "", errors.New("write sync or async")
}

func parseFailover(text string) (Failover, error) {
	switch mode := Failover(strings.ToLower(text)); mode {
	case Auto, "auto":
		return Auto, nil
	case Safe, Fast:
		return mode, nil
	}
	return "", errors.New("write auto, safe or fast")
}

func parseClaimSettings(text string) (ClaimSettings, error) {
	switch choice := ClaimSettings(strings.ToLower(text)); choice {
	case "all":
		return "", nil
	case OnlyPermissions, NoClaimSettings:
		return choice, nil
	}
	return "", errors.New("write all, permissions or none")
}

func parseIdleAfter(text string) (int, error) {
	const day = 24 * time.Hour
	text = strings.ToLower(text)
	if number, unit, spaced := strings.Cut(text, " "); spaced && len(unit) == 1 {
		text = number + unit
	}
	if withDays, err := model.ParseDuration(text); err == nil {
		text = time.Duration(withDays).String()
	}
	if text == "never" {
		return 0, nil
	}
	duration, err := parseSeconds(text, 10*time.Second, 365*day)
	if err != nil {
		return 0, errors.New("write never, or a time from 10s to 365d, such as 30m or 12h")
	}
	return int(duration / time.Second), nil
}

// SaysNo reports whether a switch is plainly off.
func SaysNo(text string) bool {
	on, err := parseSwitch(strings.TrimSpace(text))
	return err == nil && !on
}

func parseObjectName(text string) (string, error) {
	if len(validation.IsDNS1123Subdomain(text)) > 0 {
		return "", errors.New("write an object's name: at most 253 lower-case letters, digits, '-' and '.'")
	}
	return text, nil
}

func parseNamespace(text string) (string, error) {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return "", errors.New("write a namespace's name: at most 63 lower-case letters, digits and '-'")
	}
	return text, nil
}
