package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/runpipe/internal/group"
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
	yes, no := 0, 0
	for _, file := range sample(files) {
		if max(yes, no) > samples/2 {
			break
		}
		if image, isGood := l.original(file); isGood && holds(file, image) {
			yes++
		} else {
			no++
		}
	}
	return yes > no
}

// refuseMixedPhotographs returns an error if the files are photographs that need aligning, and their headers lead to two that
// differ in size. Decoding them all could take minutes, and would end in the same refusal.
func (l *loader) refuseMixedPhotographs(ctx context.Context) error {
	if !l.FailFast || !l.needsOneSize() || !l.evaluatesWhole() {
		return nil
	}
	files := l.source.Files
	images := slice.Where(files, func(f load.File) bool { return load.IsImage(f.Path, nil) && l.Refused[f.Path] == "" })
	people := group.Items(images, func(file int) string { return files[file].Label })
	people = slice.Filter(people, func(own []int) bool { return len(own) >= l.Load.MinPerClass })
	if len(people) == 0 || !l.holdsForMost(slices.Concat(people...), isUncropped) {
		return nil
	}
	var firstPath string
	var firstStated, firstSize stages.Size
	for _, own := range people {
		staysIn := sync.OnceValue(func() bool { return !l.Load.SkipBad || l.hasEnoughGood(own) })
		for _, file := range own {
			if err := ctx.Err(); err != nil {
				return err
			}
			stated := l.source.StatedSize(files[file])
			if stated == firstStated || stated == (stages.Size{}) || !staysIn() {
				continue
			}
			switch image, isGood := l.original(file); {
			case !isGood:
			case firstPath == "":
				firstPath, firstStated, firstSize = files[file].Path, stated, image.Size
			case image.Size != firstSize:
				err := &load.SizesError{Census: fmt.Sprintf("the images have several sizes: %s is %s, and %s is %s",
					firstPath, firstSize, files[file].Path, image.Size)}
				err.AdviseAlignment()
				return err
			}
		}
	}
	return nil
}

// hasEnoughGood reports whether a person's files would still meet --min-per-class without the bad ones.
func (l *loader) hasEnoughGood(own []int) bool {
	needed := l.Load.MinPerClass
	for i := 0; i < len(own) && needed > 0; i++ {
		if _, isGood := l.original(own[i]); isGood {
			needed--
		}
	}
	return needed <= 0
}

// original decodes a file as it is before any alignment or crop, apart from the cache.
func (l *loader) original(file int) (image stages.Gray, isGood bool) {
	image, err := l.source.Original(file)
	return image, err == nil
}
