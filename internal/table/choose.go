package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/prose"
)

// choice says what the columns of a user's table are for.
type choice struct {
	texts    map[string]int // by one of textColumns
	features []int
	notes    []string
}

// bookkeeping are names of numeric columns that describe a row. As a feature, one of them could give its label away.
var bookkeeping = []string{
	"id", "idx", "index", "level", "unnamed", "row", "fold", "split", "group", "session",
	"target", "class", "label", "labels", "subject", "person", "identity",
}

func chooseColumns(schema *arrow.Schema) (*choice, error) {
	if holdsResults(schema) {
		return nil, errors.New("the table holds predictions or scores, not features; write features with `runpipe export DATASET --to FILE`")
	}
	c := &choice{texts: map[string]int{}}
	indexes := pandasIndexes(schema)
	var lists, scalars []int
	names := make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		names[i] = field.Name
		switch name := strings.ToLower(field.Name); {
		case slices.Contains(textColumns[:], name):
			if _, repeated := c.texts[name]; repeated {
				return nil, fmt.Errorf("two columns are named %s; drop one", name)
			}
			if !isText(field.Type) {
				return nil, fmt.Errorf("column %q holds %s, not text or numbers; convert it with df[%[1]q].astype(str)", field.Name, field.Type)
			}
			c.texts[name] = i
		case slices.Contains(indexes, field.Name), strings.HasPrefix(name, "__index_level_"):
		case isList(field.Type):
			lists = append(lists, i)
		case isNumber(field.Type):
			scalars = append(scalars, i)
		}
	}
	if _, hasRole := c.texts["role"]; !hasRole {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "split") }); i >= 0 && !slices.Contains(scalars, i) && isText(schema.Field(i).Type) {
			c.texts["role"] = i
		}
	}
	guessed := false
	c.features = lists
	if len(lists) > 1 {
		return nil, fmt.Errorf("the columns %s all hold lists; keep the one that holds the features", prose.FewOf(names, lists, columnsShown))
	}
	if len(lists) == 0 {
		c.features, guessed = scalarFeatures(names, scalars, func(i int) bool { return arrow.IsInteger(schema.Field(i).Type.ID()) })
		if err := checkSeriesAreNumeric(schema, c.features); err != nil {
			return nil, err
		}
	}
	if len(c.features) == 0 {
		return nil, errors.New("the table has no features; it needs numeric columns f0, f1... or one column of lists of numbers")
	}
	unused := slices.DeleteFunc(scalars, func(i int) bool { _, used := slices.BinarySearch(c.features, i); return used })
	if len(unused) > 0 {
		c.notes = []string{fmt.Sprintf("numeric columns that are not used as features: %s (the features are %s)",
			prose.FewOf(names, unused, columnsShown), prose.FewOf(names, c.features, columnsShown))}
	} else if guessed {
		c.notes = []string{"every numeric column is used as a feature: " + prose.FewOf(names, c.features, columnsShown)}
	}
	return c, nil
}

// holdsResults recognises runpipe's tables of predictions and of scores, whose numbers would give the labels away.
func holdsResults(schema *arrow.Schema) bool {
	return schema.HasField("score") && (schema.HasField("predicted") && schema.HasField("rank") || schema.HasField("candidate") && schema.HasField("genuine"))
}

// series returns what precedes the number that ends a name, as f does in f12.
func series(name string) (stem string, numbered bool) {
	stem = strings.TrimRight(name, "0123456789")
	return stem, stem != name
}

// scalarFeatures picks the numeric columns of the first kind that the table has: f0, f1...; 0, 1...;
// other numbered series, such as pc1, pc2...; any but the bookkeeping. That last is a guess,
// in which whole numbers among fractions are taken for codes, since one could be the label by another name.
func scalarFeatures(names []string, numeric []int, isInteger func(int) bool) (columns []int, guessed bool) {
	members := map[string]int{}
	for _, i := range numeric {
		if stem, numbered := series(names[i]); numbered {
			members[stem]++
		}
	}
	var ours, bare, inSeries, named []int
	for _, i := range numeric {
		switch stem, numbered := series(names[i]); {
		case numbered && stem == "f":
			ours = append(ours, i)
		case numbered && stem == "":
			bare = append(bare, i)
		case isBookkeeping(stem), names[i] == "y": // y0, y1... are coordinates
		case numbered && members[stem] > 1:
			inSeries = append(inSeries, i)
		default:
			named = append(named, i)
		}
	}
	for _, columns := range [][]int{ours, bare, inSeries} {
		if len(columns) > 0 {
			return columns, false
		}
	}
	if fractions := slices.DeleteFunc(slices.Clone(named), isInteger); len(fractions) > 0 {
		return fractions, true
	}
	return named, true
}

func isBookkeeping(stem string) bool {
	stem = strings.TrimRight(strings.ToLower(stem), "_: ")
	return slices.Contains(bookkeeping, stem) || strings.HasSuffix(stem, "_id")
}

// checkSeriesAreNumeric refuses a column of text, say, among f0, f1...: passing over it would lose a feature.
func checkSeriesAreNumeric(schema *arrow.Schema, features []int) error {
	stems := map[string]bool{}
	for _, i := range features {
		if stem, numbered := series(schema.Field(i).Name); numbered {
			stems[stem] = true
		}
	}
	for _, field := range schema.Fields() {
		if stem, numbered := series(field.Name); numbered && stems[stem] && !isNumber(field.Type) {
			return fmt.Errorf("column %q holds %s, not numbers; convert it with df[%[1]q].astype(float)", field.Name, field.Type)
		}
	}
	return nil
}

// pandasIndexes returns the columns that hold a data frame's index.
func pandasIndexes(schema *arrow.Schema) []string {
	var pandas struct {
		Names []string `json:"index_columns"`
	}
	text, _ := schema.Metadata().GetValue("pandas")
	_ = json.Unmarshal([]byte(text), &pandas) // a range index is an object, not a name, and has no column
	return pandas.Names
}

// columnsShown is how many columns a message names.
const columnsShown = 5
