package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
)

// experimentFlags is a command's flags for the settings of an experiment.
type experimentFlags struct {
	*pflag.FlagSet // all the command's flags
	con            *console
	given          pipeline.Experiment
	datasets       []string // to use in place of a file's
}

// addExperimentFlags gives a command the settings that keep accepts, and --json and --quiet.
func addExperimentFlags(cmd *cobra.Command, con *console, keep func(name, stage string) bool) *experimentFlags {
	f := &experimentFlags{FlagSet: cmd.Flags(), con: con}
	for _, s := range f.given.Settings() {
		if !keep(s.Name, s.Stage) {
			continue
		}
		switch field := s.Field.(type) {
		case *string:
			f.StringVar(field, s.Name, "", s.Help)
		case *[]string:
			f.StringArrayVar(field, s.Name, nil, s.Help)
		case *int:
			f.IntVar(field, s.Name, 0, s.Help)
		case *bool:
			f.BoolVar(field, s.Name, false, s.Help)
		}
		f.Lookup(s.Name).Annotations = map[string][]string{stageAnnotation: {s.Stage}}
		if methods := s.Methods(); methods != nil {
			completeMethods(cmd, s.Name, methods)
		}
	}
	if strings.HasPrefix(cmd.Use, cmd.Name()+" DATASET") || cmd.Name() == "study" {
		f.StringArrayVar(&f.datasets, "dataset", nil, "use the dataset at `PATH` in place of the experiment file's")
	}
	con.addFlags(cmd)
	return f
}

// takeOne rewords the help of a command that makes one thing, and so takes no lists.
func (f *experimentFlags) takeOne() {
	f.Lookup("size").Usage = "resize to `WxH` (default native)"
	f.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"exclude", "meta", "tag"}, flag.Name) {
			flag.Usage = strings.Replace(flag.Usage, "; repeatable", "", 1)
		}
	})
}

func allBut(names ...string) func(name, stage string) bool {
	return func(name, _ string) bool { return !slices.Contains(names, name) }
}

// onExperiment makes the action of a command whose argument is a dataset or an experiment file.
func (f *experimentFlags) onExperiment(do func(context.Context, pipeline.Experiment) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := f.experiment(args[0])
		if err != nil {
			return err
		}
		return do(cmd.Context(), e)
	}
}

// experiment returns the experiment on a dataset, or the one in a TOML file with the flags laid over it.
// It readies the process to run it.
func (f *experimentFlags) experiment(source string) (e pipeline.Experiment, err error) {
	e = f.given
	e.Dataset = source
	isFile := strings.EqualFold(filepath.Ext(source), ".toml")
	if len(f.datasets) > 1 || len(f.datasets) > 0 && !isFile {
		return e, usagef("--dataset goes with an experiment file, and once; for several datasets, use `runpipe study`")
	}
	if isFile {
		if e, err = pipeline.ReadExperimentOn(source, cmp.Or(f.datasets...)); err != nil {
			return e, f.failed(err)
		}
		f.layOver(&e, source)
	}
	e.OnNote, e.OnProgress = f.con.note, f.con.progress
	if e.Recipe != "" {
		flags, err := e.RecipeFlags()
		if err != nil {
			return e, err
		}
		f.con.hint("--recipe %s stands for %s", e.Recipe, flags)
	}
	if f.Changed("shard") {
		e = cluster.FitAllocation(e)
	}
	return e, tuneRuntime(e)
}

// failed returns the error of an experiment file. If a run was to be written, the one before must not now pass for it.
func (f *experimentFlags) failed(err error) error {
	if dryRun, noFlag := f.GetBool("dry-run"); dryRun || noFlag != nil { // only the commands that write runs have that flag
		return err
	}
	return pipeline.MarkFailed(f.given, err)
}

// layOver changes the experiment of a file as the flags say. It takes out the settings that the command has no flag for, and says so.
func (f *experimentFlags) layOver(e *pipeline.Experiment, file string) {
	given := f.given.Settings()
	var dropped []string
	for i, s := range e.Settings() {
		field := reflect.ValueOf(s.Field).Elem()
		switch {
		case f.Changed(s.Name):
			field.Set(reflect.ValueOf(given[i].Field).Elem())
		case f.Lookup(s.Name) == nil && len(s.Values()) > 0 && f.Name() != "inspect": // which loads as the run would
			dropped = append(dropped, s.Name)
			if s.Name != "out" { // which must still not be read as a part of the dataset
				field.SetZero()
			}
		case slices.ContainsFunc(s.ReplacedBy(), f.Changed):
			field.SetZero()
		}
	}
	if dropped != nil {
		f.con.note(fmt.Sprintf("%s has no use for %s in %s.", f.Name(), english.WordSeries(dropped, "or"), file))
	}
}

// refuseIf refuses the first of the named flags that was given, if idle says that they would have no effect. Why ends the message.
func (f *experimentFlags) refuseIf(idle bool, why string, names ...string) error {
	if i := slices.IndexFunc(names, f.Changed); idle && i >= 0 {
		return usagef("--%s has no effect %s; leave it out", names[i], why)
	}
	return nil
}

// refuseGroupIf is [experimentFlags.refuseIf] for --group. It only tells of a group that e's file gave.
func (f *experimentFlags) refuseGroupIf(idle bool, why string, e pipeline.Experiment) error {
	if idle && e.Group != "" && !f.Changed("group") {
		f.con.note(fmt.Sprintf("The experiment's group has no effect %s.", why))
	}
	return f.refuseIf(idle, why, "group")
}

// addArtifactsFlag gives --artifacts, --json and --quiet to a command that only works on what is stored.
func addArtifactsFlag(cmd *cobra.Command, con *console, help string) *string {
	artifacts := cmd.Flags().String("artifacts", new(pipeline.Experiment).ArtifactsDir(), help)
	con.addFlags(cmd)
	return artifacts
}

// arguments accepts exactly the named arguments; a last name that ends in "..." may repeat. A command whose usage shows --to needs it.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		repeats := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
		to := cmd.Flags().Lookup("to")
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
		case len(args) > len(names) && !repeats:
			return fmt.Errorf("%q is one argument too many (quote patterns, so that the shell leaves them alone): %s",
				args[len(names)], cmd.UseLine())
		case to != nil && to.Value.String() == "" && strings.Contains(cmd.Use, " --to "):
			return fmt.Errorf("--to is missing: %s", cmd.UseLine())
		}
		return nil
	}
}
