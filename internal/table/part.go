package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
)

// opener returns the function that fills in the fields and the scan of a part of the given kind, or nil.
func opener(kind filekind.Kind) func(*part, ReadOptions) error {
	return map[filekind.Kind]func(*part, ReadOptions) error{
		filekind.ArrowFile:   openArrow,
		filekind.ArrowStream: openArrow,
		filekind.Parquet:     openParquet,
		filekind.Npy:         openNpy,
		filekind.Mat:         openMat,
		filekind.Other:       openCSV,
	}[kind]
}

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
		kind := filekind.Of(p.data)
		open := opener(kind)
		if open == nil {
			return kind.Refusal("a table")
		}
		if err := open(p, o); err != nil {
			return err
		}
		return use(p)
	})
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

func damaged(cause error) error { return fmt.Errorf("%w (%w)", errDamaged, cause) }

// survive calls read, and turns a panic into an error. That includes the fault of reading a mapped file that has shrunk.
func survive(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", errDamaged, cause)
		}
	}()
	return read()
}

// cautiousAllocator panics, which can be survived, at a buffer far larger than the file could expand to.
type cautiousAllocator struct {
	memory.Allocator
	largest int64
}

func (p *part) allocator() cautiousAllocator {
	const anyFile, expansion, mostGrowth = 64 << 20, 256, 4 << 30
	size := int64(len(p.data))
	return cautiousAllocator{memory.NewGoAllocator(), min(anyFile+expansion*size, size+mostGrowth)}
}

func (a cautiousAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(a.checked(size)) }

func (a cautiousAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(a.checked(size), b)
}

func (a cautiousAllocator) checked(size int) int {
	if int64(size) > a.largest {
		panic(fmt.Sprintf("a buffer claims %d bytes; if that is right, write the table uncompressed", size))
	}
	return size
}

// The limits on a table, with all its parts.
const (
	maxRows   = 20_000_000
	maxWidth  = 1 << 24
	maxValues = 1 << 34
)

// checkSize refuses a table that is past a limit. A reader calls it as soon as it knows the size.
func checkSize(rows, width int64) error {
	switch {
	case rows > maxRows:
		return fmt.Errorf("the table is past the limit of %d million rows; keep fewer", maxRows/1_000_000)
	case width > maxWidth || rows*width > maxValues:
		return fmt.Errorf("%d rows of %d values are past the limit of %d in a row and %d in all; keep fewer",
			rows, width, maxWidth, int64(maxValues))
	}
	return nil
}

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
