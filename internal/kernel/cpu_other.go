//go:build !(amd64 || arm64) || purego

package kernel

func best() Set { return Portable }

const hasSpareAdders = false
