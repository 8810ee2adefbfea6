package plan

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// Split is one way of cutting the dataset into folds.
type Split struct {
	*score.Partition
	Name  string
	Outer []*Fold // the partition's folds, as the steps need them

	degraded []*Split // the same folds under each value of --degrade
}

// SplitOptions puts the dataset's images in the groups that --group asks for, and returns what every split needs to know.
func (d *Draft) SplitOptions() (o score.Options, err error) {
	o = score.Options{KeepDuplicates: d.KeepDuplicates, DefaultGroups: d.Group == ""}
	for _, skip := range d.Data.Skipped {
		o.LeftOut = append(o.LeftOut, skip.Path)
	}
	overlaps := d.Data.Overlaps(d.KeepDuplicates)
	for _, index := range slices.Compact([]*stages.Index{d.Index().Whole(), d.Index()}) {
		index.Groups, err = score.Groups(index, d.Group)
		if overlaps != nil && d.Group != "none" {
			score.JoinGroups(index, overlaps)
		}
	}
	return o, err
}

// MakeSplits cuts the dataset in each of the ways that the experiment names, or else in the default way.
func (d *Draft) MakeSplits() error {
	index := d.Index()
	options, err := d.SplitOptions()
	if err != nil {
		return err
	}
	if _, err := d.Subgroups(); err != nil {
		return err
	}
	if patterns := d.Patterns(); patterns != (score.Patterns{}) {
		partition, err := patterns.Split(index, options)
		if err != nil {
			return err
		}
		d.Grid.Axes[config.Split] = []config.Value{{Name: patterns.String()}}
		return d.AddSplit(patterns.String(), partition)
	}
	if len(d.Split) == 0 {
		d.Split = []string{score.DefaultSplit(index).String()}
		if err := d.Grid.Set(config.Split, d.Split); err != nil {
			return err
		}
	}
	withFiles, err := d.readSplitFiles(options)
	if err != nil {
		return err
	}
	var partitions []*score.Partition
	var notes []events.SplitNotes
	for i, s := range d.Grid.Specs(config.Split) {
		partition, err := score.Split(s, index, withFiles[i])
		if err != nil {
			return err
		}
		partitions = append(partitions, partition)
		notes = append(notes, events.SplitNotes{Split: s.String(), Notes: partition.Notes})
		partition.Notes = nil
	}
	d.Log.NoteSplits(notes)
	for i, partition := range partitions {
		if err := d.AddSplit(notes[i].Split, partition); err != nil {
			return err
		}
	}
	return nil
}

// readSplitFiles returns the options for each split, with the content of the file that it names, if it names one.
// A dataset without labels gets them from the pairs.
func (d *Draft) readSplitFiles(common score.Options) (options []score.Options, err error) {
	unlabelled := slices.Equal(d.Index().Classes, []string{""})
	if unlabelled {
		if err := d.keepFitsThatNeedNoLabels(); err != nil {
			return nil, err
		}
	}
	var listed []stages.Fold
	for _, s := range d.Grid.Specs(config.Split) {
		o := common
		o.LearnsNothing = len(d.FitsThatLearnNothing()) == len(d.Grid.Axes[config.Fit])
		switch {
		case score.ListsPairs(s):
			var list load.PairList
			lacking := load.PairOptions{Skipped: d.Data.Skipped, Bad: d.Data.Bad, SkipBad: d.SkipBad}
			list, err = load.ReadPairs(s.Text("path"), d.Index(), lacking)
			d.Log.Note(list.Notes...)
			o.Pairs, o.PairsLeftOut, listed = list.Folds, list.LeftOut, append(listed, list.Folds...)
			if d.Select && len(list.Folds) == 1 { // it has no other folds to choose by, so it needs a calibration fold
				o.LearnsNothing = false
			}
		case score.ListsFolds(s):
			o.Files, err = load.ReadSplitFiles(s.Text("path"), d.Index())
		}
		if err != nil {
			return nil, fmt.Errorf("--split %s: %w", s, err)
		}
		options = append(options, o)
	}
	if unlabelled {
		score.InferPeople(d.Index(), listed)
		d.Log.Note(fmt.Sprintf("The dataset has no labels, so the rows that genuine pairs link are taken for one person. "+
			"That gives %d people.", len(d.Index().Classes)))
	}
	return options, nil
}

