//go:build !amd64 || purego

package kernel

func best() Set { return Portable }

const hasSpareAdders = false
