package load

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

// Each layout would give a figure for the wrong people. It is refused, and the first --exclude in the refusal gives the right ones.
func TestMisleadingLayoutsGetAdviceThatWorks(t *testing.T) {
	for name, paths := range map[string]string{
		"two wrappers":            "Faces/Faces/p1_1 Faces/Faces/p2_1 Original/Original/p1/1 Original/Original/p2/1 Original/Original/p3/1",
		"a flat version":          "crops/p1_1 crops/p2_1 whole/p1/1 whole/p2/1 whole/p3/1",
		"two versions":            "v1/p1/1 v1/p2/1 v1/p3/1 v2/p1/1 v2/p2/1 v2/p3/1",
		"versions that are split": "v1/train/p1/1 v1/train/p2/1 v1/test/p3/1 v2/train/p1/1 v2/test/p1/1",
		"numbered copies":         "all/0001 all/0002 people/p1/1 people/p2/1 people/p3/1",
		"sides in Spanish":        "entrenamiento/p1/1 entrenamiento/p2/1 entrenamiento/p3/1 prueba/p1/2 prueba/p3/2",
		"sides named in GBK": "\xd1\xb5\xc1\xb7/p1/1 \xd1\xb5\xc1\xb7/p2/1 \xd1\xb5\xc1\xb7/p3/1 " +
			"\xb2\xe2\xca\xd4/q1/1 \xb2\xe2\xca\xd4/q2/1",
		"a flat test folder":      "training-data/p1/1 training-data/p2/1 training-data/p3/1 test-data/1 test-data/2",
		"test beside the classes": "p1/1 p2/1 p3/1 test_images/1",
		"classes in test too":     "p1/1 p2/1 p3/1 test/p1/2 test/p2/2",
	} {
		t.Run(name, func(t *testing.T) {
			path := pictures(paths).zip(t)
			_, err := Open(t.Context(), path, Options{})
			if err == nil {
				t.Fatal("it was not refused")
			}
			if strings.Contains(name, "GBK") {
				wantText(t, err, "not UTF-8")
			}
			glob := regexp.MustCompile(`--exclude '([^']+)'`).FindStringSubmatch(err.Error())
			if glob == nil {
				t.Fatal(err)
			}
			wantEqual(t, mustLoad(t, path, Options{Exclude: glob[1:]}).Index.Classes, []string{"p1", "p2", "p3"})
		})
	}
}

func TestManySessionsAreNoPeople(t *testing.T) {
	shared := ""
	for top := range 4 {
		for sub := range 13 {
			shared += fmt.Sprintf("lab%d/n%d/1 ", top, sub)
		}
	}
	_, err := Open(t.Context(), pictures(shared).zip(t), Options{})
	wantText(t, err, "look like versions", "--label '^[^/]+/([^/]+)/'")
}

func TestAnArtifactsFolderIsNoPerson(t *testing.T) {
	for _, mark := range []files{{"old/cache-v1/CACHEDIR.TAG": ""}, {"old/.gitignore": "*\n"}} {
		dir := pictures("a/1 b/1 old/synthetic-faces/s1/1.pgm old/runs/x/mean.png").with(mark).write(t)
		wantEqual(t, rows(mustLoad(t, dir, Options{}).Index), "a/1=a b/1=b")
	}
	wantEqual(t, rows(mustLoad(t, pictures("a/runs/1 artifacts/1").write(t), Options{}).Index), "a/runs/1=a artifacts/1=artifacts")
}

func TestAListThatCannotBeReadNamesTheCause(t *testing.T) {
	images := pictures("img/1.pgm img/2.pgm img/2.png")
	for list, want := range map[string]string{
		"a,b,same\nimg/1.pgm,img/2.pgm,No\nimg/2.pgm,img/1.pgm,No": "lists pairs",
		"img/1.pgm img/2.pgm 1": "lists pairs",
		"file,b,label\nimg/1.pgm,img/2.pgm,1\nimg/2.pgm,img/2.png,0":     "lists pairs",
		"1\t1\nAnn\t1\t2\nAnn\t1\tBo\t2":                                 "lists pairs",
		"ann,img/1.pgm\nbo,img/2.pgm":                                    "seem to be in column 2",
		"path,label\nimg,ann":                                            "name folders",
		"https://example.com/1.pgm,ann":                                  "download the images",
		"img/1.jpg,ann":                                                  "though 1.pgm exists",
		"img/1,ann\nimg/2,bo":                                            "any of 2.pgm, 2.png",
		"id,label\n1,ann":                                                string(filepath.Separator) + "img'",
		"These are some faces.\nThey were drawn last year.":              "does not look like a list",
		"label,a,b,remarks\nann,0.5,1.5,seen\nbo,0.25,2.5,seen":          "name their columns with --features",
		"img/1.pgm Ann Lee\nimg/2.pgm Ann Ray":                           "unclear where a label ends",
		"\x80\x04\x95":                                                   "Python pickle",
		"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize": "git lfs pull",
		"path,fold\nimg/1.pgm,1\nimg/2.pgm,2":                            "none of the columns (path, fold) is called label",
	} {
		_, _, err := Load(t.Context(), filepath.Join(images.with(files{"l.csv": list}).write(t), "l.csv"), Options{}, stages.Size{})
		wantText(t, err, want)
		if err != nil && strings.Contains(err.Error(), "--root DIR") {
			t.Errorf("%q is blamed on --root: %v", list, err)
		}
	}
}