// keepFitsThatNeedNoLabels leaves out the default fits that learn.
func (d *Draft) keepFitsThatNeedNoLabels() error {
	fits := d.FitsThatLearnNothing()
	switch {
	case len(fits) == len(d.Grid.Axes[config.Fit]):
		return nil
	case len(fits) == 0:
		return errors.New("the dataset has no labels to learn from; give them with --label or --label-column, or use --fit cosine")
	}
	d.Fit = fits
	return d.Grid.Set(config.Fit, fits)
}

// hasGallery reports whether a split enrols people. A pipe can be read only once, so it is not looked at.
func hasGallery(s stages.Spec, index *stages.Index) bool {
	var o score.Options
	if score.ListsFolds(s) {
		if info, err := os.Stat(s.Text("path")); err == nil && info.Mode().IsRegular() {
			o.Files, _ = load.ReadSplitFiles(s.Text("path"), index) // splitting reports any fault
		}
	}
	return score.HasGallery(s, index, o)
}

// Subgroups returns the columns that --by names. They have values for the bad files too.
func (p *Plan) Subgroups() (columns []stages.Column, err error) {
	for i, name := range p.By {
		values, err := score.Subgroups(p.Index().Whole(), name)
		if err != nil {
			return nil, fmt.Errorf("--by %s: %w", name, err)
		}
		if !slices.Contains(p.By[:i], name) {
			columns = append(columns, stages.Column{Name: name, Values: values})
		}
	}
	return columns, nil
}

// AddSplit adds a partition's folds to the plan, with their calibration folds, and under --select their inner folds.
func (d *Draft) AddSplit(name string, partition *score.Partition) error {
	s := &Split{Partition: partition, Name: name}
	calibration := make([]*Fold, len(partition.Calibration))
	var tests []stages.Fold
	for i, rows := range partition.Folds {
		f := d.NewFold(rows, fmt.Sprintf("fold %d", i))
		if rows.Name != "" && rows.Name != fmt.Sprint(i) {
			f.Title += fmt.Sprintf(" (%s)", rows.Name)
		}
		if partition.Calibration != nil {
			place := partition.CalibratedBy[i]
			if calibration[place] == nil {
				calibration[place] = d.NewFold(partition.Calibration[place], f.Title+", calibration fold")
			}
			f.Calibration = calibration[place]
		}
		if d.Select {
			inner, err := partition.Inner(i, d.Index(), score.Options{KeepDuplicates: d.KeepDuplicates})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, f.Title, err)
			}
			for j, rows := range inner {
				f.Inner = append(f.Inner, d.NewFold(rows, fmt.Sprintf("%s, inner fold %d", f.Title, j)))
			}
		}
		s.Outer = append(s.Outer, f)
		tests = append(tests, stages.Fold{Train: f.Train, Test: f.ScoredRows})
	}
	for _, f := range s.Outer {
		f.siblings = s.Outer
		for _, inner := range f.Inner {
			inner.siblings = f.Inner
		}
	}
	leaks, err := d.Data.Learned.CheckUnseen(tests)
	if err != nil {
		return err
	}
	d.Log.Note(slices.Concat(partition.Notes, leaks)...)
	if len(partition.Twins) > 0 {
		first, paths := partition.Twins[0], d.Index().Paths
		d.Log.Note(fmt.Sprintf("%s leaves %s unscored, for a twin on the other side (first: %s, the same picture as %s). "+
			"--keep-duplicates scores them too.",
			name, english.Plural(len(partition.Twins), "test", ""), paths[first.Test], paths[first.Train]))
	}
	d.Splits = append(d.Splits, s)
	if err := d.joinFoldTables(s); err != nil {
		return err
	}
	if err := d.degrade(s); err != nil {
		return err
	}
	return d.addBlocks(s)
}

// SplitOf returns a cell's split, whose test images are spoiled as the cell says.
func (p *Plan) SplitOf(c config.Cell) *Split {
	return p.Splits[c[config.Split]].degraded[c[config.Degrade]]
}

// Folds lists every fold that is fitted, each outer one before its inner ones or its calibration fold.
func (p *Plan) Folds() (folds []*Fold) {
	for _, s := range p.Splits {
		for i, f := range s.Outer {
			for _, degraded := range s.degraded {
				folds = append(append(folds, degraded.Outer[i]), degraded.Outer[i].Inner...)
				folds = append(folds, degraded.Outer[i].Blocks...)
			}
			if f.Calibration != nil && slices.Index(s.CalibratedBy, s.CalibratedBy[i]) == i {
				folds = append(folds, f.Calibration)
			}
		}
	}
	return slices.DeleteFunc(folds, (*Fold).Untested)
}
