package main

import "golang.org/x/sys/unix"

// adviseHugePages asks for 2 MiB pages under block. It is only advice, so a refusal does not matter.
func adviseHugePages(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }
