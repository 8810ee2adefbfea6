//go:build !race

package main

import (
	"os/exec"
	"slices"
	"testing"
)

// The race detector's own address space is far beyond any such limit.
func TestASmallRunStartsUnderALimitOnAddressSpace(t *testing.T) {
	t.Parallel()
	args := slices.Concat([]string{"-c", `ulimit -v 2097152 && exec runpipe "$@"`, "sh"},
		runOnNewFaces(t, "--fit lda --memory 4GiB --workers 2 --artifacts"), []string{t.TempDir()})
	for range 10 { // Where the heap lies differs from one start to the next.
		if out, err := exec.Command("sh", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.500s", err, out)
		}
	}
}
