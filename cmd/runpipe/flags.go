package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
)

// experimentFlags is a command's flags for the settings of an experiment.
type experimentFlags struct {
	con   *console
	cmd   *cobra.Command
	set   *pflag.FlagSet
	given pipeline.Experiment
}

// wholeRunOnly lists the settings that only show in a run's own results, and that any other command would ignore.
var wholeRunOnly = []string{"by", "degrade", "name"}

// addExperimentFlags gives a command the settings that keep accepts, and --json and --quiet.
func addExperimentFlags(cmd *cobra.Command, con *console, keep func(name, stage string) bool) *experimentFlags {
	f := &experimentFlags{con: con, cmd: cmd, set: cmd.Flags()}
	for _, s := range f.given.Settings() {
		if !keep(s.Name, s.Stage) || slices.Contains(wholeRunOnly, s.Name) && cmd.Name() != "run" && cmd.Name() != "demo" {
			continue
		}
		switch field := s.Field.(type) {
		case *string:
			f.set.StringVar(field, s.Name, "", s.Help)
		case *[]string:
			f.set.StringArrayVar(field, s.Name, nil, s.Help)
		case *int:
			f.set.IntVar(field, s.Name, 0, s.Help)
		case *bool:
			f.set.BoolVar(field, s.Name, false, s.Help)
		}
		f.set.Lookup(s.Name).Annotations = map[string][]string{stageAnnotation: {s.Stage}}
		completeMethods(cmd, s.Name)
	}
	con.addFlags(cmd)
	return f
}

// takeOne rewords the help of a command that makes one thing, and so takes no lists.
func (f *experimentFlags) takeOne() {
	f.set.Lookup("size").Usage = "resize to `WxH` (default native)"
	f.set.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"exclude", "meta", "tag"}, flag.Name) {
			flag.Usage = strings.Replace(flag.Usage, "; repeatable", "", 1)
		}
	})
}

func allBut(names ...string) func(name, stage string) bool {
	return func(name, _ string) bool { return !slices.Contains(names, name) }
}

// replaces lists the keys of an experiment file that a flag overrides besides its own.
var replaces = map[string][]string{
	"split":   {"train", "gallery", "test"},
	"gallery": {"split"},
	"train":   {"split"},
	"test":    {"split"},
	"recipe":  {"size", "prep", "project", "fit"},
}

// experiment returns the experiment on a dataset, or the one in a TOML file with the flags laid over it.
// It readies the process to run it.
func (f *experimentFlags) experiment(source string) (e pipeline.Experiment, err error) {
	e.Dataset = source
	if strings.EqualFold(filepath.Ext(source), ".toml") {
		if e, err = pipeline.ReadExperiment(source); err != nil {
			return e, err
		}
		f.dropOtherKeys(&e, source)
	}
	fields := map[string]reflect.Value{}
	for _, s := range e.Settings() {
		fields[s.Name] = reflect.ValueOf(s.Field).Elem()
	}
	f.set.Visit(func(flag *pflag.Flag) {
		for _, name := range replaces[flag.Name] {
			fields[name].SetZero()
		}
	})
	for _, s := range f.given.Settings() {
		if f.set.Changed(s.Name) {
			if n, isNumber := s.Field.(*int); isNumber && *n < 1 {
				return e, usagef("--%s takes a number from 1 up, not %d", s.Name, *n)
			}
			fields[s.Name].Set(reflect.ValueOf(s.Field).Elem())
		}
	}
	e.OnNote, e.OnProgress = f.con.note, f.con.progress
	if e.Recipe != "" {
		flags, err := e.RecipeFlags()
		if err != nil {
			return e, err
		}
		f.con.hint("--recipe %s stands for %s", e.Recipe, flags)
	}
	if f.set.Changed("shard") {
		e = cluster.FitAllocation(e)
	}
	return e, tuneRuntime(e)
}

// dropOtherKeys takes out of an experiment file the settings that the command has no flag for, and says so.
func (f *experimentFlags) dropOtherKeys(e *pipeline.Experiment, file string) {
	if f.cmd.Name() == "inspect" { // which nobody expects to project or fit, and which loads as the run would
		return
	}
	var dropped []string
	for _, s := range e.Settings() {
		if s.Stage != "" && f.set.Lookup(s.Name) == nil && len(s.Values()) > 0 {
			dropped = append(dropped, s.Name)
			reflect.ValueOf(s.Field).Elem().SetZero()
		}
	}
	if dropped != nil {
		f.con.note(fmt.Sprintf("%s has no use for %s in %s.", f.cmd.Name(), english.WordSeries(dropped, "or"), file))
	}
}

// suggestFlag adds the nearest valid name to the error for an unknown flag.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, spec.Suggest("--"+unknown.GetSpecifiedName(), names))
}

// arguments accepts exactly the named arguments; a last name that ends in "..." may repeat. A command whose usage shows --to needs it.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		repeats := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
		switch to := cmd.Flags().Lookup("to"); {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
		case len(args) > len(names) && !repeats:
			return fmt.Errorf("%q is one argument too many (quote patterns, so that the shell leaves them alone): %s", args[len(names)], cmd.UseLine())
		case to != nil && to.Value.String() == "" && strings.Contains(cmd.Use, " --to "):
			return fmt.Errorf("--to is missing: %s", cmd.UseLine())
		}
		return nil
	}
}
