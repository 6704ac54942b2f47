package plugin

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// The words by which kubectl knows claims and PVs.
var (
	claimKinds  = []string{"pvc", "persistentvolumeclaim", "persistentvolumeclaims"}
	volumeKinds = []string{"pv", "persistentvolume", "persistentvolumes"}
)

func isKind(word string, kinds []string) bool { return slices.Contains(kinds, strings.ToLower(word)) }

// joinKind turns kubectl's `pvc NAME` into `pvc/NAME`.
func joinKind(args []string) []string {
	if len(args) > 1 && (isKind(args[0], claimKinds) || isKind(args[0], volumeKinds)) {
		return append([]string{args[0] + "/" + args[1]}, args[2:]...)
	}
	return args
}

func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch args = joinKind(args); {
		case len(args) < least:
			return errors.Errorf("an argument is missing; write %s", command.UseLine())
		case len(args) > most:
			return errors.Errorf("unexpected argument %q; write %s", args[most], command.UseLine())
		}
		return nil
	}
}

// claimNamed reads NAME, pvc/NAME, or NAMESPACE/NAME as messages and `kubectl get pv` print it.
func (s *session) claimNamed(text string) (types.NamespacedName, error) {
	name := types.NamespacedName{Namespace: s.namespace, Name: text}
	if first, rest, found := strings.Cut(text, "/"); found {
		if name.Name = rest; isKind(first, volumeKinds) {
			return name, errors.Errorf("%q is a PV; name its claim, which kubectl nfsrwx list -A -o wide shows", text)
		} else if !isKind(first, claimKinds) {
			name.Namespace = first
		}
	}
	if len(validation.IsDNS1123Subdomain(name.Name))+len(validation.IsDNS1123Label(name.Namespace)) > 0 {
		return name, errors.Errorf("%q cannot be a claim in namespace %q; write NAME, pvc/NAME or NAMESPACE/NAME, in lower case", text, name.Namespace)
	}
	return name, nil
}

// volumeOrClaimNamed also reads pv/NAME, and returns only one of the two.
func (s *session) volumeOrClaimNamed(text string) (pv string, claim types.NamespacedName, err error) {
	if kind, name, _ := strings.Cut(text, "/"); isKind(kind, volumeKinds) && name != "" {
		return name, claim, nil
	}
	claim, err = s.claimNamed(text)
	return "", claim, err
}

func (s *session) volumeNamed(ctx context.Context, args []string) (*inventory.Volume, error) {
	name, err := s.claimNamed(joinKind(args)[0])
	if err != nil {
		return nil, err
	}
	return s.reader.Volume(ctx, name)
}

// serverNamed is for a command that acts on a bound claim's server.
func (s *session) serverNamed(ctx context.Context, args []string) (*inventory.Volume, error) {
	v, err := s.volumeNamed(ctx, args)
	if err != nil {
		return nil, err
	}
	switch state := v.State(); {
	case v.IsGuest:
		return nil, guestError(v)
	case (v.Objects == nil && v.Claim.Status.Phase == corev1.ClaimBound) || (v.PV == nil && len(s.reader.Missing) > 0) || (v.PV != nil && v.Objects == nil):
		return nil, errors.Errorf("this takes an administrator's rights. %s", strings.Join(s.reader.Missing, ". "))
	case v.PV == nil || v.Objects.Backend == nil || v.Objects.Deployment == nil:
		return nil, errors.Errorf("claim %s has no server to act on: %s", volume.NameOf(v.Claim), state.Message)
	}
	return v, nil
}

func guestError(v *inventory.Volume) error {
	return errors.Errorf("claim %s is a guest; name the volume's own claim, which kubectl nfsrwx describe shows", volume.NameOf(v.Claim))
}

// dryRun also takes kubectl's values.
type dryRun bool

func (d *dryRun) String() string { return strconv.FormatBool(bool(*d)) }

func (d *dryRun) Type() string { return "bool" }

func (d *dryRun) Set(text string) error {
	switch strings.ToLower(text) {
	case "true", "client", "server":
		*d = true
	case "false", "none":
		*d = false
	default:
		return errors.New("write --dry-run alone, or with client, server or none")
	}
	return nil
}

// timeout also takes a number of seconds.
type timeout time.Duration

func (t *timeout) String() string { return time.Duration(*t).String() }

func (t *timeout) Type() string { return "duration" }

func (t *timeout) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("write a duration such as 90s or 10m, or 0 for no limit")
	}
	*t = timeout(parsed)
	return nil
}

// change holds the flags of a command that changes something.
type change struct {
	dryRun  dryRun
	timeout timeout
}

func (c *change) addFlags(command *cobra.Command) {
	c.timeout = timeout(5 * time.Minute)
	command.Flags().VarPF(&c.dryRun, "dry-run", "", "check, say what would be done, and change nothing").NoOptDefVal = "true"
	command.Flags().Var(&c.timeout, "timeout", "how long to wait; 0 sets no limit")
}

func (c *change) patience() time.Duration { return time.Duration(c.timeout) }
