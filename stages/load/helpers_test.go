package load

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/stages"
)

// files maps paths to contents.
type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write puts the files in a new folder.
func (fs files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range fs {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

// zip puts the files in a new zip file.
func (fs files) zip(t testing.TB) string {
	t.Helper()
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		f, err := w.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		fmt.Fprint(f, fs[name])
	}
	must(t, w.Close())
	return filepath.Join(files{"faces.zip": data.String()}.write(t), "faces.zip")
}

func (fs files) with(more files) files {
	all := maps.Clone(fs)
	maps.Copy(all, more)
	return all
}

// pictures returns a different 4x1 image for each of the paths, which are parted by spaces.
func pictures(paths string) files {
	fs := files{}
	for i, path := range strings.Fields(paths) {
		fs[path] = fmt.Sprintf("P5 4 1 255\n%04d", i)
	}
	return fs
}

func mustLoad(t *testing.T, path string, o Options) *Dataset {
	t.Helper()
	d, _, err := Load(t.Context(), path, o, stages.Size{})
	must(t, err)
	return d
}

// rows shows an index as "path=label", with ":train" or ":test" for a role.
func rows(x stages.Index) string {
	var out []string
	for i, path := range x.Paths {
		role := ""
		if x.Roles != nil {
			role = [...]string{stages.NoRole: "", stages.Train: ":train", stages.Test: ":test", stages.Gallery: ":gallery"}[x.Roles[i]]
		}
		out = append(out, path+"="+x.Classes[x.Labels[i]]+role)
	}
	return strings.Join(out, " ")
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// wantText checks an error, or a list of notes, for each part.
func wantText(t *testing.T, message any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(message), part) {
			t.Errorf("want %q in: %v", part, message)
		}
	}
}
