package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
)

// demoSet is the synthetic set that demo draws, and synth's defaults.
var demoSet = synth.Options{Classes: 20, PerClass: 10, Size: stages.Size{Width: 46, Height: 56}, Seed: 2}

func synthCommand(con *console) *cobra.Command {
	o, size, scene := demoSet, "", ""
	cmd := &cobra.Command{
		Use:     "synth DIR",
		Short:   "Write a synthetic face set",
		Long:    "Synth draws faces of people who do not exist, varying in pose and light.",
		Example: "  runpipe synth faces --classes 40 --per-class 10 --size 92x112",
		Args:    arguments("DIR"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.Size, err = load.ParseSize(size); err != nil {
				return usagef("--size %w", err)
			}
			if o.Scene, err = load.ParseSize(cmp.Or(scene, "native")); err != nil {
				return usagef("--scene %w", err)
			}
			if err := o.Validate(); err != nil {
				return usagef("%w", err)
			}
			if err := draw(cmd.Context(), con, args[0], o); err != nil {
				return err
			}
			size := cmp.Or(o.Scene, o.Size)
			written := pipeline.Dataset{
				Name: args[0], Images: o.Classes * o.PerClass, Classes: o.Classes, Width: size.Width, Height: size.Height,
				Synthetic: true, Skipped: []load.Skip{},
			}
			return con.result(map[string]pipeline.Dataset{"dataset": written}, func() { con.printf("%s\n", datasetLine(written)) })
		},
	}
	cmd.Flags().IntVar(&o.Classes, "classes", o.Classes, "draw `N` people")
	cmd.Flags().IntVar(&o.PerClass, "per-class", o.PerClass, "draw `N` images of each")
	cmd.Flags().StringVar(&size, "size", o.Size.String(), "draw images of `WxH`")
	cmd.Flags().StringVar(&scene, "scene", "", "put each face at a random place in a cluttered picture of `WxH`")
	cmd.Flags().Uint64Var(&o.Seed, "seed", o.Seed, "start from seed `N`")
	con.addFlags(cmd)
	return cmd
}

func draw(ctx context.Context, con *console, dir string, o synth.Options) error {
	var done atomic.Int64
	return synth.Write(ctx, dir, o, func() {
		con.progress(pipeline.Progress{Phase: "draw", Unit: "images", Done: int(done.Add(1)), Total: o.Classes * o.PerClass})
	})
}

func demoCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Draw a synthetic face set and run on it",
		Long: "Demo draws a synthetic face set in the artifacts folder, then does `run` on it.\n" +
			"It takes run's flags, and needs no download.",
		Example: `  runpipe demo
  runpipe demo --fit nearest --fit lda --fit msd`,
		Args: arguments(),
	}
	o := addRunFlags(cmd, con)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		artifacts := o.given.ArtifactsDir()
		e, err := o.experiment(filepath.Join(artifacts, "synthetic-faces"))
		if err != nil {
			return err
		}
		if err := e.Validate(); err != nil {
			return err
		}
		_, err = os.Lstat(artifacts)
		isNew := errors.Is(err, fs.ErrNotExist)
		if err := store.MakePrivate(artifacts); err != nil {
			return err
		}
		if err := draw(cmd.Context(), con, e.Dataset, demoSet); err != nil {
			return err
		}
		err = o.run(cmd.Context(), e)
		if err != nil && isNew && cmd.Context().Err() == nil { // Some settings can be refused only once the faces are there.
			removeUnused(artifacts, e.Dataset)
		}
		return err
	}
	return cmd
}

// removeUnused removes the artifacts that demo made for its faces, unless a run has begun there.
func removeUnused(artifacts, faces string) {
	entries, _ := os.ReadDir(artifacts)
	made := []string{".gitignore", filepath.Base(faces), filepath.Base(store.Dir(artifacts))}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(made, e.Name()) }) {
		_ = os.RemoveAll(artifacts)
	}
}
