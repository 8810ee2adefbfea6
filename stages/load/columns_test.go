package load

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/vocab"
)

// columns shows an index's columns as "name=a,b".
func columns(x stages.Index) string {
	return strings.Join(slice.Map(x.Columns, func(c stages.Column) string { return c.Name + "=" + strings.Join(c.Values, ",") }), " ")
}

func TestPublishedLists(t *testing.T) {
	images := pictures("img/1.pgm img/2.pgm")
	for _, c := range []struct{ name, list, rows, columns string }{
		{
			"further columns", ",path,camera,label,Fold ID,camera\n0,img/2.pgm,#N/A,b,-1.0,x\n1,img/1.pgm,c1,a,０,y",
			"img/1.pgm=a img/2.pgm=b", "camera=c1, fold=0,-1 camera.1=y,x",
		},
		{"no header", "img/1.pgm,a,30\nimg/2.pgm,b,40", "img/1.pgm=a img/2.pgm=b", "column3=30,40"},
		{"unknown headings", "Datei;Wer;Alter\nimg/1.pgm;a;30\nimg/2.pgm;b;40", "img/1.pgm=a img/2.pgm=b", "Alter=30,40"},
		{"a box is no label", "path,person,x,y\nimg/1.pgm,a,1,2\nimg/2.pgm,b,3,4", "img/1.pgm=a img/2.pgm=b", "x=1,3 y=2,4"},
		{"masks are no pairs", "path,mask,label\nimg/1.pgm,m1.png,0\nimg/2.pgm,m2.png,1", "img/1.pgm=0 img/2.pgm=1", "mask=m1.png,m2.png"},
		{"roles are no column", "path,label,role\nimg/1.pgm,a,gallery\nimg/2.pgm,b,probe", "img/1.pgm=a:gallery img/2.pgm=b:test", ""},
		{"subsets are no roles", "path,label,subset\nimg/1.pgm,a,1\nimg/2.pgm,b,2", "img/1.pgm=a img/2.pgm=b", "subset=1,2"},
		{"as written", ".\\img\\1.pgm,a\nimg//2.pgm,b", ".\\img\\1.pgm=a img//2.pgm=b", ""},
		{"spaces", "img\\1.pgm 713\nimg\\2.pgm  9\n", "img\\2.pgm=9 img\\1.pgm=713", ""},
		{"no suffix", "id,label\nimg/1,a\nimg/2,b", "img/1.pgm=a img/2.pgm=b", "id=img/1,img/2"},
		{"letter case", "path,label\nIMG/1.PGM,a\nImg/2.pgm,b", "IMG/1.pgm=a Img/2.pgm=b", "listed_path=IMG/1.PGM,Img/2.pgm"},
		{"a space after a quote", "img/1.pgm,\"Cy\" \nimg/2.pgm,\"#12\" ", "img/2.pgm=#12 img/1.pgm=Cy", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			// An archive minds letter case on every system.
			x := mustLoad(t, filepath.Join(images.with(files{"l.txt": c.list}).tgz(t), "l.txt"), Options{}).Index
			wantEqual(t, []string{rows(x), columns(x)}, []string{c.rows, c.columns})
		})
	}
}

func TestSpreadsheetErrorsAreNoLabels(t *testing.T) {
	for cell := range strings.FieldsSeq("#NAME? #DIV/0! #N/A #REF! #NOM? #¿NOMBRE? #Н/Д #NV #### Err:502 NaN <NA>") {
		wantEqual(t, vocab.Value(cell), "")
	}
	for cell := range strings.FieldsSeq("#1 #A12 NA Nan Who?") {
		wantEqual(t, vocab.Value(cell), cell)
	}
}

func TestPatternsOnAListWhosePathsShareAStart(t *testing.T) {
	list := filepath.Join(pictures("all/a/1 all/b/1 all/b/2").with(files{"l.csv": "all/a/1\nall/b/1\nall/b/2"}).write(t), "l.csv")
	for _, pattern := range []string{"^([^/]+)/", "^all/([^/]+)/"} {
		wantEqual(t, rows(mustLoad(t, list, Options{Label: pattern, Exclude: []string{"all/b/2"}}).Index), "all/a/1=a all/b/1=b")
	}
}

