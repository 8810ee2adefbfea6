package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

// TestMain puts this test binary on the PATH as runpipe, so that any test can start the real program.
func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or else each process lingers for a second under -race
	testscript.Main(m, map[string]func(){"runpipe": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"computed": command(4, checkComputed),
			"pick":     command(2, pickJSON),
			"tree":     command(2, listTree),
			"status":   command(-2, checkStatus),
			"flip":     command(1, flipLastByte),
			"age":      command(2, ageFiles),
			"copytree": command(2, func(ts *testscript.TestScript, args []string) { // copytree FROM TO
				ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
			}),
			"append": command(2, func(ts *testscript.TestScript, args []string) { // append FILE LINE
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+args[1]+"\n"), 0o600))
			}),
			"sleep": command(1, func(ts *testscript.TestScript, args []string) { time.Sleep(duration(ts, args[0])) }),
		},
	})
}

// command makes a script command that takes n arguments, or at least -n, and cannot be negated.
func command(n int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) != n && (n >= 0 || len(args) < -n) {
			ts.Fatalf("wrong usage")
		}
		do(ts, args)
	}
}

func duration(ts *testscript.TestScript, text string) time.Duration {
	d, err := time.ParseDuration(text)
	ts.Check(err)
	return d
}

// computed LOAD PROJECT FIT SCORE checks the steps that the last --json run computed. Each is a number or "all".
func checkComputed(ts *testscript.TestScript, args []string) {
	var output struct{ Stages pipeline.Stages }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &output))
	for i, steps := range inOrder(output.Stages) {
		if all := steps.Computed > 0 && steps.Cached == 0; args[i] != strconv.Itoa(steps.Computed) && (args[i] != "all" || !all) {
			ts.Fatalf("%s computed %d steps and found %d cached; want %s computed", stageNames[i], steps.Computed, steps.Cached, args[i])
		}
	}
}

// pick KEY FILE saves one key of the last --json output.
func pickJSON(ts *testscript.TestScript, args []string) {
	var output map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &output))
	if len(output[args[0]]) == 0 {
		ts.Fatalf("the output has no %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), output[args[0]], 0o600))
}

// status N COMMAND... runs a command and checks its exit status.
func checkStatus(ts *testscript.TestScript, args []string) {
	if got := exitStatus(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

// eachFile visits the files at or under all that a pattern matches.
func eachFile(ts *testscript.TestScript, pattern string, visit func(path string) error) {
	roots, err := filepath.Glob(ts.MkAbs(pattern))
	ts.Check(err)
	if len(roots) == 0 {
		ts.Fatalf("nothing matches %s", pattern)
	}
	for _, root := range roots {
		ts.Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return visit(path)
		}))
	}
}

// tree PATTERN FILE saves the files' names and digests.
func listTree(ts *testscript.TestScript, args []string) {
	var list []byte
	eachFile(ts, args[0], func(path string) error {
		list = fmt.Appendln(list, filepath.Base(path), store.Sum([]byte(ts.ReadFile(path))))
		return nil
	})
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), list, 0o600))
}

// flip PATTERN changes each file's last byte, and keeps its size, inode and mtime.
func flipLastByte(ts *testscript.TestScript, args []string) {
	eachFile(ts, args[0], func(path string) error {
		info, err := os.Stat(path)
		ts.Check(err)
		data := []byte(ts.ReadFile(path))
		data[len(data)-1] ^= 0x80
		ts.Check(os.WriteFile(path, data, 0o600))
		return os.Chtimes(path, time.Time{}, info.ModTime())
	})
}

// age PATTERN DURATION sets the files' mtimes to so long ago.
func ageFiles(ts *testscript.TestScript, args []string) {
	then := time.Now().Add(-duration(ts, args[1]))
	eachFile(ts, args[0], func(path string) error { return os.Chtimes(path, then, then) })
}
