package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	folderKey  = NewKey("folder")
	entryKey   = NewKey("entry")
	fileKey    = NewKey("file")
	entryValue = []byte("a small entry")
	fileValue  = []byte("a file of its own")
)

// fill returns an artifacts folder whose cache has one pack and one file.
func fill(t *testing.T) string {
	t.Helper()
	artifacts := filepath.Join(t.TempDir(), "artifacts")
	s := Open(artifacts, Options{Dataset: "faces"})
	s.ByStep(folderKey).Put("fit", entryKey, "lda", slices.Clone(entryValue))
	s.ByStep(folderKey).WriteFile("load", fileKey, Table, fileValue)
	s.Close()
	if s.Err() != nil {
		t.Fatal(s.Err())
	}
	return artifacts
}

func only(t *testing.T, artifacts string, kind Kind) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Dir(artifacts), "*", "*."+string(kind)))
	if len(paths) != 1 {
		t.Fatalf("the cache has %d files of kind %s", len(paths), kind)
	}
	return paths[0]
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestEntriesOutliveTheirRunInAPrivateFolder(t *testing.T) {
	artifacts := fill(t)
	s := Open(artifacts, Options{})
	defer s.Close()
	entry, _ := s.ByStep(folderKey).Get("fit", entryKey)
	file, _ := s.ByStep(folderKey).ReadFile(fileKey)
	if !bytes.Equal(entry, entryValue) || !bytes.Equal(file, fileValue) {
		t.Errorf("read back %q and %q", entry, file)
	}
	for _, dir := range []string{artifacts, Dir(artifacts)} {
		if info, _ := os.Stat(dir); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 || !exists(filepath.Join(dir, ".gitignore")) {
			t.Errorf("%s has mode %v, or no .gitignore", dir, info.Mode())
		}
	}
	listing, err := List(artifacts)
	groups := listing.Entries
	if err != nil || len(groups) != 2 || groups[0].Dataset != "faces" || groups[0].Settings != "lda" || groups[0].Steps != 1 {
		t.Errorf("the listing is %+v, %v", groups, err)
	}
}

func TestKeysKeepLinesApart(t *testing.T) {
	if NewKey("a\nb") == NewKey("a", "b") || NewKey("ab", "") == NewKey("a", "b") {
		t.Error("different lines share a key")
	}
}

func TestEveryFlipAndCutIsNoticedOnce(t *testing.T) {
	artifacts := fill(t)
	for kind, read := range map[Kind]func(*StepIndex) bool{
		stepsKind: func(s *StepIndex) bool { _, ok := s.Get("fit", entryKey); return ok },
		Table:     func(s *StepIndex) bool { _, ok := s.ReadFile(fileKey); return ok },
	} {
		path := only(t, artifacts, kind)
		sound, _ := os.ReadFile(path)
		for i := range sound {
			flipped := slices.Clone(sound)
			flipped[i] ^= 0x80
			for _, damaged := range [][]byte{flipped, sound[:i]} {
				write(t, path, damaged)
				warnings := 0
				s := Open(artifacts, Options{Warn: func(string) { warnings++ }})
				first, second := read(s.ByStep(folderKey)), read(s.ByStep(folderKey))
				s.Close()
				if first || second || warnings != 1 || exists(path) {
					t.Fatalf("%s, byte %d: read %v and %v, with %d warnings; still there: %v",
						kind, i, first, second, warnings, exists(path))
				}
				write(t, path, damaged)
				if audit, err := Verify(t.Context(), artifacts); err != nil || !slices.Equal(audit.Damaged, []string{path}) {
					t.Fatalf("%s, byte %d: verify found %+v, %v", kind, i, audit, err)
				}
			}
		}
	}
}

func TestVerifyKeepsTheSoundEntriesOfAPack(t *testing.T) {
	artifacts := t.TempDir()
	s := Open(artifacts, Options{})
	for _, text := range []string{"sound", "damaged"} {
		s.ByStep(folderKey).Put("fit", NewKey(text), "", []byte(text))
	}
	s.Close()
	path := only(t, artifacts, stepsKind)
	data, _ := os.ReadFile(path)
	data[len(data)-1]++
	write(t, path, data)
	if audit, err := Verify(t.Context(), artifacts); err != nil || len(audit.Damaged) != 1 || exists(path) {
		t.Fatalf("verify found %+v, %v", audit, err)
	}
	s = Open(artifacts, Options{})
	defer s.Close()
	got, _ := s.ByStep(folderKey).Get("fit", NewKey("sound"))
	if string(got) != "sound" || s.ByStep(folderKey).Has("fit", NewKey("damaged")) {
		t.Errorf("the sound entry is %q, or the damaged one is still there", got)
	}
}