func TestAListInEachOfTrainAndTest(t *testing.T) {
	all := pictures("w/train/1.png w/train/2.png w/train/3.png w/test/1.png").with(files{
		"w/train/metadata.csv":  "file_name,label,age\n1.png,a,30\n2.png,b,40",
		"w/test/metadata.jsonl": `{"label": "a", "file_name": "1.png", "hat": true}`,
	})
	for _, path := range []string{all.write(t), all.tgz(t)} {
		d := mustLoad(t, path, Options{})
		wantEqual(t, rows(d.Index), "test/1.png=a:test train/1.png=a:train train/2.png=b:train")
		wantEqual(t, columns(d.Index), "hat=true,, age=,30,40")
		wantEqual(t, d.Skipped, []Skip{{"train/3.png", "not in the list"}})
	}
	unlabelled := all.with(files{"w/test/metadata.jsonl": `{"file_name": "1.png"}`}).write(t)
	_, err := Open(t.Context(), unlabelled, Options{})
	wantText(t, err, "--exclude 'test/'")
	wantEqual(t, rows(mustLoad(t, unlabelled, Options{Exclude: []string{"test/"}}).Index), "1.png=a 2.png=b")
}

func TestMetaAndTags(t *testing.T) {
	dir := pictures("a/1_s1.pgm a/2_s2.pgm b/3_s1.pgm").with(files{"b/notes": "x"}).write(t)
	load := func(meta string, tags ...string) (*Dataset, error) {
		o := Options{Tags: tags}
		if meta != "" {
			o.Meta = []string{filepath.Join(files{"m.csv": meta}.write(t), "m.csv")}
		}
		d, _, err := Load(t.Context(), dir, o, stages.Size{})
		return d, err
	}
	for _, meta := range []string{
		"age,path,label\n5,b/3_s1.pgm,x\n3,a/1_s1.pgm,x\n4,a/2_s2.pgm,x\n9,c/1.pgm,x\n3,a/1_s1.pgm,x",
		"path;age\nC:\\faces\\a\\1_s1.PGM;3\nC:\\faces\\a\\2_s2.pgm;4\nC:\\faces\\b\\3_s1.pgm;5",
		"id,age\n1_s1,3\n2_s2,4\n3_s1,5",
		"image_id age\n1_s1.pgm 3\n2_s2.pgm 4\n3_s1.pgm 5",
	} {
		d, err := load(meta, `session=_s(\d)`)
		must(t, err)
		wantEqual(t, columns(d.Index), "age=3,4,5 session=1,2,1")
	}
	d, err := load("path,split\n1_s1,train\n2_s2,test\n3_s1,junk")
	must(t, err)
	wantEqual(t, rows(d.Index), "a/1_s1.pgm=a:train a/2_s2.pgm=a:test b/3_s1.pgm=b")
	wantText(t, d.Notes, "junk are neither")

	const whole = "path,age\n1_s1,3\n2_s2,4\n3_s1,5\n"
	for want, args := range map[string][]string{
		"no row for 1 image: b/3_s1.pgm":              {"path,age\n1_s1,3\n2_s2,4"},
		"lines 2 and 5 give a/1_s1.pgm different":     {whole + "1_s1,7"},
		"line 5 has more cells":                       {whole + "1_s1,3,5"},
		"none of its columns is called path":          {"1_s1.pgm,3"},
		"there is a column age already":               {whole, `age=(\d)`},
		"no value in the path of 1 image: a/2_s2.pgm": {"", `session=_s(1)`},
		"is not NAME=REGEX":                           {"", `(x=)`},
		"has no group":                                {"", `a=b`},
	} {
		_, err := load(args[0], args[1:]...)
		wantText(t, err, want)
	}
}

func TestMatchPaths(t *testing.T) {
	for _, c := range []struct {
		paths, listed string
		want          []int
	}{
		{"faces/a/1.pgm faces/b/1.pgm", "b/1.pgm a/1 c/1.pgm", []int{1, 0, -1}},
		{"./a/1.pgm ./b/1.pgm", "/old/b/1.pgm /old/c/a/1.pgm /old/a/1.pgm", []int{1, -1, 0}},
		{"a/1.pgm b/1.pgm b/2.pgm", "1.pgm 2.pgm", []int{-1, 2}},
		{"a/1.pgm a/1.png A/1.pgm", "a/1 A/1.pgm a/1.PGM a/1.PNG", []int{-1, 2, -1, 1}},
		{"train/1.pgm train/2.pgm", "test/1.pgm test/2.pgm train/1.pgm", []int{-1, -1, 0}},
	} {
		wantEqual(t, MatchPaths(strings.Fields(c.paths), strings.Fields(c.listed)), c.want)
	}
}

