package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/tables"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

const maxWorkers = 4096

// Setup is an experiment that has passed every check that needs no data. Its recipe and defaults are spelled out,
// and its settings are parsed.
type Setup struct {
	Experiment
	Grid     *Grid
	Load     load.Options
	RowShape stages.Size // of a table's rows, if they are images
	Budget   memory.Budget
	Rates    []float64 // of --false-accept, with the loosest first; nil for the default
	// FitsAreDefaults says that the user named no fit, though a recipe may have.
	FitsAreDefaults bool
	// DropsPeopleByDefault says that people with one image are left out, though the user did not ask for it.
	DropsPeopleByDefault bool
}

// Check returns e's setup. Any error is a [UsageError].
func Check(e Experiment) (*Setup, error) {
	namesNoFit := len(e.Fit) == 0
	e, err := e.withRecipe()
	if err != nil {
		return nil, err
	}
	s := &Setup{Experiment: e.withDefaults(), FitsAreDefaults: namesNoFit}
	s.DropsPeopleByDefault = e.MinPerClass == 0 && s.MinPerClass > 1
	if s.Grid, err = parseGrid(s.Experiment); err != nil {
		return nil, err
	}
	if err := s.parseOptions(); err != nil {
		return nil, &UsageError{Err: err}
	}
	if err := s.checkPairFits(); err != nil {
		return nil, &UsageError{Err: err}
	}
	return s, nil
}

// CheckOne is [Check] for a command that makes one thing, and so refuses a grid. Of the default fits it takes the first.
func CheckOne(e Experiment, command string) (*Setup, error) {
	e.Select, e.Degrade = false, nil
	s, err := Check(e)
	if err != nil {
		return nil, err
	}
	if s.FitsAreDefaults {
		s.Fit = s.Fit[:1]
		if err := s.Grid.Set(Fit, s.Fit); err != nil {
			return nil, err
		}
	}
	for axis, values := range s.Grid.Axes {
		if len(values) > 1 {
			return nil, Usagef("%s takes one setting of --%v and was given %d; compare them with `runpipe run`, then name one",
				command, Axis(axis), len(values))
		}
	}
	s.Load.KeepEmptyProbes = false // a model or a table has no use for them
	return s, nil
}

// WithWorkers returns a context whose loops use the experiment's number of workers.
func (s *Setup) WithWorkers(ctx context.Context) context.Context {
	if s.Workers > 0 {
		return parallel.WithWorkers(ctx, s.Workers)
	}
	return ctx
}

// checkCombinations refuses settings that are out of range, or that do not go together.
func (s *Setup) checkCombinations() error {
	switch {
	case s.Dataset == "":
		return errors.New("no dataset is named; give a folder of images")
	case s.Workers < 0 || s.MinPerClass < 0:
		return errors.New("--workers and --min-per-class take a number from 1 up")
	case s.Workers > maxWorkers:
		return fmt.Errorf("--workers takes at most %d; more than the CPUs gains nothing", maxWorkers)
	case s.Gallery != "" && s.Test == "":
		return errors.New("--gallery goes with --test, which names the probes, and with --train if other people are to be learned from")
	case s.Gallery == "" && (s.Train == "") != (s.Test == ""):
		return errors.New("--train and --test go together; give both, or use --split")
	case s.Test != "" && len(s.Split) > 0:
		return errors.New("--train, --gallery and --test replace --split; give one or the other")
	case s.Shape != "" && !s.form().HoldsNumbers():
		return fmt.Errorf("--shape is for tables of numbers; resize images with --size %s", s.Shape)
	case s.Template != "" && (s.Shape != "" || s.form() == tables.OfPixels):
		return errors.New("--template pools features, and these rows are pixels; make a table of features with `runpipe export`")
	case s.Crop != "" && s.form().HoldsNumbers():
		return errors.New("--crop is for image files; crop a table's rows before saving it")
	}
	return nil
}

// parseOptions checks the settings that are no axis of the grid, and fills in their parsed forms.
func (s *Setup) parseOptions() (err error) {
	if err := s.checkCombinations(); err != nil {
		return err
	}
	for flag, pattern := range map[string]string{"train": s.Train, "gallery": s.Gallery, "test": s.Test} {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("--%s: %w; it takes a regular expression such as 'session1/'", flag, err)
		}
	}
	if s.Budget, err = memory.ParseBudget(s.Memory); err != nil {
		return err
	}
	if s.Rates, err = score.ParseRates(s.FalseAccept...); err != nil {
		return fmt.Errorf("--false-accept %w", err)
	}
	if s.RowShape, err = load.ParseSize(cmp.Or(s.Shape, "native")); err != nil {
		return fmt.Errorf("--shape %w", err)
	}
	s.Load = load.Options{
		Exclude: s.Exclude, Label: s.Label, Root: s.Root, Meta: s.Meta, Tags: s.Tag, Features: s.Features, LabelColumn: s.LabelColumn,
		MinPerClass: s.MinPerClass, SkipBad: s.SkipBad, KeepDuplicates: s.KeepDuplicates,
	}
	s.Load.LabelsOptional = s.needsNoLabels()
	// An empty template can only be tested, and any split that ignores the dataset's own roles might train on it.
	ignoresRoles := func(split stages.Spec) bool { return !score.FollowsRoles(split) }
	s.Load.KeepEmptyProbes = s.SkipBad && !s.anySplit(ignoresRoles) && s.Patterns() == score.Patterns{}
	if s.Load.Template, err = load.ParseTemplate(s.Template); err != nil {
		return err
	}
	if s.Load.Ignore, err = ownFolders(s.Experiment); err != nil {
		return err
	}
	if s.Load.Align, err = align.ParseMode(s.Align); err != nil {
		return err
	}
	s.Align = string(s.Load.Align)
	if s.Align != "" && s.form().HoldsNumbers() {
		return errors.New("--align is for photographs, and this table holds numbers; leave it out, or name the images")
	}
	if s.Load.Crop, err = load.ParseCrop(s.Crop); err != nil {
		return err
	}
	return s.Load.Validate()
}

