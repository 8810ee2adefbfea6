package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"example.com/runpipe/pipeline/model"
)

func TestEnrolmentsAtOnceLoseNobody(t *testing.T) {
	t.Parallel()
	faces, dir := runOnNewFaces(t, "")[1], t.TempDir()
	path := filepath.Join(dir, "faces.model")
	startProcess(t, t.TempDir(), "train", faces, "--to", path).finish(t)
	var names []string
	var enrolments sync.WaitGroup
	for i := range 6 {
		name := fmt.Sprint("visitor-", i)
		names = append(names, name)
		enrolments.Go(func() {
			enroll := exec.Command("runpipe", "enroll", path, filepath.Join(faces, "synthetic-1"), "--as", name, "--to", path)
			if out, err := enroll.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	enrolments.Wait()
	m, err := model.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !slices.Contains(m.Classes, name) {
			t.Errorf("%s was lost", name)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "*")); len(files) != 1 {
		t.Errorf("the folder holds %q", files)
	}
}
