package table

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
)

// NamedBinary reports whether a file's name promises a table in a binary format, so that a damaged one is not mistaken for text.
func NamedBinary(path string) bool {
	return slices.Contains([]string{".arrow", ".arrows", ".feather", ".ipc", ".parquet", ".pq", ".npy", ".mat"}, extensionOf(path))
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// bandBytes is about how much of a table a reader hands over at once.
const bandBytes = 8 << 20

// part is one open file of a table. Whatever its format, it shows its columns as Arrow arrays, a band
// of rows at a time, so that all the rest is written once.
//
// The libraries panic on some damaged files, so whoever opens or scans a part does it through [survive].
type part struct {
	path string
	file *os.File
	data []byte // the whole file, mapped

	fields   []arrow.Field
	metadata map[string]string
	rows     int // as far as is known: a CSV file has only an estimate, once its scan has begun
	// scan calls visit with the given columns of each band of rows in turn. No band is empty, and
	// the arrays last only for the call. A column that its field calls numbers may come as their text.
	scan func(ctx context.Context, columns []int, visit func(band []arrow.Array) error) error

	layouts map[string]Layout // of the columns that were arrays, by name
	// untyped says that the file does not tell a plain column's type, so that its cells must.
	untyped          bool
	bare, headerless bool // see [Head]
	notes            []string
	createdBy        string // the library that wrote a Parquet file
}

// withPart opens the table at path for the length of a call to use.
func withPart(path string, o ReadOptions, use func(*part) error) error {
	return withMapped(path, func(p *part) error {
		if err := p.open(o); err != nil {
			return err
		}
		return use(p)
	})
}

// open fills in p's fields and its scan, by the format that the file's first bytes show.
func (p *part) open(o ReadOptions) error {
	switch kind := filekind.Of(p.data); kind {
	case filekind.ArrowFile, filekind.ArrowStream:
		return openArrow(p, o)
	case filekind.Parquet:
		return openParquet(p, o)
	case filekind.Npy:
		return openNpy(p, o)
	case filekind.Mat:
		return openMat(p, o)
	case filekind.Other:
		return openCSV(p, o)
	default:
		return kind.Refusal("a table")
	}
}

// withMapped gives use a part that has only its file and that file's bytes.
func withMapped(path string, use func(*part) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	defer file.Close()
	p := &part{path: path, file: file}
	if p.data, err = mapFile(file); err != nil {
		return err
	}
	defer unmap(p.data)
	return survive(func() error { return use(p) })
}

// forget lets go of the pages of a mapped file that have been read.
func (p *part) forget() {
	if p.file != nil && len(p.data) > bandBytes {
		forget(p.data)
	}
}

func (p *part) names() []string {
	return slice.Map(p.fields, func(field arrow.Field) string { return field.Name })
}

var (
	errEnough  = errors.New("no more rows are wanted")
	errNoRows  = errors.New("the table has no rows; it needs one for each image")
	errDamaged = errors.New("the table is damaged or cut short; write or copy it again")
)

// addConstant adds a column that has one value for all of p's rows, unless p has its own of that name.
func (p *part) addConstant(name, value string) {
	if slices.Contains(p.names(), name) {
		return
	}
	added, scan := len(p.fields), p.scan
	p.fields = append(p.fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String})
	p.scan = func(ctx context.Context, columns []int, visit func([]arrow.Array) error) error {
		at := slices.Index(columns, added)
		if at < 0 {
			return scan(ctx, columns, visit)
		}
		others := slices.Delete(slices.Clone(columns), at, at+1)
		if len(others) == 0 { // any column will do to count the rows
			others = []int{0}
		}
		return scan(ctx, others, func(band []arrow.Array) error {
			rows := band[0].Len()
			constant := textColumn(name, slices.Repeat([]string{value}, rows)).band(0, rows)
			return visit(slices.Insert(band[:len(columns)-1], at, constant))
		})
	}
}
