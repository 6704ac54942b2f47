package serverapi

import (
	"math"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

// ParseID reads a numeric user or group ID.
func ParseID(text string) (uint32, error) {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
	// chown reads the largest value as "leave the owner alone".
	if err != nil || id == math.MaxUint32 {
		return 0, errors.Errorf("%q is not a user or group ID: use a whole number from 0 to %d", text, uint32(math.MaxUint32-1))
	}
	return uint32(id), nil
}
