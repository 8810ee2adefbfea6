package dataset

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
)

// loader holds a listed dataset and its shards.
type loader struct {
	Options
	source   *load.Source
	scope    *store.Scope
	settings string // all that decoding depends on besides a file's content
	memo     *memo

	shards [shardCount]shard
	places []place     // by file
	infos  []load.Info // by file

	pixels    parallel.Memo[store.Key, *pixelShard]
	allowance atomic.Int64
	open      fileSet
}

func newLoader(ctx context.Context, path string, o Options) (*loader, error) {
	source, err := load.Open(ctx, path, o.Load)
	if err != nil {
		return nil, err
	}
	l := &loader{Options: o, source: source, memo: openMemo(o.Store, path, source)}
	l.settings = fmt.Sprintf("%s, %s, crop %v", Version, load.DecoderVersion(), o.Load.Crop)
	l.scope = o.Store.Scope(store.NewKey(l.settings))
	l.allowance.Store(o.Allowance)
	l.places, l.infos = make([]place, len(source.Files)), make([]load.Info, len(source.Files))
	for i, file := range source.Files {
		l.places[i].shard = int(xxh3.HashString(file.Path) % shardCount)
		s := &l.shards[l.places[i].shard]
		s.files = append(s.files, i)
	}
	return l, nil
}

func (l *loader) close() {
	l.source.Close()
	l.open.close()
}