func TestCelebAsPartition(t *testing.T) {
	index := &stages.Index{Paths: []string{"1.jpg", "2.jpg", "3.jpg"}}
	for name, text := range map[string]string{
		"list_eval_partition.txt": "1.jpg 0\n2.jpg 1\n3.jpg 2",
		"a.csv":                   "image_id,partition\n1.jpg,0\n2.jpg,1\n3.jpg,2",
		"b.csv":                   "Datei,split\n1,train\n2,val\n3,test",
	} {
		listed, err := ReadSplit(filepath.Join(files{name: text}.write(t), name), index)
		must(t, err)
		wantEqual(t, slice.Map(listed, func(l stages.Listed) string { return l.Path }), index.Paths)
		wantEqual(t, slice.Map(listed, func(l stages.Listed) stages.Role { return stages.ParseRole(l.Role) }),
			[]stages.Role{stages.Train, stages.Validation, stages.Test})
	}
}

func TestSubfoldersOfPeople(t *testing.T) {
	for _, c := range []struct{ paths, label, want string }{
		{"a/1 b/1", "", ""},
		{"a/images/1 a/images/2 b/images/1", "", ""},
		{"w/a/1 w/a/x/1 w/a/x/2 w/b/y/z/1", "", ",a/x,a/x,b/y/z"},
		{"train/a/1 test/a/1 train/b/1", "", ""},
		{"train/a/x/1 train/a/y/1 test/a/1 train/b/x/1", "", ",train/a/x,train/a/y,train/b/x"},
		{"s1/a/1 s2/a/1 s1/b/1 s2/b/1", "/(.)/", ""},
		{"s1/a/x/1 s2/a/y/1 s1/b/x/1 s2/b/1", "/(.)/", "s1/a/x,s2/a/y,s1/b/x,"},
	} {
		wantEqual(t, strings.Join(mustLoad(t, pictures(c.paths).write(t), Options{Label: c.label}).Index.Folders, ","), c.want)
	}
	list := pictures("d/a/x/1 d/a/y/1 d/b/x/1").with(files{"l.csv": "d/a/x/1,Ann\nd/a/y/1,Ann\nd/b/x/1,Bo"}).write(t)
	wantEqual(t, mustLoad(t, filepath.Join(list, "l.csv"), Options{}).Index.Folders, []string{"a/x", "a/y", "b/x"})
}

func TestListingWithoutLabels(t *testing.T) {
	dir := pictures("flat/1.pgm flat/2.pgm mixed/1.pgm mixed/a/1.pgm people/a/1.pgm people/b/1.pgm one/a/1.pgm").
		with(files{"paths.txt": "flat/2.pgm", "some.csv": "path,label\nflat/1.pgm,\nflat/2.pgm,a"}).write(t)
	open := func(name string, need Need) string {
		s, err := Open(t.Context(), filepath.Join(dir, name), Options{Need: need})
		must(t, err)
		defer s.Close()
		return strings.Join(slice.Map(s.Files, func(f File) string {
			return filepath.ToSlash(strings.TrimPrefix(s.Where(f), dir+string(filepath.Separator))) + "=" + f.Label
		}), " ")
	}
	for name, want := range map[string]string{
		"flat/1.pgm": "flat/1.pgm=", "flat": "flat/1.pgm= flat/2.pgm=", "mixed": "mixed/1.pgm= mixed/a/1.pgm=a",
		"people": "people/a/1.pgm=a people/b/1.pgm=b", "paths.txt": "flat/2.pgm=", "some.csv": "flat/1.pgm= flat/2.pgm=a",
	} {
		wantEqual(t, open(name, NoLabels), want)
	}
	wantEqual(t, open("one", AnyClasses), "one/a/1.pgm=a")
	wantEqual(t, rows(mustLoad(t, pictures("1 2").tgz(t), Options{Need: NoLabels}).Index), "1= 2=")
}

type picturesInMemory []string

func (p picturesInMemory) Read(row int, _ *[]byte) ([]byte, error) { return []byte(p[row]), nil }
func (picturesInMemory) File(int) string                           { return "" }
func (picturesInMemory) Close() error                              { return nil }

func TestRowsOfATable(t *testing.T) {
	table := Rows{
		Paths: []string{"x2", "x1"}, Labels: []string{"b", "a"},
		Columns: []stages.Column{{Name: "age", Values: []string{"2", "1"}}, {Name: "role", Values: []string{"test", "train"}}},
	}
	d, err := FromRows(table, Options{Tags: []string{"n=x(.)"}})
	must(t, err)
	wantEqual(t, []string{rows(d.Index), columns(d.Index)}, []string{"x1=a:train x2=b:test", "age=1,2 n=1,2"})

	s, err := OpenRows(table, picturesInMemory{"second", "first"}, Options{})
	must(t, err)
	data, err := s.Read(s.Files[0], nil)
	must(t, err)
	if string(data) != "first" || !slices.Equal(table.Columns[0].Values, []string{"2", "1"}) {
		t.Errorf("read %q, and left the caller's column as %v", data, table.Columns[0].Values)
	}
}
