package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages/load"
)

// modelSettings are those that still mean something when a model, and not an experiment, says how images are treated.
var modelSettings = []string{"exclude", "label", "root", "features", "label-column", "meta", "workers", "memory"}

func addModelFlags(cmd *cobra.Command, con *console) *experimentFlags {
	return addExperimentFlags(cmd, con, func(name, _ string) bool { return slices.Contains(modelSettings, name) })
}

// openModel reads a model, and says how to give it the datasets at paths. It puts the workers in the command's context.
func (f *experimentFlags) openModel(cmd *cobra.Command, path string, paths ...string) (*model.Model, model.Input, error) {
	e := f.given
	in := model.Input{
		Paths: paths, OnNote: f.con.note,
		Load: load.Options{
			Exclude: e.Exclude, Label: e.Label, Root: e.Root, Features: e.Features, LabelColumn: e.LabelColumn, Meta: e.Meta,
		},
		OnProgress: func(done, total int) {
			f.con.progress(pipeline.Progress{Phase: "read", Unit: "images", Done: done, Total: total})
		},
	}
	if err := in.Load.Validate(); err != nil {
		return nil, in, usagef("%w", err)
	}
	if err := tuneRuntime(e); err != nil {
		return nil, in, err
	}
	in.Memory, _ = e.MemoryBudget() // which has just been checked
	if e.Workers > 0 {
		cmd.SetContext(parallel.WithWorkers(cmd.Context(), e.Workers))
	}
	m, err := model.Open(path)
	if err != nil {
		return nil, in, err
	}
	return m, in, f.refuseIf(m.Align.Columns() == nil, "with a model that places no faces by columns", "meta")
}

// refusal reports together the files that could not be used.
func refusal(files []load.Skip) error {
	const shown = 20
	if len(files) == 0 {
		return nil
	}
	lines := []string{english.Plural(len(files), "file", "") + " could not be used:"}
	for _, file := range slice.First(files, shown) {
		lines = append(lines, "  "+file.Path+": "+file.Reason)
	}
	if len(files) > shown {
		lines = append(lines, fmt.Sprintf("  and %d more, which --json lists", len(files)-shown))
	}
	return errors.New(strings.Join(lines, "\n"))
}
