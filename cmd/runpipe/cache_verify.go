package main

import (
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

func verifyCommand(con *console, artifacts *string) *cobra.Command {
	const sample = 8
	var recompute bool
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check every digest, and remove what is damaged",
		Example: "  runpipe run faces\n  runpipe cache verify --recompute",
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
			if err := con.result(output, func() { printAudit(con, output.Audit, output.Recomputed) }); err != nil {
				return err
			}
			return auditFailure(output.Audit, output.Recomputed, recompute)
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
			con.printf("%s: recomputed %s, of which %d differ.\n",
				check.Dataset, english.Plural(check.Compared, "step", ""), len(check.Differ))
		}
		for _, step := range check.Differ {
			con.printf("differs: %s\n", step)
		}
	}
}

func auditFailure(audit *store.Audit, checks []pipeline.Recheck, recompute bool) error {
	for _, check := range checks {
		if len(check.Differ) > 0 {
			return errors.New("the cache does not match fresh results; empty it with `runpipe cache gc --max-size 0`")
		}
	}
	if len(audit.Damaged) > 0 {
		return errors.New("the cache had damaged files; they are gone, and the next run recomputes what it needs")
	}
	if recompute && !slices.ContainsFunc(checks, func(c pipeline.Recheck) bool { return c.Compared > 0 }) {
		return errors.New("no step could be recomputed, so nothing was compared; run an experiment on the data as it is now, and try again")
	}
	return nil
}
