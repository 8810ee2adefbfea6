package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/store"
)

func gcCommand(con *console, artifacts *string) *cobra.Command {
	var maxSize, olderThan string
	var policy store.Policy
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove old entries and abandoned temporary files",
		Long: `Gc removes abandoned temporary files, and the entries that its flags name. It
removes only files that runpipe wrote in the cache, never results or models, and
is safe beside a run.`,
		Example: `  runpipe cache gc --max-size 10GB
  runpipe cache gc --older-than 30d --dry-run
  runpipe cache gc --superseded
  runpipe cache gc --dataset faces`,
		RunE: func(*cobra.Command, []string) error {
			if err := completePolicy(&policy, *artifacts, maxSize, olderThan); err != nil {
				return err
			}
			c, err := store.Collect(*artifacts, policy)
			if err != nil {
				return err
			}
			return con.result(c, func() {
				con.printf("%s %s (%s), leaving %d (%s).\n",
					removed(policy.DryRun), english.Plural(c.Removed, "file", ""), prose.Bytes(c.RemovedBytes),
					c.Kept, prose.Bytes(c.KeptBytes))
			})
		},
	}
	cmd.Flags().StringVar(&maxSize, "max-size", "", "remove the least recently used files until the rest fit in `SIZE`")
	cmd.Flags().StringVar(&olderThan, "older-than", "", "remove files not used for `AGE`, such as 30d or 12h")
	cmd.Flags().BoolVar(&policy.Superseded, "superseded", false, "remove what only earlier versions of a dataset need")
	cmd.Flags().StringVar(&policy.Dataset, "dataset", "", "apply the other flags to the dataset `NAME` alone; with none, remove all of it")
	cmd.Flags().BoolVar(&policy.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

// completePolicy adds to a policy the flags that need parsing, and finds its dataset in the cache.
func completePolicy(policy *store.Policy, artifacts, maxSize, olderThan string) error {
	if maxSize != "" {
		bytes, err := prose.ParseBytes(maxSize)
		if err != nil {
			return usagef("--max-size %w", err)
		}
		policy.MaxBytes = &bytes
	}
	if olderThan != "" {
		age, err := parseAge(olderThan)
		if err != nil || age < 0 {
			return usagef("--older-than %q is not an age; write it as in 30d, 12h or 90m", olderThan)
		}
		policy.Before = time.Now().Add(-age)
	}
	if policy.Dataset != "" {
		listing, err := listCache(artifacts, policy.Dataset)
		if err != nil {
			return err
		}
		policy.Dataset = listing.Datasets[0].Dataset
		if maxSize == "" && olderThan == "" && !policy.Superseded {
			policy.MaxBytes = new(int64(0))
		}
	}
	return nil
}

// parseAge is [time.ParseDuration] with days.
func parseAge(text string) (time.Duration, error) {
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%fh", 24*days)
	}
	return time.ParseDuration(text)
}
