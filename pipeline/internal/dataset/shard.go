package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// shardCount never varies with the dataset, so a new image moves no other image to another shard.
const shardCount = 64

// shard is the files whose paths hash alike. In the cache it is one entry with their
// [load.Info], and for each size one file of pixels.
type shard struct {
	files  []int // into the source's Files
	images []int // those of them that were read and are not litter
	key    store.Key
}

// place finds a file's pixels.
type place struct {
	shard    int
	position int // in its images
}

// reader is one worker's buffers. It keeps the files that it has read for their digests,
// as far as they fit, so that a new file is read only once.
type reader struct {
	buf   []byte
	arena []byte
	held  map[int][2]int // by file, its span of arena
}

const arenaLimit = 64 << 20

func (l *loader) loadShards(ctx context.Context, share, shares int) error {
	shards := l.shards[share*shardCount/shares : (share+1)*shardCount/shares]
	total := 0
	for i := range shards {
		total += len(shards[i].files)
	}
	newReader := func() *reader { return &reader{held: map[int][2]int{}} }
	return parallel.ForWith(ctx, len(shards), newReader, func(r *reader, i int) error {
		defer l.OnProgress(len(shards[i].files), total)
		return l.loadShard(ctx, r, &shards[i])
	})
}

func (l *loader) loadShard(ctx context.Context, r *reader, s *shard) error {
	if err := l.identify(ctx, r, s); err != nil || len(s.images) == 0 {
		return err
	}
	known := l.readInfos(s)
	missing := l.Sizes
	if known {
		missing = slices.DeleteFunc(slices.Clone(missing), func(size stages.Size) bool { return l.scope.HasFile(l.pixelKey(s, size)) })
	}
	computed := !known || len(missing) > 0
	if computed && l.cachedOnly {
		return ErrNotCached
	}
	l.OnShard(s.key, computed)
	if l.Store.ReadOnly {
		missing = nil
	}
	if known && len(missing) == 0 {
		return nil
	}
	infos, packed, err := l.decode(ctx, r, s, missing)
	if err != nil {
		return err
	}
	for position, file := range s.images {
		l.infos[file] = infos[position]
	}
	l.scope.Put(stage, s.key, l.label(), encodeInfos(infos))
	for i, size := range missing {
		key := l.pixelKey(s, size)
		if _, err := l.pixels.Get(ctx, key, func() (*pixelShard, error) { return l.keep(key, packed[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// identify finds each file's digest, from the memo where it can, and from them the shard's key.
func (l *loader) identify(ctx context.Context, r *reader, s *shard) error {
	r.arena = r.arena[:0]
	clear(r.held)
	// The source's order is by label, and new labels should cost no decoding.
	slices.SortFunc(s.files, func(a, b int) int { return strings.Compare(l.source.Files[a].Path, l.source.Files[b].Path) })
	var list []byte
	for _, i := range s.files {
		if err := ctx.Err(); err != nil {
			return err
		}
		file := l.source.Files[i]
		if !l.memo.recall(i) {
			data, stamp, err := l.source.ReadStamped(file, &r.buf)
			if err != nil {
				l.infos[i].Problem = err.Error() // no fault of the content, so never cached
				continue
			}
			l.memo.record(i, data, stamp)
			if len(r.arena)+len(data) <= arenaLimit {
				r.held[i] = [2]int{len(r.arena), len(r.arena) + len(data)}
				r.arena = append(r.arena, data...)
			}
		}
		digest := l.memo.digest(i)
		if l.infos[i].Litter = digest == litter; !l.infos[i].Litter {
			l.places[i].position, s.images = len(s.images), append(s.images, i)
			list = append(wire.AppendString(list, file.Path), digest[:]...)
		}
	}
	s.key = store.NewKey("shard", l.settings, "files "+store.Sum(list).String())
	return nil
}

// pixelKey is the same for "native" as for the size that the shard's images have anyway.
func (l *loader) pixelKey(s *shard, size stages.Size) store.Key {
	differs := func(file int) bool { return l.infos[file].Problem == "" && l.infos[file].Native != size }
	if size == (stages.Size{}) || !slices.ContainsFunc(s.images, differs) {
		return s.key
	}
	return store.NewKey("resize", "shard "+s.key.String(), "size "+size.String())
}

func (l *loader) label() string {
	if l.Load.Crop == nil {
		return "images"
	}
	return fmt.Sprintf("images, crop %v", l.Load.Crop)
}

// decode decodes a shard's images and packs them at each of the sizes.
func (l *loader) decode(ctx context.Context, r *reader, s *shard, sizes []stages.Size) ([]load.Info, [][]byte, error) {
	infos, packers := make([]load.Info, len(s.images)), make([]Packer, len(sizes))
	for position, file := range s.images {
		data, err := l.reread(r, file)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, nil, err
		}
		var image stages.Gray
		image, infos[position] = load.Decode(data, l.Load.Crop)
		for i, size := range sizes {
			if infos[position].Problem == "" {
				packers[i].Add(load.Resize(image, cmp.Or(size, image.Size)), len(s.images))
			} else {
				packers[i].Add(stages.Gray{}, len(s.images))
			}
		}
	}
	packed := make([][]byte, len(sizes))
	for i := range packers {
		packed[i] = packers[i].Bytes()
	}
	return infos, packed, nil
}

// reread returns the content that the shard's key was made from.
func (l *loader) reread(r *reader, i int) ([]byte, error) {
	if span, ok := r.held[i]; ok {
		return r.arena[span[0]:span[1]], nil
	}
	file := l.source.Files[i]
	data, err := l.source.Read(file, &r.buf)
	if err == nil && store.Sum(data) != l.memo.digest(i) {
		err = errors.New("its content is new")
	}
	if err != nil {
		l.memo.discard()
		return nil, fmt.Errorf("%s changed during the run (%w); run the command again, and it resumes with the dataset as it is now", file.Path, err)
	}
	return data, nil
}

func encodeInfos(infos []load.Info) []byte {
	var b []byte
	for _, info := range infos {
		b = wire.AppendString(wire.AppendString(b, info.Format), info.Problem)
		for _, n := range []int{info.Original.Width, info.Original.Height, info.Native.Width, info.Native.Height} {
			b = wire.AppendInt(b, n)
		}
		b = append(b, info.Digest[:]...)
	}
	return b
}

// readInfos fills in the shard's infos from the cache, if they are there.
func (l *loader) readInfos(s *shard) bool {
	data, ok := l.scope.Get(stage, s.key)
	if !ok {
		return false
	}
	r := wire.NewReader(data)
	for _, file := range s.images {
		info := &l.infos[file]
		info.Format, info.Problem = r.String(), r.String()
		info.Original = stages.Size{Width: r.Int(), Height: r.Int()}
		info.Native = stages.Size{Width: r.Int(), Height: r.Int()}
		r.Fill(info.Digest[:])
	}
	return r.Err() == nil
}
