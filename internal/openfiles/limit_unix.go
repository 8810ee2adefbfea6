//go:build unix

package openfiles

import "syscall"

// limit returns how many files the process may have open.
func limit() int64 {
	var l syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &l) // a limit of zero only keeps no file open
	return int64(min(l.Cur, 1<<20))
}
