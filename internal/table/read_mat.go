package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/matfile"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
)

var matTypes = map[matfile.Type]arrow.DataType{
	matfile.Int8: arrow.PrimitiveTypes.Int8, matfile.Uint8: arrow.PrimitiveTypes.Uint8,
	matfile.Int16: arrow.PrimitiveTypes.Int16, matfile.Uint16: arrow.PrimitiveTypes.Uint16,
	matfile.Int32: arrow.PrimitiveTypes.Int32, matfile.Uint32: arrow.PrimitiveTypes.Uint32,
	matfile.Int64: arrow.PrimitiveTypes.Int64, matfile.Uint64: arrow.PrimitiveTypes.Uint64,
	matfile.Float32: arrow.PrimitiveTypes.Float32, matfile.Float64: arrow.PrimitiveTypes.Float64,
}

// Variables says which variables of a MATLAB file are meant. That must be known to tell which axis of an array counts the images.
type Variables struct {
	Features            string // the name that the user gave, if any
	IsLabel, IsFeatures func(name string) bool
	NeedsLabels         bool
}

// openMat makes a table of a MATLAB file: a column of each variable that has a value or a row for every image.
// Variables such as Xtrain, ytrain, Xtest and ytest become the columns X, y and role, and so do trainIdx and testIdx.
func openMat(p *part, options ReadOptions) error {
	o := options.Variables
	variables, err := matfile.Read(p.data, cmp.Or(2*options.Memory, math.MaxInt64))
	if err != nil {
		return err
	}
	o.Features = strings.TrimSuffix(strings.TrimSuffix(o.Features, firstAxis), lastAxis)
	train, test := sidesOf(variables)
	if train != nil && !slices.ContainsFunc(variables, func(v matfile.Variable) bool { return v.Name == o.Features }) {
		return p.showSides(train, test, o)
	}
	split := slice.Filter(variables, isSplitVariable)
	variables = slices.DeleteFunc(variables, isSplitVariable)
	if split != nil && !slices.ContainsFunc(variables, isMatrix) {
		return errors.New("it holds a split, and no features; " +
			"give the table as the dataset, and this file or its folder with --split file:path=F")
	}
	s, err := p.matSection(variables, o)
	if err != nil {
		return err
	}
	if split != nil {
		roles, err := matRoles(split, s.rows)
		if err != nil {
			p.notes = append(p.notes, "the file's own split is not used: "+err.Error())
		} else {
			s.columns = append(s.columns, textColumn("role", roles))
		}
	}
	p.show(s)
	return nil
}

// Where either end of an array could count the images, it gives two columns, whose names end so. The user then chooses with --features.
const firstAxis, lastAxis = ".first_axis", ".last_axis"

// isMatrix reports whether v is numbers along two axes or more.
func isMatrix(v matfile.Variable) bool { return v.Data != nil && slices.Max(v.Dims) < v.Len() }

// isLarger reports whether v, which need not have been read, has more elements than other.
func isLarger(v, other matfile.Variable) bool {
	count := 1.0
	for _, length := range v.Dims {
		count *= float64(length)
	}
	return count > float64(other.Len())
}

// matSection counts the images, and returns the variables that describe them all.
// The labels tell which axis of the features counts the images.
func (p *part) matSection(variables []matfile.Variable, o Variables) (section, error) {
	var features matfile.Variable
	var lengths, labelLengths []int // of the vectors
	variables = slices.Clone(variables)
	for i, v := range variables {
		isLabel := o.IsLabel(v.Name)
		if isLabel && isMatrix(v) {
			v = fromOneHot(v)
			variables[i] = v
		}
		switch {
		case v.Unread != "" && (v.Name == o.Features || isLabel || o.IsFeatures(v.Name)):
			return section{}, fmt.Errorf("the variable %s is %s", v.Name, v.Unread)
		case !isMatrix(v) && isLabel:
			labelLengths = append(labelLengths, v.Len())
		case !isMatrix(v) && v.Len() > 1:
			lengths = append(lengths, v.Len())
		case isMatrix(v) && (v.Name == o.Features || features.Name != o.Features && v.Len() > features.Len() || features.Data == nil):
			features = v
		}
	}
	if labelLengths != nil {
		lengths = labelLengths
	}
	var s section
	if features.Data == nil && lengths != nil { // only columns, as for --meta
		s.rows = slices.Max(lengths)
	}
	for _, axis := range imageAxes(features) {
		if s.rows == 0 && slices.Contains(lengths, features.Dims[axis]) {
			s.rows = features.Dims[axis]
		}
	}
	if s.rows == 0 {
		return s, whyNoImages(variables)
	}
	if err := checkSize(int64(s.rows), 0); err != nil {
		return s, err
	}
	for _, v := range variables {
		switch {
		case v.Unread != "" && features.Data == nil && o.NeedsLabels && slices.Contains(v.Dims, s.rows):
			return s, fmt.Errorf("the variable %s is %s", v.Name, v.Unread)
		case v.Unread != "" && features.Data != nil && o.Features == "" && !o.IsFeatures(features.Name) &&
			(v.TooLarge || slices.Contains(v.Dims, s.rows) && isLarger(v, features)):
			return s, fmt.Errorf("the variable %s is %s; or, if the smaller %s holds the features, name it with --features",
				v.Name, v.Unread, features.Name)
		case !isMatrix(v) && v.Len() == s.rows:
			s.columns = append(s.columns, textColumn(v.Name, matTexts(v)))
		default:
			s.columns = append(s.columns, p.arrayColumns(v, s.rows)...)
		}
	}
	return s, nil
}

