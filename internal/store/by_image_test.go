package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func imageKey(i int) Key { return NewKey(fmt.Sprint("image ", i)) }

func pixelsOf(i int) []byte { return fmt.Appendf(nil, "pixels of image %d.", i) }

func pixelsIn(s *Store, allowance int64) *ImageIndex {
	o := ImageOptions{Stage: "load", Kind: Pixels, Images: 10, Buffer: 1 << 20, Memory: NewAllowance(allowance)}
	return s.ByImage(NewKey("pixels"), o)
}

func addImages(t *testing.T, images *ImageIndex, numbers ...int) {
	t.Helper()
	for _, i := range numbers {
		if err := images.Add(imageKey(i), pixelsOf(i)); err != nil {
			t.Fatal(err)
		}
	}
	if err := images.Flush(); err != nil {
		t.Fatal(err)
	}
}

// stored lists the images, of the first ten, whose entries can be read.
func stored(t *testing.T, artifacts string, allowance int64, warn func(string)) (found []int) {
	t.Helper()
	s := Open(artifacts, Options{Warn: warn})
	defer s.Close()
	images := pixelsIn(s, allowance)
	for i := range 10 {
		if r := images.Get(imageKey(i)); r.Found() {
			if data, err := r.Bytes(new([]byte)); err != nil || !bytes.Equal(data, pixelsOf(i)) {
				t.Fatalf("image %d is %q, %v", i, data, err)
			}
			found = append(found, i)
		}
	}
	return found
}

func TestADamagedImageDoesNotLoseTheRestOfItsPack(t *testing.T) {
	for _, allowance := range []int64{0, 1 << 20} {
		artifacts := t.TempDir()
		s := Open(artifacts, Options{})
		addImages(t, pixelsIn(s, 0), 0, 1, 2)
		s.Close()
		path := only(t, artifacts, Pixels)
		data, _ := os.ReadFile(path)
		write(t, path, bytes.Replace(data, []byte("image 1"), []byte("image 7"), 1))
		warnings := 0
		for range 2 {
			if got := stored(t, artifacts, allowance, func(string) { warnings++ }); !slices.Equal(got, []int{0, 2}) || warnings != 1 {
				t.Errorf("with allowance for %d bytes, the index has %v, after %d warnings", allowance, got, warnings)
			}
		}
	}
}

func TestRunsThatComputeTheSameEntriesKeepOneCopy(t *testing.T) {
	artifacts := t.TempDir()
	a, b := Open(artifacts, Options{}), Open(artifacts, Options{})
	first, second := pixelsIn(a, 0), pixelsIn(b, 0)
	if first.Has(imageKey(1)) || second.Has(imageKey(1)) {
		t.Fatal("the index starts with an entry")
	}
	addImages(t, first, 0, 1, 2)
	addImages(t, second, 1, 2, 3)
	a.Close()
	b.Close()
	if copies := countBytes(t, artifacts, pixelsOf(2)); copies != 1 || len(stored(t, artifacts, 0, nil)) != 4 {
		t.Errorf("there are %d copies of an entry, and the index has %v", copies, stored(t, artifacts, 0, nil))
	}
}

func countBytes(t *testing.T, artifacts string, text []byte) (count int) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Dir(artifacts), "*", "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		count += bytes.Count(data, text)
	}
	return count
}

func TestAFileIsNeverRenamedOver(t *testing.T) {
	artifacts := fill(t)
	path := only(t, artifacts, Table)
	before, _ := os.Stat(path)
	s := Open(artifacts, Options{})
	written := s.ByStep(folderKey).WriteFile("load", fileKey, Table, fileValue)
	s.Close()
	after, _ := os.Stat(path)
	left, _ := filepath.Glob(filepath.Join(Dir(artifacts), tempFolder, "*.tmp"))
	if !written || s.Err() != nil || !os.SameFile(before, after) || len(left) > 0 {
		t.Errorf("written: %v, with error %v; the same file: %v; left behind: %q", written, s.Err(), os.SameFile(before, after), left)
	}
}

func TestForgetKeepsOnlyWhatAVersionShowsToBeSomeoneElses(t *testing.T) {
	artifacts := fill(t) // its steps have no version
	s := Open(artifacts, Options{})
	addImages(t, pixelsIn(s, 0), 0, 1, 2, 3) // nor has image 3
	for name, people := range map[string][]Person{
		"with her":     {{"Alice", []Key{imageKey(0)}}, {"Bob", []Key{imageKey(1)}}},
		"other labels": {{"left", []Key{imageKey(0)}}, {"right", []Key{imageKey(1)}}},
		"a table":      {{"Alice", nil}},
		"without her":  {{"Bob", []Key{imageKey(1)}}, {"Carol", []Key{imageKey(2)}}},
	} {
		s.Register(NewKey("dataset", name), Version{Steps: NewKey(name), People: people})
		s.ByStep(NewKey(name)).Put("fit", entryKey, "", []byte("model "+name))
	}
	s.Close()
	f, err := Forget(artifacts, []string{"Alice"}, nil, true)
	if err != nil || f.Removed == 0 || countBytes(t, artifacts, pixelsOf(0)) != 1 {
		t.Fatalf("a dry run gave %+v, %v, or removed her", f, err)
	}
	if f, err := Forget(artifacts, []string{"Alice"}, nil, false); err != nil || f.Images != 1 || f.Busy {
		t.Fatalf("got %+v, %v", f, err)
	}
	for text, want := range map[string]int{"Alice": 0, "model ": 1, "model without her": 1, string(fileValue): 0, "pixels of": 2} {
		if got := countBytes(t, artifacts, []byte(text)); got != want {
			t.Errorf("the cache holds %q %d times, not %d", text, got, want)
		}
	}
	if got := stored(t, artifacts, 0, nil); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("the index has %v", got)
	}
	if people, err := People(artifacts); err != nil || len(people) != 2 || people[1].Label != "Carol" {
		t.Errorf("the cache lists %v, %v", people, err)
	}
	_, err = Forget(artifacts, []string{"an old name"}, []Key{imageKey(2)}, false)
	if err != nil || countBytes(t, artifacts, pixelsOf(2))+countBytes(t, artifacts, []byte("model ")) > 0 {
		t.Errorf("an image that is known to be theirs is left, or a model of it; the error is %v", err)
	}
}
