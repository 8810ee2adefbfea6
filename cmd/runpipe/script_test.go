package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on the PATH as runpipe, so that any test can start the real program.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"runpipe": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireUniqueNames: true})
}