// whyNoImages explains variables among which no labels fit the features.
func whyNoImages(variables []matfile.Variable) error {
	for _, v := range variables {
		if isMatrix(v) && fromOneHot(v).Texts != nil {
			return fmt.Errorf("it has no vector of labels, but %s is a matrix with one 1 for each image; "+
				"if those are the labels, add --label-column %[1]s", v.Name)
		}
	}
	return fmt.Errorf("it needs a matrix of features, such as fea, and a vector with a label for each of its rows or columns, "+
		"such as gnd; it has %s", describeVariables(variables))
}

// arrayColumns returns a column for each axis of v that could count the images.
func (p *part) arrayColumns(v matfile.Variable, rows int) (columns []wholeColumn) {
	axes := slice.Filter(imageAxes(v), func(axis int) bool { return v.Dims[axis] == rows })
	if len(axes) == 2 && v.Name == "fea" && len(v.Dims) == 2 { // the benchmarks that use this name have a row for each image
		axes = axes[:1]
	}
	for _, axis := range axes {
		values := dense{data: v.Data, element: matTypes[v.Type].(arrow.FixedWidthDataType), rows: rows, interleaved: axis == 0}
		c := values.column(v.Name, layoutOf(slices.Delete(slices.Clone(v.Dims), axis, axis+1), true), p)
		c.axis = lastAxis
		if axis == 0 {
			c.axis = firstAxis
		}
		if len(axes) > 1 {
			c.field.Name += c.axis
		}
		columns = append(columns, c)
	}
	return columns
}

// imageAxes returns the axes of a matrix that could count images, the likelier first.
func imageAxes(v matfile.Variable) []int {
	switch {
	case !isMatrix(v):
		return nil
	case len(v.Dims) == 2:
		return []int{0, 1}
	}
	return []int{len(v.Dims) - 1, 0}
}

// fromOneHot turns a matrix with a single 1 for each image into the places of those, counted from 1. Any other stays as it is.
func fromOneHot(v matfile.Variable) matfile.Variable {
	if len(v.Dims) != 2 || slices.Max(v.Dims) > maxRows {
		return v
	}
	labels, ones := make([]string, slices.Max(v.Dims)), 0
	for i := range v.Len() {
		image, class := i%v.Dims[0], i/v.Dims[0]
		if v.Dims[1] > v.Dims[0] {
			image, class = class, image
		}
		if value := v.Number(i); value == 1 {
			labels[image], ones = fmt.Sprint(class+1), ones+1
		} else if value != 0 && value != -1 {
			return v
		}
	}
	if ones != len(labels) || slices.Contains(labels, "") {
		return v
	}
	return matfile.Variable{Name: v.Name, Dims: []int{len(labels), 1}, Texts: labels}
}

func matTexts(v matfile.Variable) []string {
	if v.Texts != nil {
		return v.Texts
	}
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = v.Text(i)
	}
	return texts
}

func describeVariables(variables []matfile.Variable) string {
	described := slice.Map(variables, func(v matfile.Variable) string {
		size := strings.Join(slice.Map(v.Dims, strconv.Itoa), "x")
		return fmt.Sprintf("%s (%s)", v.Name, cmp.Or(v.Unread, size))
	})
	return cmp.Or(prose.Few(described, 10), "no variables")
}
