package stages

import (
	"context"

	"example.com/runpipe/internal/parallel"
)

// Hold reads the listed images into memory.
func Hold(ctx context.Context, images Images, rows []int) (ImageList, error) {
	list := make(ImageList, len(rows))
	return list, parallel.For(ctx, len(rows), func(i int) (err error) {
		list[i], err = images.Read(rows[i], new([]byte))
		return err
	})
}
