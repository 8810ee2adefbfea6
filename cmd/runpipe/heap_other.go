//go:build !linux

package main

func adviseHugePages([]byte) {}

func limitsAddressSpace() bool { return false }
