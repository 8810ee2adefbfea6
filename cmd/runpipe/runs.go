package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/runs"
)

const timeLayout = "2006-01-02 15:04"

func runsCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the past runs",
		Long: `Runs lists the finished runs, the latest last. A run's top figure is the one
that --select gave it, or else its best cell's. A run without a name is
followed by the settings that tell it from the others on its dataset.`,
		Example: "  runpipe runs",
		Args:    arguments(),
	}
	artifacts := addArtifactsFlag(cmd, con, "list the runs that used the cache under `DIR`")
	cmd.RunE = func(*cobra.Command, []string) error {
		found, unreadable, err := runs.List(*artifacts)
		if err != nil {
			return err
		}
		problems := slice.Map(unreadable, error.Error)
		for _, problem := range problems {
			con.note(problem)
		}
		type listed struct {
			*runs.Run
			Settings string   `json:"settings,omitempty"`
			Cells    int      `json:"cells"`
			Top      *float64 `json:"top"`
		}
		list, rows, settings := []listed{}, [][]string{{"name", "dataset", "time", "top", "folder", ""}}, runs.Distinctions(found)
		for i, r := range found {
			item, top := listed{Run: r, Settings: settings[i], Cells: len(r.Results)}, "failed"
			if best := r.Top(); best != nil {
				item.Top, top = &best.Accuracy, fmt.Sprintf("%.2f%%", 100*best.Accuracy)
			}
			list = append(list, item)
			rows = append(rows, []string{cmp.Or(r.Name, "-"), r.Dataset, r.Time.Format(timeLayout), top, fromHere(r.Folder), settings[i]})
		}
		output := struct {
			Runs []listed `json:"runs"`
			// Unfinished says what is wrong with each run that did not finish, or cannot be read.
			Unfinished []string `json:"unfinished,omitempty"`
		}{list, problems}
		return con.result(output, func() {
			if len(found) == 0 {
				con.printf("No run has finished under %s.\n", *artifacts)
				return
			}
			con.table(rows)
		})
	}
	return cmd
}

// fromHere shortens a path that lies under the working directory.
func fromHere(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
