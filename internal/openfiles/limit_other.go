//go:build !unix

package openfiles

// limit returns how many files the process may have open. Windows allows millions.
func limit() int64 { return 1 << 20 }
