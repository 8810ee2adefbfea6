package dataset

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// This file says how one file becomes pixels, and what those depend on.

// decodeSettings spells out all that decoding depends on and that is the same for every image.
func decodeSettings(o load.Options) string {
	settings := fmt.Sprintf("%s, %s, crop %v", Version, load.DecoderVersion(), o.Crop)
	if o.Align != align.None {
		settings += fmt.Sprintf(", align %s version %d", o.Align, align.Version)
	}
	return settings
}

// decodeLabel names the settings in listings of the cache.
func decodeLabel(o load.Options) string {
	label := "images"
	if o.Align != align.None {
		label += fmt.Sprint(", align ", o.Align)
	}
	if o.Crop != nil {
		label += fmt.Sprint(", crop ", o.Crop)
	}
	return label
}

// imageID stands for all that decoding depends on and that differs from image to image: the file's content,
// and the values that place its face if columns do.
func (l *loader) imageID(file int) store.Key {
	content := store.Key(l.memo.digest(file))
	if placement := l.source.Placement(file); placement != nil {
		return store.NewKey("placed", content.String(), fmt.Sprintf("%q", placement))
	}
	return content
}

// decode decodes a file, and adds its pixels at each of the sizes to their indexes. Its face is nil unless that is known already.
func (l *loader) decode(ctx context.Context, file int, data []byte, face *align.Face, sizes []stages.Size) (load.Info, error) {
	release, err := l.admit(ctx, file, load.DecodeBytes(data)+resizeBytes(sizes))
	if err != nil {
		return load.Info{}, err
	}
	defer release()
	image, info := l.decoder.DecodeAt(data, face, l.source.Placement(file))
	if info.Detail != nil {
		err = l.traces.Add(l.ids[file], wire.AppendBytes(nil, info.Fingerprint), info.Detail)
		info.Detail = nil
	}
	if info.Fingerprint != nil && err == nil { // it has an index of its own, since only a run that searches for copies reads it
		err = l.fingerprints.Add(l.ids[file], info.Fingerprint)
		info.Fingerprint = nil
	}
	if info.Problem != "" || err != nil {
		return info, err
	}
	isFace := func(size stages.Size) bool { return l.pixelsAt(&info, size) == l.faces }
	if info.Face != nil && !l.Store.ReadOnly && (l.faceCrop != nil || !slices.ContainsFunc(sizes, isFace)) {
		// An aligned face is small, and every later crop and size can be made from it.
		if err := addPixels(l.faces, l.ids[file], image); err != nil {
			return info, err
		}
	}
	return info, l.addSizes(file, image, sizes)
}

// cropped returns an info of the decoder's as it is after any crop of the aligned face.
func (l *loader) cropped(info load.Info) load.Info {
	if l.faceCrop != nil && info.Face != nil {
		info.Native = l.faceCrop.Size
	}
	return info
}

// addSizes takes an image from the decoder, and adds its pixels at each of the sizes to their indexes.
func (l *loader) addSizes(file int, image stages.Gray, sizes []stages.Size) error {
	if l.faceCrop != nil {
		window, err := l.faceCrop.Apply(image)
		if err != nil {
			return err
		}
		image = load.Resize(window, stages.Size{}) // at the depth that [load.Options.Decode] gives it
	}
	for _, size := range sizes {
		if err := addPixels(l.pixelsAt(&load.Info{Native: image.Size}, size), l.ids[file], load.Resize(image, size)); err != nil {
			return err
		}
	}
	return nil
}

// alignedFace returns a file's face as it was before any crop or resizing, if it was aligned and the cache still has that.
func (l *loader) alignedFace(file int, buf *[]byte) (face stages.Gray, ok bool) {
	if l.infos[file].Face == nil {
		return face, false
	}
	entry := l.faces.Get(l.ids[file])
	if !entry.Found() {
		return face, false
	}
	data, err := entry.Bytes(buf)
	if err != nil {
		return face, false
	}
	return imageIn(data, stages.Size{Width: align.Width, Height: align.Height}), true
}

// decodeAgain is [loader.decode] for a file whose info is known.
func (l *loader) decodeAgain(ctx context.Context, file int, buf *[]byte, sizes []stages.Size) error {
	data, err := l.reread(file, buf)
	if err == nil {
		_, err = l.decode(ctx, file, data, l.infos[file].Face, sizes)
	}
	return err
}

// resizeBytes is the memory for an image at the largest of the sizes, and for its copy on the way to the cache.
func resizeBytes(sizes []stages.Size) (bytes int64) {
	for _, size := range sizes {
		bytes = max(bytes, 2*int64(size.Pixels()))
	}
	return bytes
}

// admit waits until the images that are being decoded leave so many bytes for one more.
func (l *loader) admit(ctx context.Context, file int, bytes int64) (release func(), err error) {
	if bytes > l.Working {
		return nil, fmt.Errorf("decoding %s takes about %s, and --memory leaves %s for that; "+
			"raise --memory, or use smaller images or a smaller --size",
			l.source.Files[file].Path, prose.BytesOver(bytes, l.Working), prose.Bytes(l.Working))
	}
	if !l.decoding.TryAcquire(bytes) {
		parallel.Blocked(ctx, func() { err = l.decoding.Acquire(ctx, bytes) })
	}
	return func() {
		if bytes > l.Working/8 {
			runtime.GC() // or the next image's memory would come on top of this one's garbage
		}
		l.decoding.Release(bytes)
	}, err
}
