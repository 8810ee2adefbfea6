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

// Take views the start of data as n numbers, and returns the bytes that are left. Data must lie at a multiple of a number's size.
func Take[T Number](data []byte, n int) (values []T, rest []byte) {
	if n == 0 {
		return nil, data
	}
	var one T
	size := n * int(unsafe.Sizeof(one))
	return unsafe.Slice((*T)(unsafe.Pointer(&data[:size:len(data)][0])), n), data[size:]
}
