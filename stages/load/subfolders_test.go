package load

import (
	"slices"
	"strings"
	"testing"
)

func TestRelabelledFramesStayInTheirClips(t *testing.T) {
	// Each word is a label, a colon and a folder, with one image in it.
	for _, c := range []struct{ name, files, want string }{
		{"a clip of somebody else", "a:a/x b:a/y b:b/x b:b/y c:c/x c:c/y", "a/x a/y b/x b/y c/x c/y"},
		{"a bystander with everyone", "a:a/x a:a/x a:a/y b:b/x b:b/x b:b/y z:a/y z:b/y", "a/x a/x a/y b/x b/x b/y a/y b/y"},
		{"a stray frame in a wrapper", "a:a/x a:a/x a:a/x b:a/x b:b/x c:c/x", ""},
		{"sessions", "a:s1/a a:s1/a a:s2/a b:s1/b b:s2/b b:s2/b", ""},
		{"one label is commonest everywhere", "a:p/x a:p/x a:p/y a:q/x a:q/x a:q/y b:p/y b:q/y", ""},
	} {
		var files []*File
		for word := range strings.FieldsSeq(c.files) {
			label, folder, _ := strings.Cut(word, ":")
			f := new(File)
			f.Label, f.relative = label, folder+"/1.png"
			files = append(files, f)
		}
		if got := subfolders(files); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}
