package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

func cacheCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cache",
		Short:   "List, check and trim the cache",
		Example: "  runpipe cache ls\n  runpipe cache gc --max-size 10GB",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	var artifacts string
	for _, sub := range []*cobra.Command{listCommand(con, &artifacts), verifyCommand(con, &artifacts), gcCommand(con, &artifacts)} {
		sub.Flags().StringVar(&artifacts, "artifacts", new(pipeline.Experiment).ArtifactsDir(), "the cache is under `DIR`")
		con.addFlags(sub)
		sub.Args = arguments()
		cmd.AddCommand(sub)
	}
	return cmd
}

func bytesText(n int64) string { return humanize.IBytes(uint64(n)) }

func listCommand(con *console, artifacts *string) *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Short:   "List the cache by dataset, stage and settings",
		Example: "  runpipe cache ls",
		RunE: func(*cobra.Command, []string) error {
			groups, err := store.List(*artifacts)
			if err != nil {
				return err
			}
			return con.result(map[string][]store.Group{"entries": append([]store.Group{}, groups...)}, func() {
				rows := [][]string{{"dataset", "stage", "steps", "size", "last use", "settings"}}
				var total int64
				for _, g := range groups {
					rows = append(rows, []string{cmp.Or(g.Dataset, "-"), g.Stage, fmt.Sprint(g.Steps), bytesText(g.Bytes), humanize.Time(g.LastUse), g.Settings})
					total += g.Bytes
				}
				if len(groups) > 0 {
					con.table(rows)
				}
				con.printf("%s in %s\n", bytesText(total), store.Dir(*artifacts))
			})
		},
	}
}

func verifyCommand(con *console, artifacts *string) *cobra.Command {
	const sample = 8
	var recompute bool
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check every digest, and remove what is damaged",
		Example: "  runpipe cache verify --recompute",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var output struct {
				*store.Audit
				Recomputed []pipeline.Recheck `json:"recomputed,omitempty"`
			}
			if output.Audit, err = store.Verify(cmd.Context(), *artifacts); err == nil && recompute {
				output.Recomputed, err = pipeline.Recompute(cmd.Context(), *artifacts, sample)
			}
			if err != nil {
				return err
			}
			return cmp.Or(con.result(output, func() { printAudit(con, output.Audit, output.Recomputed) }), auditFailure(output.Audit, output.Recomputed))
		},
	}
	cmd.Flags().BoolVar(&recompute, "recompute", false, "also compute a sample of each dataset's latest experiment afresh, and compare")
	return cmd
}

func printAudit(con *console, audit *store.Audit, checks []pipeline.Recheck) {
	con.printf("Checked %s (%s): %d damaged.\n", english.Plural(audit.Files, "file", ""), bytesText(audit.Bytes), len(audit.Damaged))
	for _, path := range audit.Damaged {
		con.printf("damaged, removed: %s\n", path)
	}
	for _, path := range audit.Foreign {
		con.printf("foreign, left alone: %s\n", path)
	}
	for _, check := range checks {
		if check.Problem != "" {
			con.printf("%s: not recomputed: %s\n", check.Dataset, check.Problem)
		} else {
			con.printf("%s: recomputed %s, of which %d differ.\n", check.Dataset, english.Plural(check.Compared, "step", ""), len(check.Differ))
		}
		for _, step := range check.Differ {
			con.printf("differs: %s\n", step)
		}
	}
}

func auditFailure(audit *store.Audit, checks []pipeline.Recheck) error {
	for _, check := range checks {
		if len(check.Differ) > 0 {
			return errors.New("the cache does not match fresh results; empty it with `runpipe cache gc --max-size 0`")
		}
	}
	if len(audit.Damaged) > 0 {
		return errors.New("the cache had damaged files; they are gone, and the next run recomputes what it needs")
	}
	return nil
}

func gcCommand(con *console, artifacts *string) *cobra.Command {
	var maxSize, olderThan string
	var policy store.Policy
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove old entries and abandoned temporary files",
		Long: `Gc removes abandoned temporary files, and the entries that its flags name. It
removes only files that runpipe wrote in the cache, never results or models, and
is safe beside a run.`,
		Example: "  runpipe cache gc --max-size 10GB\n  runpipe cache gc --older-than 30d --dry-run",
		RunE: func(*cobra.Command, []string) error {
			if maxSize != "" {
				bytes, err := humanize.ParseBytes(maxSize)
				if err != nil {
					return usagef("--max-size %q is not a size; write it as in 10GB or 500MiB", maxSize)
				}
				policy.MaxBytes = new(int64(min(bytes, math.MaxInt64)))
			}
			if olderThan != "" {
				age, err := parseAge(olderThan)
				if err != nil || age < 0 {
					return usagef("--older-than %q is not an age; write it as in 30d, 12h or 90m", olderThan)
				}
				policy.Before = time.Now().Add(-age)
			}
			c, err := store.Collect(*artifacts, policy)
			if err != nil {
				return err
			}
			return con.result(c, func() {
				verb := map[bool]string{false: "Removed", true: "Would remove"}[policy.DryRun]
				con.printf("%s %s (%s), leaving %d (%s).\n", verb, english.Plural(c.Removed, "file", ""), bytesText(c.RemovedBytes), c.Kept, bytesText(c.KeptBytes))
			})
		},
	}
	cmd.Flags().StringVar(&maxSize, "max-size", "", "remove the least recently used files until the rest fit in `SIZE`")
	cmd.Flags().StringVar(&olderThan, "older-than", "", "remove files not used for `AGE`, such as 30d or 12h")
	cmd.Flags().BoolVar(&policy.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

// parseAge is [time.ParseDuration] with days.
func parseAge(text string) (time.Duration, error) {
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%fh", 24*days)
	}
	return time.ParseDuration(text)
}
