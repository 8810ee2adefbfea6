package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/forget"
)

func forgetCommand(con *console, artifacts *string) *cobra.Command {
	var o forget.Options
	cmd := &cobra.Command{
		Use:   "forget",
		Short: "Remove all that runpipe has stored of a person",
		Long: `Forget removes a person's pixels, features, name and paths from the cache, with
every step that was learned from them. Remove them from the dataset first, or
the next run stores them again.

Past runs that hold the person are listed, and removed only with --runs. What
may hold them is listed, and left for you to check. The exit status is 1 while
anything that was listed is left.`,
		Example: "  runpipe cache forget --label alice --dry-run\n  runpipe cache forget --label alice --runs",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(o.Labels) == 0 || slices.Contains(o.Labels, "") {
				return usagef("name the person to forget, as in --label alice")
			}
			// A folder's name may hold an accent apart from its letter, and a label never does.
			o.Labels = slice.Map(o.Labels, norm.NFC.String)
			found, err := forget.Forget(cmd.Context(), *artifacts, o)
			if err != nil {
				return err
			}
			tell := func(text string) { con.paragraph("%s", text) }
			if con.json {
				tell = con.note
			}
			for _, label := range found.Unknown {
				tell(fmt.Sprintf("The cache lists no dataset with the label %s%s.", label, spec.Suggest(label, found.Known)))
			}
			if err := con.result(found, func() { printForgotten(con, found, o) }); err != nil {
				return err
			}
			return leftAfterForgetting(found, o)
		},
	}
	cmd.Flags().StringArrayVar(&o.Labels, "label", nil, "forget the person whose label is `NAME`; repeatable")
	cmd.Flags().BoolVar(&o.Runs, "runs", false, "also remove the past runs that hold the person")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

func printForgotten(con *console, found *forget.Outcome, o forget.Options) {
	verb, cache := removed(o.DryRun), found.Cache
	for _, path := range cache.Datasets {
		con.printf("Found in the cached versions of %s\n", path)
	}
	con.paragraph("%s %s from the cache, leaving %s that is of other people alone.",
		verb, prose.Bytes(cache.RemovedBytes), prose.Bytes(cache.KeptBytes))
	state := "left"
	if o.Runs {
		state = strings.ToLower(verb)
	}
	for _, trace := range found.Runs {
		con.printf("%s: %s (%s)\n", state, trace.Path, trace.Why)
	}
	for _, trace := range found.Others {
		con.printf("left: %s (%s)\n", trace.Path, trace.Why)
	}
	for _, trace := range found.Unsure {
		con.printf("left, unsure: %s (%s)\n", trace.Path, trace.Why)
	}
	if o.DryRun && !o.Runs && len(found.Runs) > 0 {
		con.paragraph("Past runs are removed only with --runs.")
	}
}

// leftAfterForgetting returns what the user must still do.
func leftAfterForgetting(found *forget.Outcome, o forget.Options) error {
	if o.DryRun {
		return nil
	}
	var errs []error
	if n := len(found.Runs); n > 0 && !o.Runs {
		errs = append(errs, fmt.Errorf("the person is still in %s; copy any figures that you need, then repeat the command with --runs",
			english.Plural(n, "past run", "")))
	}
	if n := len(found.Others); n > 0 {
		errs = append(errs, fmt.Errorf("the person is still in %s of your own, which runpipe does not remove",
			english.Plural(n, "file or folder", "files or folders")))
	}
	if n := len(found.Unsure); n > 0 {
		errs = append(errs, fmt.Errorf("the person may be in %s that runpipe cannot be sure of; check each, and remove it if it holds them",
			english.Plural(n, "file or folder", "files or folders")))
	}
	if found.Cache.Busy {
		errs = append(errs, errors.New("a run is using the cache, and may store the person again; repeat the command once it has ended"))
	}
	return errors.Join(errs...)
}