// FitsThatLearnNothing names the fits on the grid's axis with which no cell learns anything.
func (s *Setup) FitsThatLearnNothing() (names []string) {
	for place, value := range s.Grid.Axes[Fit] {
		learns := func(projection int) bool { return !s.Grid.LearnsNothing(Cell{Project: projection, Fit: place}) }
		if !slices.ContainsFunc(stages.Span(0, len(s.Grid.Axes[Project])), learns) {
			names = append(names, value.Name)
		}
	}
	return names
}

// needsNoLabels reports whether the splits only list pairs, and those can be scored without learning anything.
// If the user named no fit, it is enough that one of the defaults learns nothing, since the others can be dropped.
func (s *Setup) needsNoLabels() bool {
	if len(s.Split) == 0 || s.Select || s.anySplit(func(split stages.Spec) bool { return !score.ListsPairs(split) }) {
		return false
	}
	fits := len(s.FitsThatLearnNothing())
	return fits == len(s.Grid.Axes[Fit]) || fits > 0 && s.FitsAreDefaults
}

// checkPairFits refuses a fit that cannot score a pair, if one of the splits tests pairs.
func (s *Setup) checkPairFits() error {
	if !s.anySplit(score.TestsPairs) {
		return nil
	}
	for _, spec := range s.Grid.Specs(Fit) {
		if err := fit.CheckPairs(spec); err != nil {
			return fmt.Errorf("--fit %w", err)
		}
	}
	return nil
}

// CheckInputs refuses a projection or a fit that takes another kind of input than it would get, and so would fail in every cell.
func (s *Setup) CheckInputs(hasImages bool) error {
	var size stages.Size
	if hasImages {
		// This size suits every setting. A setting that the real size does not allow fails only its own cells.
		size = stages.Size{Width: 1 << 15, Height: 1 << 15}
	}
	for _, link := range s.Grid.Specs(Project) {
		if err := project.CheckInput(link, size); err != nil && project.File(link) == "" {
			return Usagef("--project %w", err)
		}
	}
	keepsImages := hasImages && slices.ContainsFunc(s.Grid.Axes[Project], func(v Value) bool {
		return len(v.Specs) == 1 && project.IsView(v.Specs[0]) && project.File(v.Specs[0]) == ""
	})
	for _, spec := range s.Grid.Specs(Fit) {
		if err := fit.CheckInput(spec, keepsImages); err != nil {
			return Usagef("--fit %w", err)
		}
	}
	return nil
}

// Switches lists the settings that decide the results, and are neither axes of the grid nor paths.
func (s *Setup) Switches() []Setting {
	return slices.DeleteFunc(decisive(&s.Experiment), func(setting Setting) bool {
		_, isAxis := axisNamed(setting.Name)
		return isAxis || slices.Contains(pathSettings, setting.Name)
	})
}

// ID is the same for experiments that differ only in the order or spelling of their flags, or in where their files lie.
// It names only what differs from the defaults, so that a new setting or key leaves it as it was. native is the images' own size.
func (s *Setup) ID(native stages.Size) store.Key {
	var lines []string
	for _, setting := range s.Switches() {
		for _, value := range setting.Values() {
			lines = append(lines, setting.Name+" "+value)
		}
	}
	for axis, values := range s.Grid.Axes {
		for _, value := range values {
			words := []string{Axis(axis).String(), cmp.Or(value.Size, native).String()}
			for _, link := range value.Specs {
				words = append(words, link.Name())
				for _, setting := range link.MapPaths(filepath.Base).Settings() {
					if setting.Value != link.With(setting.Key, "").Text(setting.Key) {
						words = append(words, setting.Key+"="+setting.Value)
					}
				}
			}
			if value.Specs != nil || Axis(axis) != Split { // patterns are among the switches
				lines = append(lines, strings.Join(words, " "))
			}
		}
	}
	slices.Sort(lines)
	return store.NewKey(lines...)
}
