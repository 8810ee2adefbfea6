// Package wire frames the fields of stored records: a number is a varint, and
// a string or a list is its length and then its content. The same values give the same bytes.
package wire

import (
	"encoding/binary"
	"io"
)

// AppendInt appends a number that is not negative.
func AppendInt(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// AppendString appends s after its length.
func AppendString(b []byte, s string) []byte { return append(AppendInt(b, len(s)), s...) }

// AppendBytes appends field after its length.
func AppendBytes(b, field []byte) []byte { return append(AppendInt(b, len(field)), field...) }

// AppendStrings appends a list of strings after its length.
func AppendStrings(b []byte, list []string) []byte {
	b = AppendInt(b, len(list))
	for _, s := range list {
		b = AppendString(b, s)
	}
	return b
}

// Reader takes fields off the front of a record. Past the end it returns zero values and sets [Reader.Err].
type Reader struct {
	rest []byte
	err  error
}

// NewReader returns a reader of data.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err reports whether the record was cut short.
func (r *Reader) Err() error { return r.err }

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest returns the bytes that are left.
func (r *Reader) Rest() []byte { return r.take(len(r.rest)) }

func (r *Reader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.rest, r.err = nil, io.ErrUnexpectedEOF
		return nil
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

// Fill reads len(dst) bytes into dst.
func (r *Reader) Fill(dst []byte) { copy(dst, r.take(len(dst))) }

// Int reads a number.
func (r *Reader) Int() int {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		n = -1
	}
	r.take(n)
	return int(v)
}

// Bytes reads a field, sharing the record's storage.
func (r *Reader) Bytes() []byte { return r.take(r.Int()) }

// String reads a string.
func (r *Reader) String() string { return string(r.Bytes()) }

// Strings reads a list of strings.
func (r *Reader) Strings() []string {
	var list []string
	for n := r.Int(); n > 0 && r.err == nil; n-- {
		list = append(list, r.String())
	}
	return list
}
