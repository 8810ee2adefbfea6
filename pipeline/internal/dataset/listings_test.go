package dataset

import (
	"testing"
	"time"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
)

func TestAListingServesOnlyTheOldArchiveThatItWasMadeOf(t *testing.T) {
	artifacts := t.TempDir()
	// run asks for an archive's listing as package load does, and stores one if there was none.
	run := func(stamp load.Stamp, listing string) string {
		cache := store.Open(artifacts, store.Options{})
		defer cache.Close()
		l := Options{Store: cache}.withCache("faces.tgz").Listings
		found := l.Get(stamp)
		if found == nil {
			l.Put(stamp, []byte(listing))
		}
		return string(found)
	}
	old, replaced, fresh := load.Stamp{Inode: 1}, load.Stamp{Inode: 2}, load.Stamp{Inode: 3, Changed: time.Now().Add(time.Hour).UnixNano()}
	for i, step := range []struct {
		stamp         load.Stamp
		listing, want string
	}{{old, "a", ""}, {old, "b", "a"}, {replaced, "c", ""}, {replaced, "d", "c"}, {fresh, "e", ""}, {fresh, "f", ""}} {
		if got := run(step.stamp, step.listing); got != step.want {
			t.Errorf("run %d found the listing %q, want %q", i+1, got, step.want)
		}
	}
}
