package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
)

// choice says what the columns of a user's table are for. A column that it lacks is -1.
type choice struct {
	path, label, role int
	features          candidate
	further           []int // the other plain columns
	notes             []string
}

// columnsShown is how many columns a message names.
const columnsShown = 5

var (
	pathNames  = []string{"path", "filepath", "imagepath", "imgpath", "relativepath", "paths", "file", "filename", "filenames", "imagefile", "imagename", "files"}
	labelNames = []string{
		"label", "labels", "gnd", "class", "classes", "classname", "classid", "person", "personid", "personname", "subject", "subjectid",
		"identity", "category", "target", "targets", "y",
	}
)

// plainName drops what varies between spellings of a heading, and the struct that a column is in.
func plainName(name string) string {
	name = strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-#:*", r) {
			return -1
		}
		return r
	}, name)
}

func isLabelName(name string) bool { return slices.Contains(labelNames, plainName(name)) }

func chooseColumns(ctx context.Context, p *part, o ReadOptions) (*choice, error) {
	names := p.names()
	if holdsResults(names) {
		return nil, errors.New("the table holds predictions or scores, not features; write features with `runpipe export DATASET --to FILE`")
	}
	const longestKept = 16
	if p.headerless {
		return nil, errors.New("its first line is a row of numbers; put a header above it that names the columns, as in label,f0,f1")
	}
	c := &choice{}
	var err error
	if c.path, c.role, err = pathAndRole(p); err != nil {
		return nil, err
	}
	if c.label, err = labelColumn(p, o.LabelColumn); err != nil {
		return nil, err
	}
	indexes := pandasIndexes(p.metadata)
	var free []int
	for i, name := range names {
		isIndex := name == "" || slices.Contains(indexes, name) && name != o.Features && isNumber(p.fields[i].Type) ||
			strings.HasPrefix(name, "__index_level_") || strings.HasPrefix(name, "Unnamed: ")
		if !isIndex && i != c.path && i != c.role && i != c.label {
			free = append(free, i)
		}
	}
	if o.Features != "" {
		c.features, err = namedFeatures(p, free, o.Features)
	} else {
		c.features, c.notes, err = likeliestFeatures(ctx, p, free)
	}
	if err != nil {
		return nil, err
	}
	if err := checkSeriesAreNumeric(p.fields, c.features.columns); err != nil {
		return nil, err
	}
	free = slices.DeleteFunc(free, func(i int) bool { return c.features.has(i) || !isPlain(p.fields[i].Type) })
	if c.label < 0 {
		c.label, err = guessLabel(p, free)
		if c.label >= 0 && !p.bare {
			c.notes = append(c.notes, "the labels are in the column "+names[c.label])
		}
	}
	c.further = withoutLongSeries(names, slices.DeleteFunc(free, func(i int) bool { return i == c.label }), longestKept)
	if err != nil && o.NeedsLabels {
		return nil, err
	}
	return c, nil
}

// holdsResults recognises runpipe's tables of predictions and of scores, whose numbers would give the labels away.
func holdsResults(names []string) bool {
	has := func(name string) bool { return slices.Contains(names, name) }
	return has("score") && (has("predicted") && has("rank") || has("path1") && has("same") || has("candidate") && has("genuine"))
}

// named returns the column that has a name in any letter case, or -1.
func named(p *part, name string) (int, error) {
	found := slice.Where(p.fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
	switch {
	case len(found) == 0:
		return -1, nil
	case len(found) > 1:
		return -1, fmt.Errorf("two columns are named %s; drop one", name)
	}
	if field := p.fields[found[0]]; !isPlain(field.Type) && !isBinary(field.Type) {
		return -1, fmt.Errorf("column %q holds %s, not text or numbers; convert it with df[%[1]q].astype(str)", field.Name, field.Type)
	}
	return found[0], nil
}

func pathAndRole(p *part) (path, role int, err error) {
	if path, err = named(p, "path"); err != nil {
		return -1, -1, err
	}
	if role, err = named(p, "role"); role < 0 && err == nil {
		if role, _ = named(p, "split"); role >= 0 && isNumber(p.fields[role].Type) {
			role = -1
		}
	}
	return path, role, err
}

// labelColumn returns the column that the user names, or else the one called label, or else -1.
func labelColumn(p *part, wanted string) (int, error) {
	if wanted == "" {
		return named(p, "label")
	}
	column := slices.Index(p.names(), wanted)
	if column < 0 || !isPlain(p.fields[column].Type) && !isBinary(p.fields[column].Type) {
		plain := slice.Where(p.fields, func(f arrow.Field) bool { return isPlain(f.Type) && !isNumbered(f.Name) })
		return -1, fmt.Errorf("--label-column %s is not one of its columns of text or numbers: %s", wanted, prose.FewOf(p.names(), plain, 4*columnsShown))
	}
	return column, nil
}

// guessLabel returns the only free column that has a usual name for labels, or the only one that a bare array has beside it.
func guessLabel(p *part, free []int) (int, error) {
	names := p.names()
	likely := slice.Filter(free, func(i int) bool {
		isPlace := plainName(names[i]) == "y" && slices.Contains(names, "x") && !p.bare
		return isLabelName(names[i]) && !isPlace
	})
	if len(likely) == 0 && p.bare {
		likely = slice.Filter(free, func(i int) bool { return !slices.Contains(pathNames, plainName(names[i])) })
	}
	switch {
	case len(likely) == 1:
		return likely[0], nil
	case len(likely) > 1:
		return -1, fmt.Errorf("the labels could be in any of the columns %s; name the right one with --label-column", prose.FewOf(names, likely, columnsShown))
	}
	return -1, fmt.Errorf("it has no column named label (besides the features it has: %s); name the right one with --label-column, or use the table beside the images with --project table:path=%s",
		cmp.Or(prose.FewOf(names, free, 2*columnsShown), "none"), p.path)
}

// withoutLongSeries drops sets of features, which would be costly to keep as text and say nothing about an image.
func withoutLongSeries(names []string, columns []int, longest int) []int {
	members := countSeries(names, columns)
	return slices.DeleteFunc(columns, func(i int) bool { return isNumbered(names[i]) && members[stemOf(names[i])] > longest })
}

// pandasIndexes returns the columns that hold a data frame's index.
func pandasIndexes(metadata map[string]string) []string {
	var pandas struct {
		Names []string `json:"index_columns"`
	}
	_ = json.Unmarshal([]byte(metadata["pandas"]), &pandas) // a range index is an object, not a name, and has no column
	return pandas.Names
}

// classNames returns the names for which a Hugging Face table's column holds numbers, if it has any.
func classNames(metadata map[string]string, column string) []string {
	var hub struct {
		Info struct {
			Features map[string]struct{ Names []string }
		}
	}
	_ = json.Unmarshal([]byte(metadata["huggingface"]), &hub) // other features have other shapes, and are passed over
	return hub.Info.Features[column].Names
}

// className returns the name of the class with the given number. Hugging Face gives an unlabelled row the number -1.
func className(names []string, number string) string {
	switch class, err := strconv.Atoi(number); {
	case err != nil || class >= len(names):
		return number
	case class < 0:
		return ""
	default:
		return names[class]
	}
}
