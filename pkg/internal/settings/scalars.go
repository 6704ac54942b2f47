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
	case "safe", SafeClaimSettings:
		return SafeClaimSettings, nil
	case AllClaimSettings, OnlyPermissions, NoClaimSettings:
		return choice, nil
	}
	return "", errors.New("write all, safe, permissions or none")
}

// parseLongTime also knows days and weeks.
func parseLongTime(text string) (time.Duration, error) {
	text = strings.ToLower(text)
	if number, unit, spaced := strings.Cut(text, " "); spaced && len(unit) == 1 {
		text = number + unit
	}
	if withDays, err := model.ParseDuration(text); err == nil {
		text = time.Duration(withDays).String()
	}
	return parseSeconds(text, 10*time.Second, 365*24*time.Hour)
}

func parseIdleAfter(text string) (int, error) {
	duration, err := parseLongTime(text)
	if err != nil && !strings.EqualFold(text, "never") {
		return 0, errors.New("write never, or a time from 10s to 365d, such as 30m or 12h")
	}
	return int(duration / time.Second), nil
}

// parseKeepDeleted takes no bare number: whoever writes 24 hardly means seconds.
func parseKeepDeleted(text string) (time.Duration, error) {
	duration, err := parseLongTime(text)
	if _, notBare := strconv.ParseFloat(text, 64); err != nil || (notBare == nil && duration != 0) {
		return 0, errors.New("write 0 to delete at once, or a time with its unit from 10s to 365d, such as 24h or 7d")
	}
	return duration, nil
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
