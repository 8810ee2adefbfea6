package load

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestLists(t *testing.T) {
	images := pictures("x/1.pgm x/2.pgm José/1.pgm train/1.pgm test/1.pgm 1.pgm").with(files{"# 7/1.pgm": "P5 4 1 255\nhash"})
	for _, c := range []struct {
		name, list string
		options    Options
		want       string
	}{
		{"natural order", "x/1.pgm;10\nx/2.pgm;9", Options{}, "x/2.pgm=9 x/1.pgm=10"},
		{"unknown heading", "Datei;Wer\nx/1.pgm;a\nx/2.pgm;b", Options{}, "x/1.pgm=a x/2.pgm=b"},
		{"a label like a heading", "x/1.pgm,drawing\nx/2.pgm,photo", Options{}, "x/1.pgm=drawing x/2.pgm=photo"},
		{"a third column", "x/1.pgm,a,30\nx/2.pgm,b,40", Options{}, "x/1.pgm=a x/2.pgm=b"},
		{"a label that spills", "x/1.pgm,a\nx/2.pgm,b\n1.pgm,a, b", Options{SkipBad: true}, "x/1.pgm=a x/2.pgm=b"},
		{"other columns", "age,Subject,file\n3,a,x/1.pgm\n4,b,./x/2.pgm", Options{}, "x/1.pgm=a ./x/2.pgm=b"},
		{
			"accents and spaces", "Jose\u0301/1.pgm,Jose\u0301\u00a0N\nx/1.pgm,José N\nx/2.pgm,NA", Options{},
			"Jose\u0301/1.pgm=José N x/1.pgm=José N x/2.pgm=NA",
		},
		{"role column", "path,label,split\nx/1.pgm,a,Train\nx/2.pgm,b,test", Options{}, "x/1.pgm=a:train x/2.pgm=b:test"},
		{"role column with no header", "x/1.pgm,a,train\nx/2.pgm,b,test", Options{}, "x/1.pgm=a:train x/2.pgm=b:test"},
		{"label among lookalikes", "id,path,class,label\n1,x/1.pgm,0,a\n2,x/2.pgm,0,b", Options{}, "x/1.pgm=a x/2.pgm=b"},
		{"role folders", "train/1.pgm,a\ntest/1.pgm,b", Options{}, "train/1.pgm=a:train test/1.pgm=b:test"},
		{"a path like a remark", "# 7/1.pgm,a\n# x/1.pgm,a\n# a remark, too\nx/2.pgm,b", Options{}, "# 7/1.pgm=a x/2.pgm=b"},
		{"the same with spaces", "# 7/1.pgm a\n# x/1.pgm a\nx/2.pgm b", Options{}, "# 7/1.pgm=a x/2.pgm=b"},
		{"a label like a remark", "label,path\n\"# 1\",x/1.pgm\nb,x/2.pgm", Options{}, "x/1.pgm=# 1 x/2.pgm=b"},
		{"paths alone", "x/1.pgm\nJosé/1.pgm", Options{Label: "(.*)/"}, "José/1.pgm=José x/1.pgm=x"},
		{"excluded", "x/1.pgm,a\nx/2.pgm,b\ntest/1.pgm,c\nThumbs.db,d", Options{Exclude: []string{"test"}}, "x/1.pgm=a x/2.pgm=b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := images.with(files{"list.txt": c.list})
			for _, dir := range []string{all.write(t), all.zip(t)} {
				wantEqual(t, rows(mustLoad(t, filepath.Join(dir, "list.txt"), c.options).Index), c.want)
			}
		})
	}
}

func TestAnAmbiguousLabelColumnIsRefused(t *testing.T) {
	for _, header := range []string{"path,id,person_name", "path,class,subject", "path,id,who"} {
		dir := pictures("x/1.pgm x/2.pgm").with(files{"list.csv": header + "\nx/1.pgm,1,a\nx/2.pgm,1,b"}).write(t)
		_, err := Open(t.Context(), filepath.Join(dir, "list.csv"), Options{})
		wantText(t, err, "rename the right one to label")
		last := header[strings.LastIndex(header, ",")+1:]
		wantEqual(t, mustLoad(t, filepath.Join(dir, "list.csv"), Options{LabelColumn: last}).Index.Classes, []string{"a", "b"})
	}
}

