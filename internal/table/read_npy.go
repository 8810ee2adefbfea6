package table

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// LabelsPath returns the file that holds the paths and labels of the rows of a .npy file.
func LabelsPath(npy string) string { return strings.TrimSuffix(npy, filepath.Ext(npy)) + labelsSuffix }

const labelsSuffix = ".labels.csv"

// openNpy reads a NumPy array whose first axis counts the images, and the CSV file beside it that describes them.
func openNpy(p *part, o ReadOptions) error {
	values, axes, err := parseNpy(p.data)
	if err != nil {
		return err
	}
	if err := checkSize(int64(values.rows), 0); err != nil {
		return err
	}
	if o.Admit != nil {
		if err := o.Admit(values.rows, 0); err != nil {
			return err
		}
	}
	// A row of a 2-D array is a flattened picture, whose order does not depend on how the array is stored.
	layout := layoutOf(axes[1:], false)
	layout.ColumnMajor = values.interleaved && layout.Width > 0
	s := section{values.rows, []wholeColumn{values.column("features", layout, p)}}

	var columns []TextColumn
	rows, name := 0, filepath.Base(LabelsPath(p.path))
	err = withPart(LabelsPath(p.path), o, func(labels *part) (err error) {
		p.metadata = labels.metadata
		columns, rows, err = labels.plainColumns(s.rows)
		return err
	})
	const form = "the header label (or path,label) and a line for each row"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("an array has no labels; save them beside it as %s, with %s", name, form)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case rows != s.rows:
		return fmt.Errorf("it has %d rows, and %s has %d below its header (%s); give that file %s",
			s.rows, name, rows, columns[0].Name, form)
	}
	for _, c := range columns {
		s.columns = append(s.columns, textColumn(c.Name, c.Values))
	}
	p.show(s)
	if settings := recordedSettings(p.path); settings != nil {
		p.metadata = settings
	}
	return nil
}

// parseNpy reads the magic bytes, the version, the length of the header, and the header, which is a Python dict.
func parseNpy(data []byte) (values dense, axes []int, err error) {
	data = slices.Clip(data)
	start, size := 10, int(le.Uint16(data[8:]))
	if data[6] > 1 {
		start, size = 12, int(le.Uint32(data[8:]))
	}
	header := strings.NewReplacer(`"`, "'", " ", "").Replace(string(data[start : start+min(size, 1<<16)]))
	entry := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(header) }
	descr, shape := entry(`'descr':(?:'([<>|=])(\w+)|\[)`), entry(`'shape':\(([^)]*)\)`)
	if descr == nil || shape == nil {
		return values, nil, errDamaged
	}
	types := arrow.PrimitiveTypes
	element, ok := map[string]arrow.DataType{
		"f2": arrow.FixedWidthTypes.Float16, "f4": types.Float32, "f8": types.Float64, "b1": types.Uint8,
		"i1": types.Int8, "i2": types.Int16, "i4": types.Int32, "i8": types.Int64,
		"u1": types.Uint8, "u2": types.Uint16, "u4": types.Uint32, "u8": types.Uint64,
	}[descr[2]].(arrow.FixedWidthDataType)
	if !ok {
		return values, nil, errors.New("the array holds objects, records, text or complex numbers; " +
			"save plain numbers, as np.stack(rows).astype(float) gives")
	}
	count := float64(element.Bytes())
	for text := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r == ',' || r == 'L' }) {
		length, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return values, nil, damaged(err)
		}
		axes, count = append(axes, int(length)), count*float64(length)
	}
	values = dense{data: data[start+size:], element: element, bigEndian: descr[1] == ">", interleaved: entry(`'fortran_order':True`) != nil}
	switch {
	case len(axes) < 2:
		return values, nil, fmt.Errorf("the array has the shape (%s); it needs a row for each image", shape[1])
	case count == 0:
		return values, nil, errNoRows
	case count != float64(len(values.data)):
		return values, nil, damaged(fmt.Errorf("the shape (%s) needs %.0f bytes, and there are %d", shape[1], count, len(values.data)))
	}
	values.rows = axes[0]
	return values, axes, nil
}
