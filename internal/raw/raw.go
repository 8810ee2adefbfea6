//go:build !(mips || mips64 || ppc64 || s390x)

// Package raw views numbers as their bytes, so that large arrays are stored without a
// conversion for each value. Stored data is little-endian, so it builds only for such CPUs.
package raw

import "unsafe"

// Number is a fixed-size number.
type Number interface {
	~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// Bytes returns the memory of values. Writing to it changes them.
func Bytes[T Number](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
