package plan

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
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
func (p *Plan) SplitOptions() (o score.Options, err error) {
	o = score.Options{KeepDuplicates: p.KeepDuplicates, DefaultGroups: p.Group == ""}
	for _, skip := range p.Data.Skipped {
		o.LeftOut = append(o.LeftOut, skip.Path)
	}
	p.Index().Groups, err = score.Groups(p.Index(), p.Group)
	return o, err
}

// MakeSplits cuts the dataset in each of the ways that the experiment names, or else in the default way.
func (p *Plan) MakeSplits() error {
	index := p.Index()
	options, err := p.SplitOptions()
	if err != nil {
		return err
	}
	if _, err := p.Subgroups(); err != nil {
		return err
	}
	if patterns := p.Patterns(); patterns != (score.Patterns{}) {
		partition, err := patterns.Split(index, options)
		if err != nil {
			return err
		}
		p.Grid.Axes[config.Split] = []config.Value{{Name: patterns.String()}}
		return p.AddSplit(patterns.String(), partition)
	}
	if len(p.Split) == 0 {
		p.Split = []string{score.DefaultSplit(index).String()}
		if err := p.Grid.Set(config.Split, p.Split); err != nil {
			return err
		}
	}
	for _, s := range p.Grid.Specs(config.Split) {
		partition, err := score.Split(s, index, options)
		if err != nil {
			return err
		}
		if err := p.AddSplit(s.String(), partition); err != nil {
			return err
		}
	}
	return nil
}

// Subgroups returns the columns that --by names.
func (p *Plan) Subgroups() (columns []stages.Column, err error) {
	for i, name := range p.By {
		values, err := score.Column(p.Index(), name)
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
func (p *Plan) AddSplit(name string, partition *score.Partition) error {
	s := &Split{Partition: partition, Name: name}
	calibration := make([]*Fold, len(partition.Calibration))
	var tests []stages.Fold
	for i, rows := range partition.Folds {
		f := p.NewFold(rows, fmt.Sprintf("fold %d", i))
		if rows.Name != "" && rows.Name != fmt.Sprint(i) {
			f.Title += fmt.Sprintf(" (%s)", rows.Name)
		}
		if partition.Calibration != nil {
			place := partition.CalibratedBy[i]
			if calibration[place] == nil {
				calibration[place] = p.NewFold(partition.Calibration[place], f.Title+", calibration fold")
			}
			f.Calibration = calibration[place]
		}
		if p.Select {
			inner, err := partition.Inner(i, p.Index(), score.Options{KeepDuplicates: p.KeepDuplicates})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, f.Title, err)
			}
			for j, rows := range inner {
				f.Inner = append(f.Inner, p.NewFold(rows, fmt.Sprintf("%s, inner fold %d", f.Title, j)))
			}
		}
		s.Outer, tests = append(s.Outer, f), append(tests, stages.Fold{Train: f.Train, Test: f.ScoredRows})
	}
	for _, f := range s.Outer {
		f.siblings = s.Outer
		for _, inner := range f.Inner {
			inner.siblings = f.Inner
		}
	}
	leaks, err := p.Data.CheckUnseen(tests)
	if err != nil {
		return err
	}
	p.Log.Note(slices.Concat(partition.Notes, leaks)...)
	if len(partition.Twins) > 0 {
		first, paths := partition.Twins[0], p.Index().Paths
		p.Log.Note(fmt.Sprintf("%s leaves %s unscored, for a twin on the other side (first: %s, the same picture as %s). --keep-duplicates scores them too.",
			name, english.Plural(len(partition.Twins), "test", ""), paths[first.Test], paths[first.Train]))
	}
	p.Splits = append(p.Splits, s)
	if err := p.joinFoldTables(s); err != nil {
		return err
	}
	return p.degrade(s)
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
			}
			if f.Calibration != nil && slices.Index(s.CalibratedBy, s.CalibratedBy[i]) == i {
				folds = append(folds, f.Calibration)
			}
		}
	}
	return slices.DeleteFunc(folds, (*Fold).Untested)
}

// splitNeedsDroppedPeople reports whether the dataset must be loaded again with the people who have only one image.
// They are left out by default, but a split with a gallery can enrol them or test them as strangers.
// Whether a split has a gallery may depend on the dataset, so it is known only after the first load.
func (p *Plan) splitNeedsDroppedPeople() bool {
	if !p.DropsPeopleByDefault || len(p.Data.Skipped) == 0 || p.Patterns() != (score.Patterns{}) {
		return false
	}
	splits := p.Grid.Specs(config.Split)
	if splits == nil {
		splits = []stages.Spec{score.DefaultSplit(p.Index())}
	}
	return slices.ContainsFunc(splits, func(s stages.Spec) bool { return score.HasGallery(s, p.Index()) })
}
