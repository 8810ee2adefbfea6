//go:build !unix

package table

import "os"

// mapFile returns a file's bytes, which this system has to read whole.
func mapFile(file *os.File) ([]byte, error) { return os.ReadFile(file.Name()) }

func unmap([]byte)  {}
func forget([]byte) {}
