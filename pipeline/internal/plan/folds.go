package plan

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Split is one way of cutting the dataset into folds.
type Split struct {
	*score.Partition
	Name  string
	Outer []*Fold // the partition's folds, as the steps need them
}

// Fold is a [stages.Fold] with what the steps need to know of it.
type Fold struct {
	stages.Fold
	Title   string  // names it in messages
	Classes int     // in training
	Inner   []*Fold // its training rows split again, for --select

	plan                *Plan
	trainLine, testLine string // stand for its two sides in keys
}

// NewFold returns the fold with the given rows.
func (p *Plan) NewFold(f stages.Fold, title string) *Fold {
	present, _ := score.Classes(p.Index(), f.Train)
	return &Fold{Fold: f, Title: title, Classes: len(present), plan: p, trainLine: rowsLine("train", f.Train), testLine: rowsLine("test", f.Test)}
}

// WholeFold trains on every image and tests none.
func (p *Plan) WholeFold() *Fold {
	return p.NewFold(stages.Fold{Train: stages.Span(0, p.Index().Len())}, "all images")
}

// MakeSplits cuts the dataset in each of the ways that the experiment names, or else in the default way.
func (p *Plan) MakeSplits() error {
	index, options := p.Index(), score.Options{KeepDuplicates: p.KeepDuplicates}
	if p.Train != "" {
		partition, err := score.ByPattern(p.Train, p.Test, index, options)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("train=%s:test=%s", p.Train, p.Test)
		p.Grid.Axes[config.Split] = []config.Value{{Name: name}}
		return p.AddSplit(name, partition)
	}
	if len(p.Split) == 0 {
		p.Split = []string{config.DefaultSplit}
		if index.Roles != nil {
			p.Split = []string{"folders"}
		}
		if err := p.Grid.Set(config.Split, p.Split); err != nil {
			return err
		}
	}
	for _, s := range p.Grid.Specs(config.Split) {
		if s.Name() == "file" {
			rows, err := load.ReadSplit(s.Text("path"), index)
			if err != nil {
				return err
			}
			for _, skip := range p.Data.Skipped {
				options.LeftOut = append(options.LeftOut, skip.Path)
			}
			options.Listed = rows
		}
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

// AddSplit adds a partition's folds to the plan, and under --select their inner folds too.
func (p *Plan) AddSplit(name string, partition *score.Partition) error {
	leaks, err := p.Data.CheckUnseen(partition.Folds)
	if err != nil {
		return err
	}
	p.Log.Note(slices.Concat(partition.Notes, leaks)...)
	if len(partition.Twins) > 0 {
		first, paths := partition.Twins[0], p.Index().Paths
		p.Log.Note(fmt.Sprintf("%s leaves %s unscored, for a pixel-identical twin in training (first: %s, the same as %s). --keep-duplicates scores them too.",
			name, english.Plural(len(partition.Twins), "test", ""), paths[first.Test], paths[first.Train]))
	}
	s := &Split{Partition: partition, Name: name}
	for i, rows := range partition.Folds {
		f := p.NewFold(rows, fmt.Sprintf("fold %d", i))
		if p.Select {
			inner, err := score.Inner(rows, p.Index(), score.Options{KeepDuplicates: p.KeepDuplicates})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, f.Title, err)
			}
			for j, rows := range inner {
				f.Inner = append(f.Inner, p.NewFold(rows, fmt.Sprintf("%s, inner fold %d", f.Title, j)))
			}
		}
		s.Outer = append(s.Outer, f)
	}
	p.Splits = append(p.Splits, s)
	return nil
}

// SplitOf returns a cell's split.
func (p *Plan) SplitOf(c config.Cell) *Split { return p.Splits[c[config.Split]] }

// Folds lists every fold that is fitted, each outer one before its inner ones.
func (p *Plan) Folds() (folds []*Fold) {
	for _, s := range p.Splits {
		for _, f := range s.Outer {
			folds = append(append(folds, f), f.Inner...)
		}
	}
	return slices.DeleteFunc(folds, (*Fold).Untested)
}

// Untested reports whether f has nothing to test, as when all its test images were twins. It then need not be fitted.
func (f *Fold) Untested() bool { return len(f.Test) == 0 }

// ID stands for the fold's rows.
func (f *Fold) ID() string { return f.trainLine + f.testLine }

// TrainingRows returns the input's rows that f learns from, class by class. With --mirror, each image is followed by its copy.
func (f *Fold) TrainingRows() []int {
	if !f.plan.Mirror {
		return f.Train
	}
	rows := make([]int, 0, 2*len(f.Train))
	for _, row := range f.Train {
		rows = append(rows, row, row+f.plan.Index().Len())
	}
	return rows
}

// TrainingClasses returns the dataset's classes that f learns from, and the place among them of each of its [Fold.TrainingRows].
func (f *Fold) TrainingClasses() (present, labels []int) {
	present, labels = score.Classes(f.plan.Index(), f.Train)
	if f.plan.Mirror {
		labels = slices.Repeat(labels, 2)
		slices.Sort(labels)
	}
	return present, labels
}

// training returns what a projection may learn from.
func (f *Fold) training() project.Training {
	t := project.Training{Rows: f.TrainingRows(), Classes: f.Classes}
	_, t.Labels = f.TrainingClasses()
	if twins := f.plan.Index().Twins; twins != nil {
		seen := make([]bool, len(twins))
		for _, row := range f.Train {
			if seen[twins[row]] {
				t.Copies++
			}
			seen[twins[row]] = true
		}
	}
	return t
}

// tableRows returns the input's rows that a table learned from f holds, in rising order.
func (f *Fold) tableRows() []int {
	rows := slices.Concat(f.TrainingRows(), f.Test)
	slices.Sort(rows)
	return rows
}

// NameRows returns the text columns of a table that holds some of an input's rows. They have roles if f is not nil and tests any.
func (p *Plan) NameRows(rows []int, f *Fold) table.Features {
	index := p.Index()
	t := table.Features{Paths: make([]string, len(rows)), Labels: make([]string, len(rows))}
	for i, row := range rows {
		original := row % index.Len()
		t.Paths[i], t.Labels[i] = index.Paths[original], index.Classes[index.Labels[original]]
		if row != original {
			t.Paths[i] += " (mirrored)"
		}
	}
	if f != nil && !f.Untested() {
		t.Roles = slices.Repeat([]string{"train"}, len(rows))
		for _, place := range (project.Part{Rows: rows}).Find(f.Test) {
			t.Roles[place] = "test"
		}
	}
	return t
}
