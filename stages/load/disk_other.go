//go:build !unix

package load

import (
	"context"
	"os"
)

func (d disk) list(ctx context.Context, dir string) ([]entry, error) {
	found, err := os.ReadDir(d.path(dir))
	if err != nil {
		return nil, err
	}
	entries := entriesOf(found)
	for i, e := range entries {
		if !e.mode.IsRegular() && !e.mode.IsDir() { // a link or a junction
			entries[i] = d.stat(dir + "/" + e.name)
			entries[i].name, entries[i].isLink = e.name, true
		}
	}
	return entries, ctx.Err()
}

func (d disk) stat(name string) entry {
	info, err := os.Stat(d.path(name))
	return entryOf(name, info, err)
}

func (d disk) read(name string, _ int64, buf *[]byte) ([]byte, error) { return readWhole(d, name, buf) }
