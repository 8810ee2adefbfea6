package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

func cacheCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cache",
		Short:   "List, check and trim the cache, or forget a person",
		Example: "  runpipe cache ls\n  runpipe cache gc --max-size 10GB",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	var artifacts string
	for _, sub := range []*cobra.Command{listCommand(con, &artifacts), verifyCommand(con, &artifacts), gcCommand(con, &artifacts), forgetCommand(con, &artifacts)} {
		sub.Flags().StringVar(&artifacts, "artifacts", new(pipeline.Experiment).ArtifactsDir(), "the cache is under `DIR`")
		con.addFlags(sub)
		sub.Args = arguments()
		cmd.AddCommand(sub)
	}
	return cmd
}

func listCommand(con *console, artifacts *string) *cobra.Command {
	var detail bool
	var dataset string
	cmd := &cobra.Command{
		Use:     "ls",
		Short:   "List the datasets in the cache",
		Example: "  runpipe cache ls\n  runpipe cache ls --detail\n  runpipe cache ls --dataset faces",
		RunE: func(*cobra.Command, []string) error {
			listing, err := store.List(*artifacts)
			if err == nil && dataset != "" {
				dataset, err = cachedDataset(listing, dataset)
				listing.Datasets = slices.DeleteFunc(listing.Datasets, func(t store.Total) bool { return t.Dataset != dataset })
				listing.Entries = slices.DeleteFunc(listing.Entries, func(g store.Group) bool { return g.Dataset != dataset })
			}
			if err != nil {
				return err
			}
			return con.result(listing, func() { printListing(con, listing, detail || dataset != "", store.Dir(*artifacts)) })
		},
	}
	cmd.Flags().BoolVar(&detail, "detail", false, "give a line for each stage and settings")
	cmd.Flags().StringVar(&dataset, "dataset", "", "give that detail for the dataset `NAME` alone")
	return cmd
}

func printListing(con *console, listing *store.Listing, detail bool, dir string) {
	rows := [][]string{{"dataset", "versions", "images", "steps", "size", "last use"}}
	for _, t := range listing.Datasets {
		rows = append(rows, []string{
			t.Dataset, fmt.Sprint(t.Versions), prose.Bytes(t.ImageBytes), prose.Bytes(t.Bytes - t.ImageBytes), prose.Bytes(t.Bytes), humanize.Time(t.LastUse),
		})
	}
	details := [][]string{{"dataset", "stage", "steps", "size", "last use", "settings"}}
	var total int64
	for _, g := range listing.Entries {
		details = append(details, []string{cmp.Or(g.Dataset, "-"), g.Stage, fmt.Sprint(g.Steps), prose.Bytes(g.Bytes), humanize.Time(g.LastUse), g.Settings})
		total += g.Bytes
	}
	if detail {
		rows = details
	}
	if len(rows) > 1 {
		con.table(rows)
	}
	con.printf("%s in %s\n", prose.Bytes(total), dir)
}

// cachedDataset returns the name under which the cache lists a dataset, given that name or the dataset's path.
func cachedDataset(listing *store.Listing, given string) (string, error) {
	abs, _ := filepath.Abs(given)
	var names []string
	for _, t := range listing.Datasets {
		names = append(names, t.Dataset)
	}
	if name := filepath.Base(abs); slices.Contains(names, name) {
		return name, nil
	}
	return "", fmt.Errorf("the cache has no dataset named %q; it has %s", given, cmp.Or(prose.Few(names, 10), "none"))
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
	con.printf("Checked %s (%s): %d damaged.\n", english.Plural(audit.Files, "file", ""), prose.Bytes(audit.Bytes), len(audit.Damaged))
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
		Example: "  runpipe cache gc --max-size 10GB\n  runpipe cache gc --older-than 30d --dry-run\n  runpipe cache gc --superseded\n  runpipe cache gc --dataset faces",
		RunE: func(*cobra.Command, []string) error {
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
				listing, err := store.List(*artifacts)
				if err == nil {
					policy.Dataset, err = cachedDataset(listing, policy.Dataset)
				}
				if err != nil {
					return err
				}
				if maxSize == "" && olderThan == "" && !policy.Superseded {
					policy.MaxBytes = new(int64(0))
				}
			}
			c, err := store.Collect(*artifacts, policy)
			if err != nil {
				return err
			}
			return con.result(c, func() {
				verb := map[bool]string{false: "Removed", true: "Would remove"}[policy.DryRun]
				con.printf("%s %s (%s), leaving %d (%s).\n", verb, english.Plural(c.Removed, "file", ""), prose.Bytes(c.RemovedBytes), c.Kept, prose.Bytes(c.KeptBytes))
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

// parseAge is [time.ParseDuration] with days.
func parseAge(text string) (time.Duration, error) {
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%fh", 24*days)
	}
	return time.ParseDuration(text)
}
