// Package openfiles keeps the process within its limit on open files, which may be as low as 64.
package openfiles

import (
	"errors"
	"sync/atomic"
	"syscall"
	"time"
)

// kept counts the files that stay open only to save time.
var kept atomic.Int64

// Keep reports whether one more file may stay open between its uses. Such files take at most
// a quarter of the limit. After true, the caller calls [Release] when it closes the file.
func Keep() bool {
	if kept.Add(1) <= limit()/4 {
		return true
	}
	Release()
	return false
}

// Release undoes a successful [Keep].
func Release() { kept.Add(-1) }

// Exhausted reports whether err says that too many files are open, which is no fault of the file.
func Exhausted(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// Retry calls open until it finds room for its file, for up to some seconds.
// Other workers hold their files only for a moment, so it seldom waits long.
func Retry[T any](open func() (T, error)) (T, error) {
	for pause := time.Millisecond; ; pause += pause / 4 {
		value, err := open()
		if err == nil || !Exhausted(err) || pause > 2*time.Second {
			return value, err
		}
		time.Sleep(pause)
	}
}
