package e2e

import (
	"path/filepath"
	"testing"

	"example.com/runpipe/internal/testenv"
)

func TestBaselinesAgreeWithNumPy(t *testing.T) {
	newFolder(t).python(filepath.Join(testenv.Root(), "internal", "e2e", "testdata", "check_baselines.py"))
}
