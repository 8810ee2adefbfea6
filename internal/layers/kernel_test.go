package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// kernelUsers may import internal/kernel. All other packages reach it through linalg, and so know nothing of instruction sets.
var kernelUsers = []string{
	"internal/linalg",
	"stages/internal/twins", // multiplies thumbnails that are too small to repay linalg's packing
}

func TestFewPackagesImportTheKernels(t *testing.T) {
	const format = `{{$from := .ImportPath}}{{range .Imports}}{{if eq . "` + module + `internal/kernel"}}{{$from}}{{end}}{{end}}`
	list := exec.Command(testenv.Program(t, "go"), "list", "-f", format, "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for path := range strings.FieldsSeq(string(out)) {
		if from := strings.TrimPrefix(path, module); !slices.Contains(kernelUsers, from) {
			t.Errorf("%s imports internal/kernel; call linalg instead", from)
		}
	}
}
