package serverapi

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/errors"
)

const (
	// 0.11's names.
	directoryVariable = "SHARED_DIRECTORY"
	exportsVariable   = "CUSTOM_EXPORTS_CONFIG"
	leaseVariable     = "NFS_LEASE_TIME"
	graceVariable     = "NFS_GRACE_TIME"
	uidVariable       = "FILEPERMISSIONS_UID"
	gidVariable       = "FILEPERMISSIONS_GID"
	modeVariable      = "FILEPERMISSIONS_MODE"

	layoutVariable     = "NFSRWX_LAYOUT"
	identityVariable   = "NFSRWX_IDENTITY"
	nameVariable       = "NFSRWX_NAME"
	durabilityVariable = "NFSRWX_DURABILITY"
	engineVariable     = "NFSRWX_ENGINE"
	allowedVariable    = "NFSRWX_ALLOWED_CLIENTS"
	squashVariable     = "NFSRWX_ROOT_SQUASH"
	proofsVariable     = "NFSRWX_PROOFS"
	originVariable     = "NFSRWX_ORIGIN"
	poolSizeVariable   = "NFSRWX_POOL_SIZE"
	// ThreadsVariable is missing from the pods of the first release.
	ThreadsVariable = "NFSRWX_THREADS"
)

var (
	uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// The name becomes a directory and part of an exports file.
	namePattern = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`)
)

// Variable is one entry of the server container's environment.
type Variable struct{ Name, Value string }

// Environment returns the server container's environment, with the
// same names in the same order for each layout. FromEnvironment reads it back.
func (c Config) Environment() []Variable {
	durability, engine := "sync", "kernel"
	if c.Ganesha {
		engine = "ganesha"
	}
	if c.Async {
		durability = "async"
	}
	variables := []Variable{
		{directoryVariable, c.Directory()},
		{exportsVariable, c.ExportsLine},
		{leaseVariable, strconv.Itoa(int(c.Lease / time.Second))},
		{graceVariable, strconv.Itoa(int(c.Grace / time.Second))},
		{uidVariable, formatID(c.Permissions.UID)},
		{gidVariable, formatID(c.Permissions.GID)},
		{modeVariable, c.Permissions.Mode},
		{layoutVariable, string(c.Layout)},
		{identityVariable, c.Identity},
		{nameVariable, c.Name},
		{durabilityVariable, durability},
		{engineVariable, engine},
		{allowedVariable, c.Allowed.String()},
		{squashVariable, strconv.FormatBool(c.RootSquash)},
		{originVariable, c.Origin},
		{ThreadsVariable, strconv.Itoa(cmp.Or(c.Threads, DefaultThreads))},
		{proofsVariable, strconv.FormatBool(c.Proofs)},
	}
	if c.Layout == LayoutPool {
		return append(variables, Variable{poolSizeVariable, strconv.FormatInt(c.PoolSize, 10)})
	}
	return variables
}

// FromEnvironment reads a server's configuration.
func FromEnvironment(getenv func(string) string) (Config, error) {
	var c Config
	// In order: later variables are checked against the layout.
	for _, variable := range []struct {
		name string
		read func(string) error
	}{
		{layoutVariable, c.readLayout},
		{identityVariable, c.readIdentity},
		{nameVariable, c.readName},
		{directoryVariable, c.checkDirectory},
		{durabilityVariable, c.readDurability},
		{exportsVariable, canonicalInto(&c.ExportsLine, ParseExportsLine)},
		{leaseVariable, secondsInto(&c.Lease, DefaultLease, MinLease, MaxLease)},
		{graceVariable, secondsInto(&c.Grace, DefaultGrace, MinGrace, MaxGrace)},
		{uidVariable, idInto(&c.Permissions.UID)},
		{gidVariable, idInto(&c.Permissions.GID)},
		{modeVariable, canonicalInto(&c.Permissions.Mode, ParseMode)},
		{engineVariable, c.readEngine},
		{allowedVariable, c.readAllowed},
		{squashVariable, switchInto(&c.RootSquash)},
		{proofsVariable, switchInto(&c.Proofs)},
		{originVariable, c.readOrigin},
		{poolSizeVariable, c.readPoolSize},
		{ThreadsVariable, c.readThreads},
		{NodeAddressVariable, func(text string) error { return c.NodeAddress.UnmarshalText([]byte(text)) }},
	} {
		if err := variable.read(strings.TrimSpace(getenv(variable.name))); err != nil {
			return Config{}, errors.Wrapf(err, "read %s", variable.name)
		}
	}
	return c, nil
}

func (c *Config) readLayout(text string) error {
	c.Layout = Layout(text)
	switch c.Layout {
	case LayoutRoot, LayoutData, LayoutPool:
		return nil
	case "":
		// Guessing the root layout would show a data-layout disk's state to clients.
		return errors.Errorf("it is empty: set it to the volume's layout, %q or %q. If you changed the image of OpenEBS's server by hand, put the old image back and let the daemon restart it",
			LayoutData, LayoutRoot)
	default:
		return errors.Errorf("layout %q is newer than this server: use the server image of the release that made the volume, or a later one", text)
	}
}

func (c *Config) readIdentity(text string) error {
	c.Identity = strings.ToLower(text)
	if uuidPattern.MatchString(c.Identity) {
		return nil
	}
	return errors.Errorf("%q is not a UUID: set it to the volume's identity", text)
}

func (c *Config) readName(text string) error {
	c.Name = text
	if namePattern.MatchString(text) {
		return nil
	}
	return errors.Errorf("%q is not a valid name: set it to the PersistentVolume's name", text)
}

func (c *Config) checkDirectory(text string) error {
	if text == "" || path.Clean(text) == c.Directory() {
		return nil
	}
	return errors.Errorf("%q is not the directory that layout %q exports: set it to %s", text, c.Layout, c.Directory())
}

func (c *Config) readDurability(text string) error {
	c.Async = text == "async"
	if c.Async || text == "sync" || text == "" {
		return nil
	}
	return errors.Errorf("%q is not a durability: use sync or async", text)
}

func (c *Config) readEngine(text string) error {
	switch text {
	case "", "kernel":
		return nil
	case "ganesha":
		c.Ganesha = true
		return c.CheckForGanesha()
	}
	return errors.Errorf("%q is not an engine: use kernel or ganesha", text)
}

func (c *Config) readAllowed(text string) (err error) {
	c.Allowed, err = ParseAllowed(text)
	return err
}

func (c *Config) readOrigin(text string) error {
	if c.Origin = strings.ToLower(text); text != "" && !uuidPattern.MatchString(c.Origin) {
		return errors.Errorf("%q is not a UUID: set it to the identity of the volume that was copied", text)
	}
	return nil
}

func (c *Config) readPoolSize(text string) (err error) {
	if c.Layout != LayoutPool {
		return nil
	}
	if c.Ganesha {
		return errors.New("a pool needs the kernel engine, as Ganesha may not mount its disk")
	}
	if c.PoolSize, err = strconv.ParseInt(text, 10, 64); err != nil || c.PoolSize < MinPoolSize || c.PoolSize > MaxSize {
		return errors.Errorf("%q is not a pool's size: give bytes, from %d to %d", text, MinPoolSize, MaxSize)
	}
	return nil
}

func (c *Config) readThreads(text string) (err error) {
	c.Threads, err = ParseThreads(cmp.Or(text, strconv.Itoa(DefaultThreads)))
	return err
}

// ParseThreads reads a number of threads.
func ParseThreads(text string) (int, error) {
	threads, err := strconv.Atoi(text)
	if err != nil || threads < 1 || threads > MaxThreads {
		return 0, errors.Errorf("write a whole number from 1 to %d", MaxThreads)
	}
	return threads, nil
}

func switchInto(target *bool) func(string) error {
	return func(text string) error {
		if *target = text == "true"; *target || text == "" || text == "false" {
			return nil
		}
		return errors.Errorf("%q is not a switch: use true or false", text)
	}
}

func secondsInto(target *time.Duration, fallback, least, most time.Duration) func(string) error {
	return func(text string) error {
		seconds, err := strconv.ParseUint(text, 10, 32)
		*target = time.Duration(seconds) * time.Second
		switch {
		case text == "" || err == nil && seconds == 0:
			*target = fallback
		case err != nil || *target < least || *target > most:
			return errors.Errorf("%q is not a period that the kernel accepts: use whole seconds from %.0f to %.0f", text, least.Seconds(), most.Seconds())
		}
		return nil
	}
}

func idInto(target **uint32) func(string) error {
	return func(text string) error {
		if text == "" {
			return nil
		}
		id, err := ParseID(text)
		*target = &id
		return err
	}
}

func canonicalInto[T fmt.Stringer](target *string, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		if text == "" {
			return nil
		}
		value, err := parse(text)
		*target = value.String()
		return err
	}
}

func formatID(id *uint32) string {
	if id == nil {
		return ""
	}
	return strconv.FormatUint(uint64(*id), 10)
}
