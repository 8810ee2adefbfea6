package dataset

import (
	"fmt"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

const uncroppedAdvice = "these look like uncropped photographs, so a result may owe more to backgrounds than to faces; " +
	"--align auto finds each face and aligns it"

// adviseAlignment adds the advice to align, if it is due, to the notes or to an error about the images' sizes.
func (d *Dataset) adviseAlignment(err error) error {
	switch {
	case err != nil && len(d.Sizes) < 2, !d.looksUncropped():
	case err != nil:
		return fmt.Errorf("%w\nIn any case, %s", err, uncroppedAdvice)
	default:
		d.Notes = append(d.Notes, uncroppedAdvice)
	}
	return err
}

// looksUncropped reports whether most of a few images, spread through the dataset, show much more than a face.
// It asks only of images that are taken whole for an evaluation. The answer is cached with the dataset.
func (d *Dataset) looksUncropped() bool {
	const (
		samples, majority = 5, 3
		smallest          = 100 // an image with a shorter side than this has been cropped
	)
	l := d.loader
	if l == nil || l.Load.Align != align.None || l.Load.Crop != nil || l.Load.Need != load.TwoClasses || min(d.Size.Width, d.Size.Height) < smallest {
		return false
	}
	scope, key := l.Store.Scope(d.Key), store.NewKey(fmt.Sprint("uncropped ", align.Version), "dataset "+d.Key.String())
	if answer, ok := scope.Get(stage, key); ok || l.cachedOnly {
		return string(answer) == "true"
	}
	var buf []byte
	yes, no := 0, 0
	for i := 0; yes < majority && no < majority; i++ {
		data, _, err := l.read(d.Files[(2*i+1)*len(d.Files)/(2*samples)], &buf)
		if image, info := load.Decode(data, nil); err == nil && info.Problem == "" && align.Uncropped(image) {
			yes++
		} else {
			no++
		}
	}
	scope.Put(stage, key, "whether the images look uncropped", fmt.Append(nil, yes == majority))
	return yes == majority
}
