package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/tables"
)

// An exported table's metadata says under LearnedKey what its features were learned from.
// They were learned from every row whose role is train, or from all if there are no roles.
const (
	LearnedKey  = table.LearnedKey
	FromNothing = "nothing"
	FromImages  = "images"
	FromLabels  = table.FromLabels // and the images
)

// Learned lists the tables in use whose features may have been learned from some of the dataset's rows.
type Learned []learnedTable

// learnedTable is an input table that may have been learned from some of its own rows.
type learnedTable struct {
	path string
	from string // empty if only its roles suggest it, as when pandas has dropped the metadata
	seen []bool // by the dataset's row
}

// noteLearning records which of the dataset's rows t was learned from. Row i is t's row rows[i].
func (d *Dataset) noteLearning(path string, t *tables.Table, rows []int) {
	from, roles := t.Metadata[LearnedKey], rolesOf(t)
	if from == FromNothing || from == "" && roles == nil {
		return
	}
	seen := slice.Map(rows, func(row int) bool {
		return row >= 0 && (roles == nil || roles[row] == stages.Train || roles[row] == stages.NoRole && from == "")
	})
	d.Learned = append(d.Learned, learnedTable{path, from, seen})
}

// rolesOf returns the role of each of t's rows, or nil if none has one. Where nothing trains, a gallery does.
func rolesOf(t *tables.Table) []stages.Role {
	parsed := map[string]stages.Role{}
	for _, word := range slice.Distinct(t.Roles) {
		parsed[word] = stages.ParseRole(word)
	}
	roles := slice.Map(t.Roles, func(word string) stages.Role { return parsed[word] })
	if !slices.ContainsFunc(roles, func(role stages.Role) bool { return role != stages.NoRole }) {
		return nil
	}
	stages.SettleRoles(roles)
	if !slices.Contains(roles, stages.Train) {
		for row, role := range roles {
			if role == stages.Gallery {
				roles[row] = stages.Train
			}
		}
	}
	return roles
}

// From returns the most that any of the tables in use was learned from.
func (l Learned) From() string {
	from := FromNothing
	for _, t := range l {
		if from != FromLabels {
			from = cmp.Or(t.from, from)
		}
	}
	return from
}

// CheckUnseen refuses folds that test an image whose label went into a table's features.
// Where only the image did, or it cannot be told, it returns a note.
func (l Learned) CheckUnseen(folds []stages.Fold) (notes []string, err error) {
	for _, t := range l {
		if !slices.ContainsFunc(folds, t.isTestedBy) {
			continue
		}
		fix := "export it with --split, and test only the rows whose role is test"
		if slices.Contains(t.seen, false) {
			fix = "test only the rows whose role is test, with the split that it was exported with " +
				"or, if it is the dataset, --split folders"
		}
		switch t.from {
		case FromLabels:
			return nil, fmt.Errorf("%s was learned from the labels of images that this split tests, "+
				"so the accuracy would be far too high; %s", t.path, fix)
		case FromImages:
			notes = append(notes, fmt.Sprintf("%s was learned from images that this split tests, though not from their labels. "+
				"For a strict test, %s.", t.path, fix))
		default:
			notes = append(notes, fmt.Sprintf("This split tests rows whose role in %s is not test. "+
				"If its features were learned from them, the accuracy is too high.", t.path))
		}
	}
	return notes, nil
}

// CheckInner refuses an inner fold that tests an image whose label went into a table's features.
func (l Learned) CheckInner(f stages.Fold) error {
	if path := l.learnedFromLabelsOf(f); path != "" {
		return fmt.Errorf("--select tests training images, and %s was learned from their labels, "+
			"so its choice would be flattered; run without --select", path)
	}
	return nil
}

// CheckCalibration is [Learned.CheckInner] for the fold that sets a threshold for pairs.
func (l Learned) CheckCalibration(f stages.Fold) error {
	if path := l.learnedFromLabelsOf(f); path != "" {
		return fmt.Errorf("the threshold would be set on people whose labels %s was learned from, and their scores are too good for that; "+
			"give the pairs a fold column with two folds or more, so that each sets another's threshold", path)
	}
	return nil
}

// learnedFromLabelsOf returns the path of a table that was learned from the label of an image that f tests, or "".
func (l Learned) learnedFromLabelsOf(f stages.Fold) string {
	for _, t := range l {
		if t.from == FromLabels && t.isTestedBy(f) {
			return t.path
		}
	}
	return ""
}

// isTestedBy reports whether f tests any image that t was learned from.
func (t learnedTable) isTestedBy(f stages.Fold) bool {
	return slices.ContainsFunc(f.Test, func(row int) bool { return t.seen[row] }) ||
		slices.ContainsFunc(f.Pairs, func(pair stages.Pair) bool { return t.seen[pair.A] || t.seen[pair.B] })
}
