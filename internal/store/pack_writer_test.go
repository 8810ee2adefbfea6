package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPackIsWrittenWhenItIsFullOrHasWaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		written, errFull := make(chan string, 10), errors.New("the disk is full")
		w := packWriter{
			limits: func(int, time.Duration) packLimits { return packLimits{entries: 3, bytes: 5, wait: time.Second} },
			write: func(_ []entry, body []byte) (bool, error) {
				written <- string(body)
				if string(body) == "late" {
					return false, errFull
				}
				return false, nil
			},
		}
		for _, text := range []string{"a", "b", "c", "long one", "late"} {
			if err := w.add(NewKey(text), "", []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		if got := []string{<-written, <-written, <-written}; !slices.Equal(got, []string{"abc", "long one", "late"}) {
			t.Errorf("the packs hold %q", got)
		}
		first := w.flush()
		if second := w.flush(); !errors.Is(first, errFull) || second != nil {
			t.Errorf("after a write by the timer failed, flush gave %v and then %v", first, second)
		}
	})
}

func TestAStepCanBeReadAtEveryMomentAfterItIsPut(t *testing.T) {
	s := Open(t.TempDir(), Options{})
	defer s.Close()
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i, size := range []int{0, 10, 900 << 10, 900 << 10, 2 << 20, 10} {
				key, data := NewKey(fmt.Sprint(worker, i)), bytes.Repeat([]byte{byte(8*worker + i)}, size)
				s.ByStep(folderKey).Put("fit", key, "", slices.Clone(data))
				for range 2 {
					if got, ok := s.ByStep(folderKey).Get("fit", key); !ok || !bytes.Equal(got, data) {
						t.Errorf("step %d of worker %d is missing or wrong", i, worker)
					}
					if worker == 0 {
						s.Flush()
					}
				}
			}
		})
	}
	workers.Wait()
}

// unlistable is a disk on which no folder can be listed.
type unlistable struct{ OS }

func (unlistable) ReadDir(string) ([]os.DirEntry, error) { return nil, os.ErrPermission }

func TestADamagedPackIsNotTrustedForHavingBeenWrittenAgain(t *testing.T) {
	artifacts := t.TempDir()
	s := Open(artifacts, Options{})
	addImages(t, pixelsIn(s, 0), 0, 1)
	s.Close()
	path := only(t, artifacts, Pixels)
	data, _ := os.ReadFile(path)
	write(t, path, bytes.Replace(data, []byte("image 1"), []byte("image 7"), 1))

	s = Open(artifacts, Options{FS: unlistable{}})
	defer s.Close()
	images := pixelsIn(s, 0)
	addImages(t, images, 0, 1) // The new pack has the damaged one's name, and so does not replace it.
	if images.Get(imageKey(1)).Found() {
		t.Error("the damaged entry was found")
	}
}
