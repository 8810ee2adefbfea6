package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/stages/internal/natural"
)

// Find returns the image files at or under paths. A file that is named outright is always taken.
// A folder gives its images in natural order, without litter, and must hold at least one.
func Find(ctx context.Context, paths []string) ([]string, error) {
	var found []string
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, cause(err))
		case info.Mode().IsRegular():
			found = append(found, path)
		case info.IsDir():
			images, err := imagesUnder(ctx, path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			found = append(found, images...)
		default:
			return nil, fmt.Errorf("%s is neither a file nor a folder", path)
		}
	}
	return found, nil
}

func imagesUnder(ctx context.Context, dir string) ([]string, error) {
	top, err := walk(ctx, disk(dir), nil, nil)
	if err != nil {
		return nil, err
	}
	var images []string
	var bad []Skip
	top.visit(func(f *folder) {
		bad = append(bad, f.bad...)
		for _, file := range f.files {
			if ctx.Err() == nil && mayBeImage(disk(dir), file.location) {
				images = append(images, file.location)
			}
		}
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(bad) > 0:
		return nil, fmt.Errorf("%s:%s", count(len(bad), "bad file"), describe(bad))
	case len(images) == 0:
		return nil, errors.New("the folder holds no images")
	}
	slices.SortFunc(images, natural.Compare)
	for i, name := range images {
		images[i] = filepath.Join(dir, filepath.FromSlash(name))
	}
	return images, nil
}
