package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file makes one small dataset in every form, with the files that every protocol and alignment needs.

const people, shots = 9, 6

// protocols gives the flags of each way to test. The column "shot" is an image's number.
var protocols = []named{
	{"kfold", "--split kfold:n=3"},
	{"stable", "--split kfold:n=3:stable=true"},
	{"repeats", "--split random:train=4:repeats=2"},
	{"groups", "--split kfold:n=3 --group shot"},
	{"column", "--split by:column=shot"},
	{"subgroups", "--split first:train=4 --by shot"},
	{"openset", "--split openset"},
	{"disjoint", "--split disjoint:n=3:gallery=2"},
	{"gallery", `--train -[1-5]/ --gallery -[6-8]/[12]\. --test -[6-9]/[3-6]\.`},
	{"pairs", "--split pairs:path=pairs.csv"},
	{"splitfile", "--split file:path=folds.csv"},
	{"degrade", "--split kfold:n=3 --degrade none --degrade noise"},
}

// protocolsWithFits gives more ways to test, which bring a fit of their own or do not go with --select.
var protocolsWithFits = []named{
	{"allpairs", "--split allpairs:n=2 --fit cosine --false-accept 0.1,0.01"},
	{"crossed", "--split kfold:n=3 --fit flmc:shortlist=3 --by label,shot --false-accept 0.05"},
}

// forms gives the dataset and flags of each way to hold the same images.
var forms = []named{
	{"folder", "faces"},
	{"zip", "faces.zip"},
	{"tar", "faces.tgz"},
	{"list", "list.csv --root faces"},
	{"arrow", "faces.arrow --shape 24x28"},
	{"parquet", "faces.parquet --shape 24x28"},
	{"csv", "faces.csv --shape 24x28"},
	{"npy", "faces.npy --shape 24x28"},
}

// alignments gives the dataset and flags of each way to place a face in a larger scene.
var alignments = []named{
	{"auto", "scenes --align auto --size 16x20"},
	{"eyes", "scenes --align eyes --meta places.csv --size 16x20"},
	{"box", "scenes --align box --meta places.csv --size 16x20"},
}

type named struct{ name, flags string }

func imagePath(person, shot int) string { return fmt.Sprintf("synthetic-%d/%d.pgm", person, shot) }

func (f folder) write(name string, data []byte) {
	f.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), data, 0o600); err != nil {
		f.Fatal(err)
	}
}

// makeDatasets fills the folder with all that protocols, forms and alignments name.
func (f folder) makeDatasets() {
	size := fmt.Sprintf(" --classes %d --per-class %d", people, shots)
	f.runpipe("synth faces --size 24x28" + size)
	f.runpipe("synth scenes --size 60x72 --scene 80x90" + size)

	// One image is a flipped copy of another, so that every protocol meets a twin.
	flipped := f.read("faces/" + imagePath(2, 1))
	for row := range slices.Chunk(flipped[len(flipped)-24*28:], 24) {
		slices.Reverse(row)
	}
	f.write("faces/"+imagePath(2, 6), flipped)

	f.writeLists()
	f.writeArchives()
	for format := range strings.FieldsSeq("arrow parquet csv npy") {
		f.runpipe("export faces --project pixels --artifacts for-tables --to faces." + format)
	}
}

func (f folder) writeLists() {
	lists := map[string][]byte{
		"list.csv": []byte("path,label\n"), "folds.csv": []byte("path,fold\n"), "pairs.csv": []byte("path1,path2,same,fold\n"),
		"places.csv": []byte("path,x,y,width,height,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"),
	}
	add := func(list, format string, args ...any) { lists[list] = fmt.Appendf(lists[list], format+"\n", args...) }
	for person := 1; person <= people; person++ {
		trio := (person - 1) / 3 // the people of one fold of pairs
		neighbour := 3*trio + person%3 + 1
		for shot := 1; shot <= shots; shot++ {
			path := imagePath(person, shot)
			add("list.csv", "%s,synthetic-%d", path, person)
			add("folds.csv", "%s,%d", path, shot%3)
			add("places.csv", "%s,%d,10,56,64,30,%d,52,40", path, 8+shot, 38+shot%3)
			add("pairs.csv", "%s,%s,1,%d", path, imagePath(person, (shot+1)%shots+1), trio)
			add("pairs.csv", "%s,%s,0,%d", path, imagePath(neighbour, shot), trio)
		}
	}
	for name, text := range lists {
		f.write(name, text)
	}
}

func (f folder) writeArchives() {
	var zipped, tarred bytes.Buffer
	faces, compressor := os.DirFS(filepath.Join(f.dir, "faces")), gzip.NewWriter(&tarred)
	z, t := zip.NewWriter(&zipped), tar.NewWriter(compressor)
	if err := errors.Join(z.AddFS(faces), z.Close(), t.AddFS(faces), t.Close(), compressor.Close()); err != nil {
		f.Fatal(err)
	}
	f.write("faces.zip", zipped.Bytes())
	f.write("faces.tgz", tarred.Bytes())
}
