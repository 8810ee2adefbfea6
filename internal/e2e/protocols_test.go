package e2e

import (
	"path/filepath"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// TestProtocolsAgreeWithNumPy runs a gallery, pairs and subgroups on real faces, beside independent versions of them.
func TestProtocolsAgreeWithNumPy(t *testing.T) {
	t.Parallel()
	for check, data := range map[string][]string{
		"gallery":  {"orl"},
		"pairs":    {"lfw-wild", "lfw-wild.pairs.txt"},
		"lighting": {"yaleb"},
	} {
		t.Run(check, func(t *testing.T) {
			args := []string{filepath.Join(testenv.Root(), "internal", "e2e", "testdata", "check_protocols.py"), check}
			for _, name := range data {
				args = append(args, testenv.Shared(t, "data/"+name))
			}
			newFolder(t).python(args...)
		})
	}
}
