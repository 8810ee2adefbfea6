package table

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// Features is a feature table to write, or a batch of its rows. Paths, Labels and Roles are nil where there is no such column.
type Features struct {
	Paths, Labels, Roles []string
	Columns              []TextColumn // further ones
	Values               linalg.Matrix
	Metadata             map[string]string
}

// texts returns the text columns that f has. A further column is renamed if it would be read back as something else.
func (f *Features) texts() []TextColumn {
	texts := []TextColumn{{Name: "path", Values: f.Paths}, {Name: "label", Values: f.Labels}, {Name: "role", Values: f.Roles}}
	for _, c := range f.Columns {
		name := strings.ToLower(c.Name)
		isFeature := name == listColumn || name != "f" && Stem(name) == "f"
		if isFeature || name == "path" || name == "label" || name == "role" || name == "split" && f.Roles == nil {
			c.Name += "_"
		}
		texts = append(texts, c)
	}
	return slices.DeleteFunc(texts, func(c TextColumn) bool { return c.Values == nil })
}

// Slice returns the rows lo to hi of f's text columns, with the given values as their features.
func (f *Features) Slice(lo, hi int, values linalg.Matrix) *Features {
	cut := func(texts []string) []string {
		if texts == nil {
			return nil
		}
		return texts[lo:hi]
	}
	columns := slice.Map(f.Columns, func(c TextColumn) TextColumn { return TextColumn{c.Name, cut(c.Values), c.Type} })
	return &Features{cut(f.Paths), cut(f.Labels), cut(f.Roles), columns, values, f.Metadata}
}

const listColumn = "features"
