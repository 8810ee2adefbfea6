package main

import "golang.org/x/sys/unix"

// adviseHugePages asks for 2 MiB pages under block. It is only advice, so a refusal does not matter.
func adviseHugePages(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }

// limitsAddressSpace reports whether `ulimit -v` or a cluster has set a limit, against which even untouched memory counts.
func limitsAddressSpace() bool {
	var space, data unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_AS, &space)
	_ = unix.Getrlimit(unix.RLIMIT_DATA, &data)
	return min(space.Cur, data.Cur) != unix.RLIM_INFINITY
}
