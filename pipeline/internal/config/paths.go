package config

import (
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/spec"
)

// pathSettings names the settings whose values are paths.
var pathSettings = []string{"root", "meta", "python", "artifacts", "out"}

// mapPaths returns e with change applied to every path in it, those inside SPECs too.
func (e Experiment) mapPaths(change func(string) string) Experiment {
	mapText(Setting{Field: &e.Dataset}, change)
	for _, s := range e.Settings() {
		if s.Name == "python" && filepath.Base(e.Python) == e.Python {
			continue // a bare name is looked up on the PATH
		}
		if slices.Contains(pathSettings, s.Name) {
			mapText(s, change)
		} else if methods := s.Methods(); methods != nil {
			mapText(s, func(text string) string { return spec.MapPaths(text, methods, change) })
		}
	}
	return e
}

// Absolute returns e with all its paths made absolute, so that it means the same from any folder.
func Absolute(e Experiment) Experiment {
	return e.mapPaths(func(path string) string {
		if abs, err := filepath.Abs(path); err == nil {
			return abs
		}
		return path
	})
}

// InputPaths lists the files and folders that e reads.
func InputPaths(e Experiment) (paths []string) {
	e.Artifacts, e.Out = "", ""
	e.mapPaths(func(path string) string {
		paths = append(paths, path)
		return path
	})
	return paths
}

// relativeTo returns e with its paths taken to start from the folder of a file.
func (e Experiment) relativeTo(file string) Experiment {
	return e.mapPaths(func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(filepath.Dir(file), filepath.FromSlash(path))
	})
}

// onDataset returns e on another copy of its dataset, or e itself if dataset is empty. The inputs that lie inside the dataset
// move with it. So do those that should lie beside it and are missing, such as the splits that came with a .mat file.
func (e Experiment) onDataset(dataset string) Experiment {
	if dataset == "" {
		return e
	}
	moved := e.mapPaths(func(path string) string {
		if inside, err := filepath.Rel(e.Dataset, path); e.Dataset != "" && err == nil && filepath.IsLocal(inside) {
			return filepath.Join(dataset, inside)
		}
		_, missing := os.Stat(path)
		if beside, err := filepath.Rel(filepath.Dir(e.Dataset), path); missing != nil && err == nil && filepath.IsLocal(beside) {
			return filepath.Join(dataset, "..", beside)
		}
		return path
	})
	moved.Dataset, moved.Artifacts, moved.Out = dataset, e.Artifacts, e.Out
	return moved
}
