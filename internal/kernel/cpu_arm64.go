//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func best() Set {
	if cpu.ARM64.HasASIMDDP {
		return NEON
	}
	return Portable
}

const hasSpareAdders = false
