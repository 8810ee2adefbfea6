package dataset

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// This file looks at a few of the images, to tell a user whose faces are not where the methods need them.

// adviseAlignment gives the advice to align, if it is due: in the notes, or as the cure for an error about the images' sizes.
func adviseAlignment(d *Dataset, err error) error {
	sizes, mixed := errors.AsType[*load.SizesError](err)
	switch {
	case d.kind != imageFiles, err != nil && !mixed:
	case missesFaces(d):
		d.Notes = append(d.Notes, fmt.Sprintf("the columns of --align %s miss the face in most of the images that were checked, "+
			"so a result may mean little; they must count pixels of these very files from the top left, as must a box's corner. "+
			"Or use --align auto", d.loader.Load.Align))
	case !looksUncropped(d):
	case mixed:
		sizes.AdviseAlignment()
	default:
		d.Notes = append(d.Notes, "these look like uncropped photographs, so a result may owe more to backgrounds than to faces; "+
			"--align auto finds each face and aligns it")
	}
	return err
}

// missesFaces reports whether columns place the faces, and most of a few lie elsewhere.
func missesFaces(d *Dataset) bool {
	l := d.loader
	return l.Load.Align.Columns() != nil && ask(d, "whether the columns miss the faces", func(file int, image stages.Gray) bool {
		return l.infos[file].Face.Misses(image)
	})
}

// looksUncropped reports whether most of a few images show much more than a face.
func looksUncropped(d *Dataset) bool {
	return d.loader.evaluatesWhole() && mayBeUncropped(d.Size) && ask(d, "whether the images look uncropped", isUncropped)
}

func mayBeUncropped(size stages.Size) bool { return min(size.Width, size.Height) >= 100 }

func isUncropped(_ int, image stages.Gray) bool {
	return mayBeUncropped(image.Size) && align.Uncropped(image)
}

// evaluatesWhole reports whether the images are taken whole for an evaluation.
func (l *loader) evaluatesWhole() bool {
	return l.Load.Align == align.None && l.Load.Crop == nil && l.Load.Need == load.TwoClasses
}

// ask is [loader.holdsForMost] for the dataset's images. The answer is cached with the dataset.
func ask(d *Dataset, question string, holds func(file int, image stages.Gray) bool) bool {
	l := d.loader
	steps, key := l.Store.ByStep(d.Key), store.NewKey(fmt.Sprint(question, " ", align.Version), "dataset "+d.Key.String())
	if answer, ok := steps.Get(stage, key); ok || l.cachedOnly {
		return string(answer) == "true"
	}
	answer := l.holdsForMost(d.Files, holds)
	steps.Put(stage, key, question, fmt.Append(nil, answer))
	return answer
}

// samples is how many images stand for a dataset.
const samples = 5

// sample returns files that are spread evenly through a list, which must not be empty. Some repeat if it is short.
func sample(files []int) []int {
	return slice.Map(stages.Span(0, samples), func(i int) int { return files[(2*i+1)*len(files)/(2*samples)] })
}

// holdsForMost reports whether something is true of most of a sample of the files, as they are before any alignment or crop.
func (l *loader) holdsForMost(files []int, holds func(file int, image stages.Gray) bool) bool {
	var buf []byte
	yes, no := 0, 0
	for _, file := range sample(files) {
		if max(yes, no) > samples/2 {
			break
		}
		data, _, err := l.read(file, &buf)
		if image, info := load.Decode(data, nil); err == nil && info.Problem == "" && holds(file, image) {
			yes++
		} else {
			no++
		}
	}
	return yes > no
}

// sizeWatch stops a load at the second size that it meets, if the images are photographs that need aligning.
// Decoding the rest could take minutes, and would end in the same refusal.
type sizeWatch struct {
	*loader
	kept      []int // the files that are sure to be in the dataset unless it is refused, in rising order
	first     atomic.Pointer[int]
	uncropped func() bool
}

// watchSizes returns a watch. It has no files to watch if several sizes would do, or if the caller wants them all counted.
func (l *loader) watchSizes() *sizeWatch {
	w := &sizeWatch{loader: l}
	w.uncropped = sync.OnceValue(func() bool { return l.holdsForMost(w.kept, isUncropped) })
	classesMayGo := l.Load.SkipBad && l.Load.MinPerClass > 1
	if !l.FailFast || !l.needsOneSize() || !l.evaluatesWhole() || classesMayGo {
		return w
	}
	files, counts := l.source.Files, map[string]int{}
	images := slice.Where(files, func(f load.File) bool { return load.IsImage(f.Path, nil) && l.Refused[f.Path] == "" })
	for _, file := range images {
		counts[files[file].Label]++
	}
	w.kept = slice.Filter(images, func(file int) bool { return counts[files[file].Label] >= l.Load.MinPerClass })
	return w
}

// order moves a sample to the front of the files, since neighbours tend to come from one camera.
func (w *sizeWatch) order(files []int) []int {
	if len(w.kept) == 0 {
		return files
	}
	early := sample(w.kept)
	isEarly := func(file int) bool { return slices.Contains(early, file) }
	return slices.Concat(slice.Filter(files, isEarly), slices.DeleteFunc(files, isEarly))
}

// check compares a file that has just been loaded with the first one.
func (w *sizeWatch) check(file int) error {
	size := w.infos[file].Native
	if _, isKept := slices.BinarySearch(w.kept, file); !isKept || size == (stages.Size{}) {
		return nil
	}
	w.first.CompareAndSwap(nil, &file)
	first := *w.first.Load()
	if size == w.infos[first].Native || !w.uncropped() {
		return nil
	}
	err := &load.SizesError{Census: fmt.Sprintf("the images have several sizes: %s is %s, and %s is %s",
		w.source.Files[first].Path, w.infos[first].Native, w.source.Files[file].Path, size)}
	err.AdviseAlignment()
	return err
}
