package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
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
	for _, newCommand := range []func(*console, *string) *cobra.Command{listCommand, verifyCommand, gcCommand, forgetCommand} {
		sub := newCommand(con, &artifacts)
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
			listing, err := listCache(*artifacts, dataset)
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
			t.Dataset, fmt.Sprint(t.Versions), prose.Bytes(t.ImageBytes), prose.Bytes(t.Bytes - t.ImageBytes),
			prose.Bytes(t.Bytes), humanize.Time(t.LastUse),
		})
	}
	details := [][]string{{"dataset", "stage", "steps", "size", "last use", "settings"}}
	var total int64
	for _, g := range listing.Entries {
		details = append(details, []string{
			cmp.Or(g.Dataset, "-"), g.Stage, fmt.Sprint(g.Steps), prose.Bytes(g.Bytes), humanize.Time(g.LastUse), g.Settings,
		})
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

// listCache lists all the cache, or one dataset in it if that is given by its name or its path.
func listCache(artifacts, dataset string) (*store.Listing, error) {
	listing, err := store.List(artifacts)
	if err != nil || dataset == "" {
		return listing, err
	}
	abs, _ := filepath.Abs(dataset)
	names := slice.Map(listing.Datasets, func(t store.Total) string { return t.Dataset })
	i := slices.Index(names, filepath.Base(abs))
	if i < 0 {
		return nil, fmt.Errorf("the cache has no dataset named %q; it has %s", dataset, cmp.Or(prose.Few(names, 10), "none"))
	}
	listing.Datasets = listing.Datasets[i : i+1]
	listing.Entries = slices.DeleteFunc(listing.Entries, func(g store.Group) bool { return g.Dataset != names[i] })
	return listing, nil
}

func removed(dryRun bool) string {
	if dryRun {
		return "Would remove"
	}
	return "Removed"
}
