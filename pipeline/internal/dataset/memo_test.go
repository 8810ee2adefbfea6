package dataset

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"example.com/runpipe/internal/store"
)

// writeShade writes a dataset of four one-pixel images.
func writeShade(t *testing.T, dir string, shade byte) {
	t.Helper()
	for i := range byte(4) {
		path := filepath.Join(dir, fmt.Sprintf("c%d/%d.pgm", i/2, i))
		image := append([]byte("P5 1 1 255\n"), shade+i)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, image, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// identify loads dir, and returns its first file's digest and whether the memo knew it.
// With settled, it takes every file for old. afterListing runs before any file is read.
func identify(t *testing.T, artifacts, dir string, settled bool, afterListing func()) (digest store.Digest, recalled bool) {
	t.Helper()
	cache := store.Open(artifacts, store.Options{})
	defer cache.Close()
	l, err := newLoader(t.Context(), dir, Options{Store: cache, OnSteps: func(int, int) {}, OnProgress: func(int, int) {}})
	if err != nil {
		t.Fatal(err)
	}
	defer l.source.Close()
	if settled {
		l.memo.settled = func() int64 { return math.MaxInt64 }
	}
	recalled = l.memo.recall(0)
	afterListing()
	if err := l.loadShare(t.Context(), 0, 1); err != nil {
		t.Fatal(err)
	}
	l.memo.save()
	return l.memo.digest(0), recalled
}

func TestOnlyAnOldFileIsTrusted(t *testing.T) {
	for _, settled := range []bool{false, true} {
		artifacts, dir := t.TempDir(), t.TempDir()
		writeShade(t, dir, 10)
		if !settled { // however slow this machine is
			if err := os.Chtimes(filepath.Join(dir, "c0", "0.pgm"), time.Time{}, time.Now().Add(time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		first, _ := identify(t, artifacts, dir, settled, func() {})
		second, recalled := identify(t, artifacts, dir, settled, func() {})
		if want := settled && runtime.GOOS != "windows"; recalled != want || first != second {
			t.Errorf("settled %v: recalled %v, with digests %v and %v", settled, recalled, first, second)
		}
	}
}

// Renaming a folder changes the stamp of no file in it.
func TestAFolderSwappedDuringARunAndBackLeavesNoWrongDigest(t *testing.T) {
	artifacts, root := t.TempDir(), t.TempDir()
	dir, other, aside := filepath.Join(root, "faces"), filepath.Join(root, "other"), filepath.Join(root, "aside")
	writeShade(t, dir, 10)
	writeShade(t, other, 20)
	swap := func() {
		if err := errors.Join(os.Rename(dir, aside), os.Rename(other, dir), os.Rename(aside, other)); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := identify(t, t.TempDir(), dir, true, func() {})
	identify(t, artifacts, dir, true, swap)
	swap()
	if got, _ := identify(t, artifacts, dir, true, func() {}); got != want {
		t.Errorf("the digest is %v, and the file's is %v", got, want)
	}
}
