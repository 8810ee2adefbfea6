// Package e2e tests the built program as its users meet it: from a shell, from Python and through the docs.
package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// binDir holds the program, and comes first on the PATH of all that the tests start.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "runpipe-e2e-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var build = sync.OnceValue(func() error {
	// The test cache cannot see what the compiler or Python reads. It does see what a test stats.
	err := walkRepository(func(path string) { _, _ = os.Stat(path) })
	if err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-pgo=off", "-ldflags=-w", "-o", binDir, "./cmd/runpipe")
	cmd.Dir = testenv.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
})

// walkRepository visits the files that are neither hidden nor output.
func walkRepository(visit func(path string)) error {
	root := testenv.Root()
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			visit(path)
		case path != root && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path == filepath.Join(root, "artifacts"), path == filepath.Join(root, "dist"):
			return fs.SkipDir
		}
		return nil
	})
}

// folder is a user's working folder, empty at first.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	t.Helper()
	if testing.Short() {
		t.Skip("builds the program")
	}
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return folder{t, t.TempDir()}
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (f folder) try(program string, args ...string) outcome {
	f.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(f.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.dir, &stdout, &stderr
	folders := []string{binDir, filepath.Dir(os.Getenv("RUNPIPE_PYTHON")), os.Getenv("PATH")}
	cmd.Env = append(cmd.Environ(), "PATH="+strings.Join(folders, string(os.PathListSeparator)), "PYTHONDONTWRITEBYTECODE=1")
	// The tests already run side by side, so NumPy's own threads would only spin.
	cmd.Env = append(cmd.Env, "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1")
	err := cmd.Run()
	if cmd.ProcessState == nil {
		f.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (f folder) must(program string, args ...string) outcome {
	f.Helper()
	o := f.try(program, args...)
	if o.status != 0 {
		f.Fatalf("%s %s\nexit status %d\n%s%s", filepath.Base(program), strings.Join(args, " "), o.status, o.stdout, o.stderr)
	}
	return o
}

// runpipe runs the program on arguments that are parted by spaces.
func (f folder) runpipe(args string) outcome {
	f.Helper()
	return f.must(filepath.Join(binDir, "runpipe"), strings.Fields(args)...)
}

// refuses expects the program to exit with the status, and to give the reason.
func (f folder) refuses(args string, status int, reason string) {
	f.Helper()
	o := f.try(filepath.Join(binDir, "runpipe"), strings.Fields(args)...)
	if o.status != status || !o.says(reason) {
		f.Errorf("runpipe %s: exit status %d, want %d and %q\n%s", args, o.status, status, reason, o.stderr)
	}
}

// says reports whether standard error has the words, however its lines are wrapped.
func (o outcome) says(words string) bool {
	return strings.Contains(strings.Join(strings.Fields(o.stderr), " "), words)
}

func (f folder) shell(script string) {
	f.Helper()
	f.must(testenv.Program(f, "bash"), "-euo", "pipefail", "-c", script)
}

func (f folder) python(args ...string) {
	f.Helper()
	interpreter := os.Getenv("RUNPIPE_PYTHON")
	if interpreter == "" {
		testenv.Missing(f, "$RUNPIPE_PYTHON to name a Python with pandas, polars, pyarrow, Pillow and scikit-learn")
	}
	f.must(interpreter, args...)
}

// TestPython runs the checks that need real pandas, polars, pyarrow and scikit-learn.
func TestPython(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"exports", "scores", "tables"} {
		t.Run(name, func(t *testing.T) {
			newFolder(t).python(filepath.Join(testenv.Root(), "internal", "e2e", "testdata", "check_"+name+".py"))
		})
	}
}
