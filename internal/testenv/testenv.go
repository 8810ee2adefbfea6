// Package testenv finds what some tests need from outside the repository.
// Where it is absent the test skips, except in CI, where a skip would hide a gap.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the repository's top folder.
func Root() string { return root }

// root is found as the test starts in its package's folder, before it can move elsewhere.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Shared returns the path of real data, such as "data/orl". It looks in $RUNPIPE_SHARED,
// or else in the folder "shared" beside the repository.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("RUNPIPE_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "real data at "+path)
	}
	return path
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on the PATH")
	}
	return path
}

// Missing skips the test for want of something, or fails it when $RUNPIPE_NO_SKIP is set, as it is by .ci/run.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("RUNPIPE_NO_SKIP") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
