package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

const (
	// completerName is the executable that kubectl asks to complete a plugin's arguments.
	completerName     = "kubectl_complete-"
	completionTimeout = 5 * time.Second
)

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = command.RegisterFlagCompletionFunc(flag, complete) // It fails only for a flag that does not exist.
}

// offer completes from the cluster, and offers nothing if that fails.
func (s *session) offer(candidates func(ctx context.Context, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		var names []string
		if s.connect() == nil {
			names, _ = candidates(ctx, typed)
		}
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeClaim completes a first argument with the claims that are shared, or with those that are not.
func (s *session) completeClaim(shared bool) cobra.CompletionFunc {
	return onlyFirst(s.offer(func(ctx context.Context, typed string) ([]string, error) {
		names, err := s.reader.Names(ctx, s.namespace, shared)
		if kind, _, found := strings.Cut(typed, "/"); found && isKind(kind, claimKinds) {
			for i := range names {
				names[i] = kind + "/" + names[i]
			}
		}
		return names, err
	}))
}

func onlyFirst(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}

func (s *session) completeOrphan() cobra.CompletionFunc {
	return onlyFirst(s.offer(func(ctx context.Context, _ string) ([]string, error) {
		orphans, err := s.reader.Orphans(ctx)
		var names []string
		for _, orphan := range orphans {
			if orphan.PV() != nil {
				names = append(names, orphan.Source())
			}
		}
		return names, err
	}))
}

func (s *session) completeClass(command *cobra.Command) {
	completeFlag(command, "class", s.offer(func(ctx context.Context, _ string) ([]string, error) {
		classes, err := s.reader.Classes(ctx)
		var names []string
		for _, class := range inventory.Ours(classes) {
			names = append(names, class.Name)
		}
		return names, err
	}))
}

func (s *session) completeGlobalFlags(root *cobra.Command) {
	completeFlag(root, "namespace", s.offer(func(ctx context.Context, _ string) ([]string, error) {
		list, err := s.reader.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		var names []string
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
		return names, nil
	}))
	completeFlag(root, "context", s.offer(func(context.Context, string) ([]string, error) {
		config, err := s.flags.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), err
	}))
}
