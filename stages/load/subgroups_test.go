package load

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// nested returns a picture in each of some subfolders of each top folder. The format spells a subfolder
// from its number within the top folder, its number in the whole dataset, and the top folder's name.
func nested(tops, format string, each int) files {
	var paths []string
	for top := range strings.FieldsSeq(tops) {
		for i := range each {
			paths = append(paths, top+"/"+fmt.Sprintf(format, i+1, len(paths)+101, top)+"/1.pgm")
		}
	}
	return pictures(strings.Join(paths, " "))
}

// Each layout is refused. The first --label in the refusal gives the folders within, and the last gives the top ones.
func TestSubgroupsAreNotScoredAsPeople(t *testing.T) {
	const bfw = "asian_females asian_males black_females black_males indian_females indian_males white_females white_males"
	for _, c := range []struct {
		name, tops, format string
		each, people, top  int
	}{
		{"BFW", bfw, "n%06[2]d", 3, 24, 8},
		{"RFW", "test/data/African test/data/Asian test/data/Caucasian test/data/Indian", "m.0%[2]x_", 2, 8, 4},
		{"numbered within each subgroup", "female male", "%[1]d", 5, 10, 2},
		{"two levels of subgroups", "Asian/men Asian/women African/men African/women", "x%[2]d", 2, 8, 2},
		{"within train and test", "train/female train/male test/female test/male", "x%[2]d", 2, 8, 2},
		{"only the people's names tell", "north south east west", "subject%[2]d", 2, 8, 4},
		{"only the numbers tell", "north south east west", "x%[2]d", 5, 20, 4},
		{"two parts", "north south", "x%[2]d", 5, 10, 2},
		{"wrapped people", "north south east west", "images/x%[2]d", 5, 20, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := nested(c.tops, c.format, c.each).zip(t)
			_, err := Open(t.Context(), path, Options{})
			flags := regexp.MustCompile(`--label '([^']+)'`).FindAllStringSubmatch(fmt.Sprint(err), -1)
			if len(flags) != 2 {
				t.Fatalf("want a refusal with two patterns, got %v", err)
			}
			wantEqual(t, len(mustLoad(t, path, Options{Label: flags[0][1]}).Index.Classes), c.people)
			wantEqual(t, len(mustLoad(t, path, Options{Label: flags[1][1]}).Index.Classes), c.top)
		})
	}
}

func TestPeopleWithClipsAreNotTakenForSubgroups(t *testing.T) {
	const people = "ann bob cy White"
	for _, c := range []struct {
		tops, format string
		each         int
		note         string
	}{
		{people, "clip%[2]d", 9, ""},
		{people, "session%[1]d", 9, ""},
		{people, "%02[1]d", 9, ""},
		{people, "2020-01-%[2]d", 9, ""},
		{people, "%[3]s_%[1]d", 9, ""},
		{"male_1 male_2 female_1 female_2", "%[1]d", 3, ""},
		{"ann_female bob_male cy_male di_female", "day%[1]d", 3, ""},
		{"id101 id102 id103 id104", "Xq%[2]dz", 9, ""},
		{people, "Xq%[2]dz", 3, "the 4 top folders are the classes; if those within them, such as White/Xq110z, are meant, use --label"},
	} {
		d := mustLoad(t, nested(c.tops, c.format, c.each).zip(t), Options{})
		wantEqual(t, len(d.Index.Classes), 4)
		wantEqual(t, len(d.Notes), min(len(c.note), 1))
		wantText(t, d.Notes, c.note)
	}
}

func TestSidesNamedInAnUnknownEncodingAreNotPeople(t *testing.T) {
	named := pictures("\xd1\xb5\xc1\xb7/ann/1 \xd1\xb5\xc1\xb7/bob/1 \xb2\xe2\xca\xd4/ann/1 \xb2\xe2\xca\xd4/bob/1")
	for _, path := range []string{named.zip(t), named.tgz(t)} {
		_, err := Open(t.Context(), path, Options{})
		wantText(t, err, "may be train and test folders", "not UTF-8")
	}
}