func TestCollectRemovesOnlyItsOwnFiles(t *testing.T) {
	artifacts := fill(t)
	ours := only(t, artifacts, Table)
	outside := filepath.Join(t.TempDir(), filepath.Base(ours))
	foreign := []string{
		outside, filepath.Join(artifacts, "thesis.tex"), filepath.Join(artifacts, "runs", filepath.Base(ours)),
		filepath.Join(Dir(artifacts), "notes", filepath.Base(ours)), filepath.Join(filepath.Dir(ours), "mine.arrow"),
		filepath.Join(Dir(artifacts), tempFolder, "mine.tmp"),
	}
	for _, path := range foreign {
		write(t, path, []byte("mine"))
	}
	_ = os.Symlink(filepath.Dir(outside), filepath.Join(Dir(artifacts), NewKey("link").String())) // where links are allowed
	if c, err := Collect(artifacts, Policy{MaxBytes: new(int64(0)), DryRun: true}); err != nil || c.Removed != 2 || !exists(ours) {
		t.Errorf("a dry run gave %+v, %v; the file is there: %v", c, err, exists(ours))
	}
	if c, err := Collect(artifacts, Policy{MaxBytes: new(int64(0))}); err != nil || c.Removed != 2 || exists(ours) {
		t.Errorf("got %+v, %v; the file is there: %v", c, err, exists(ours))
	}
	for _, path := range foreign {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
}

func TestCollectTakesTheLeastRecentlyUsedFirst(t *testing.T) {
	for _, policy := range []Policy{{MaxBytes: new(int64(len(fileValue)))}, {Before: time.Now().Add(-time.Hour)}} {
		artifacts := fill(t)
		used, unused := only(t, artifacts, Table), only(t, artifacts, stepsKind)
		for age, path := range []string{unused, used} {
			if err := os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1-age)); err != nil {
				t.Fatal(err)
			}
		}
		s := Open(artifacts, Options{})
		s.ByStep(folderKey).ReadFile(fileKey)
		s.Close()
		if _, err := Collect(artifacts, policy); err != nil || !exists(used) || exists(unused) {
			t.Errorf("%+v kept the used file: %v, the unused: %v; error %v", policy, exists(used), exists(unused), err)
		}
	}
}

func TestTemporaryFilesStayWhileARunIsAlive(t *testing.T) {
	artifacts := fill(t)
	s := Open(artifacts, Options{})
	temp, err := s.createTemp()
	if err != nil {
		t.Fatal(err)
	}
	temp.Close()
	if _, err := Collect(artifacts, Policy{}); err != nil || !exists(temp.Name()) {
		t.Errorf("a live run's file was removed; error %v", err)
	}
	s.Close()
	if _, err := Collect(artifacts, Policy{}); err != nil || exists(temp.Name()) {
		t.Errorf("an abandoned file stayed; error %v", err)
	}
}

func TestAUsersOwnFolderIsLeftAsItIs(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, "notes.txt"), nil)
	Open(home, Options{}).Close()
	if exists(filepath.Join(home, ".gitignore")) || !exists(filepath.Join(Dir(home), ".gitignore")) {
		t.Error("the .gitignore belongs in the cache's folder alone")
	}
}

func TestADamagedEntryDoesNotLoseTheRestOfItsPack(t *testing.T) {
	artifacts, last := t.TempDir(), NewKey("last")
	s := Open(artifacts, Options{})
	s.ByStep(folderKey).Put("fit", entryKey, "", slices.Clone(entryValue))
	s.ByStep(folderKey).Put("fit", last, "", []byte("to be damaged"))
	s.Close()
	path := only(t, artifacts, stepsKind)
	data, _ := os.ReadFile(path)
	data[len(data)-1] ^= 1
	write(t, path, data)
	for _, readOnly := range []bool{true, false, true} {
		s := Open(artifacts, Options{ReadOnly: readOnly})
		_, damagedRead := s.ByStep(folderKey).Get("fit", last)
		sound, _ := s.ByStep(folderKey).Get("fit", entryKey)
		s.Close()
		if damagedRead || !bytes.Equal(sound, entryValue) {
			t.Errorf("read the damaged entry: %v; the sound one is %q", damagedRead, sound)
		}
	}
	if exists(path) {
		t.Error("the damaged pack is still there")
	}
}

// slowFullDisk announces an attempt to write, and fails it after a while.
type slowFullDisk struct {
	OS
	began chan struct{}
}

func (d slowFullDisk) CreateTemp(string, string) (File, error) {
	close(d.began)
	time.Sleep(50 * time.Millisecond)
	return nil, syscall.ENOSPC
}

func TestFlushWaitsForAWriteThatTheTimerBegan(t *testing.T) {
	disk := slowFullDisk{began: make(chan struct{})}
	s := Open(t.TempDir(), Options{FS: disk})
	defer s.Close()
	s.ByStep(folderKey).Put("fit", entryKey, "", slices.Clone(entryValue))
	<-disk.began
	s.Flush()
	if !errors.Is(s.Err(), syscall.ENOSPC) || !strings.Contains(s.Err().Error(), "free some space") {
		t.Errorf("the error is %v", s.Err())
	}
}

func TestEmptyFoldersStayWhileARunIsAlive(t *testing.T) {
	artifacts := fill(t)
	s := Open(artifacts, Options{})
	for _, alive := range []bool{true, false} {
		if !alive {
			s.Close()
		}
		_, err := Collect(artifacts, Policy{MaxBytes: new(int64(0))})
		if stayed := exists(filepath.Join(Dir(artifacts), folderKey.String())); err != nil || stayed != alive {
			t.Errorf("a run is alive: %v; the folder stayed: %v; error %v", alive, stayed, err)
		}
	}
}