func TestBadRowsAreReportedTogether(t *testing.T) {
	const list = "path,label\n1.pgm,a\n2.pgm,b\ngone.pgm,a\n1.pgm,b\n3.pgm,\n,a\n4.pgm,Lee, A\n5.pgm,#N/A\n"
	path := filepath.Join(pictures("1.pgm 2.pgm 3.pgm 4.pgm 5.pgm").with(files{"l.csv": list}).write(t), "l.csv")
	_, _, err := Load(t.Context(), path, Options{}, stages.Size{})
	wantText(t, err, "6 bad files", "gone.pgm: line 4", "line 5: already listed on line 2", "line 6: the row has no label",
		"line 7: the row has no path", "line 8: the row has more cells", "line 9: the row has no label")
	wantEqual(t, rows(mustLoad(t, path, Options{SkipBad: true}).Index), "1.pgm=a 2.pgm=b")
}

func TestRootNeverTakesANamesake(t *testing.T) {
	root := pictures("a/1.pgm b/1.pgm 1.pgm").write(t)
	path := filepath.Join(files{"l.csv": "/old/a/1.pgm,a\n/old/b/1.pgm,b\n/old/c/1.pgm,c"}.write(t), "l.csv")
	_, err := Open(t.Context(), path, Options{})
	wantText(t, err, "line 1: /old/a/1.pgm", "--root DIR")
	d := mustLoad(t, path, Options{Root: root, SkipBad: true})
	wantEqual(t, rows(d.Index), "/old/a/1.pgm=a /old/b/1.pgm=b")
	wantText(t, d.Skipped, "c/1.pgm line 3")
}

func TestReadSplit(t *testing.T) {
	index := &stages.Index{Paths: []string{"a/1.pgm", "Jose\u0301/1.pgm"}}
	read := func(text string) ([]stages.Listed, error) {
		return ReadSplit(filepath.Join(files{"s.csv": text}.write(t), "s.csv"), index)
	}
	a, b := index.Paths[0], index.Paths[1]
	for text, want := range map[string][]stages.Listed{
		"Fold;Path\n1;C:\\orl\\a\\1.pgm\n0;C:\\orl\\José\\1.pgm": {{Path: a, Fold: "1", Line: 2}, {Path: b, Fold: "0", Line: 3}},
		"path,role\n./a/1.pgm,Training\nc/1.pgm,TEST": {
			{Path: a, Role: "Training", Line: 2}, {Path: "c/1.pgm", Role: "TEST", Line: 3},
		},
		"a/1.pgm,test,x\na/1.pgm,train,y": {
			{Path: a, Role: "test", Fold: "x", Line: 1}, {Path: a, Role: "train", Fold: "y", Line: 2},
		},
		"a/1.pgm,3": {{Path: a, Fold: "3", Line: 1}},
	} {
		got, err := read(text)
		must(t, err)
		wantEqual(t, got, want)
	}
	for text, want := range map[string]string{
		"path,label\na/1.pgm,a":      "expected path with fold",
		"path,role,fold\na/1.pgm,,1": "line 2 has no role",
		"path,fold\na/1.pgm,":        "line 2 has no fold",
		"path,fold\n,1":              "line 2 has no path",
	} {
		_, err := read(text)
		wantText(t, err, want)
	}
}

func TestASplitFileListsAPathThatLooksLikeARemark(t *testing.T) {
	listed, err := ReadSplit(saved(t, "split.csv", "path,fold\n# 7/1.pgm,1\n# b/1.pgm,1\n"),
		&stages.Index{Paths: []string{"# 7/1.pgm", "b/1.pgm"}})
	must(t, err)
	wantEqual(t, listed, []stages.Listed{{Path: "# 7/1.pgm", Fold: "1", Line: 2}})
}
