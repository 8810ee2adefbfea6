package forget

import (
	"bytes"
	"context"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/model"
)

// people recognises some labels in files. It must not take s10 for s1, Ann Lee for Ann, or the number 7 for the label 7,
// since that would cost the user a run. So a label counts where it is a whole value, or a whole part of a path.
type people struct {
	labels []string
	inPath *regexp.Regexp // as in "train/LABEL/1.jpg", "LABEL_0001.jpg" or "LABEL.png", or in a list
	quoted *regexp.Regexp // as in "exclude = ['LABEL']"
}

func newPeople(labels []string) people {
	const start = `(?m)(?:^|[>'"(*\t]|[:,= ] )`
	var paths, values []string
	for _, label := range labels {
		name := regexp.QuoteMeta(label)
		if strings.ContainsFunc(label, unicode.IsLetter) {
			paths = append(paths, `(?:`+start+`|[/\\])`+name+`(?:[/\\*]|_[\d*]|\.[a-zA-Z]{3,4}\b)`)
			paths = append(paths, `[:,] `+name+`(?:[,<\n]| and \d| \()`) // a note's list of people
			values = append(values, `['"]`+name+`['"]`)
		} else { // a bare number is just as likely to be a session's folder, or an image's name
			paths = append(paths, start+name+`/[^\s/<]*\.[a-zA-Z]`)
			values = append(values, `(?m)^exclude = .*['"]`+name+`[/*'"]`)
		}
	}
	return people{labels, regexp.MustCompile(strings.Join(paths, "|")), regexp.MustCompile(strings.Join(values, "|"))}
}

// coincidences matches text in which a label would be a coincidence: an embedded picture, or an absolute path such as /home/alice/faces.
var coincidences = regexp.MustCompile(`base64,[\w+/=]*|(?:^|[\s'"=>(])(?:/|[A-Z]:\\)[^\s'"<]*`)

// inText reports whether a text file names any of the people.
func (p people) inText(path string) (bool, error) {
	data, err := os.ReadFile(path)
	text, isMarkup := string(data), slices.Contains([]string{".html", ".svg"}, filepath.Ext(path))
	if isMarkup {
		text = html.UnescapeString(text)
	}
	if !slices.ContainsFunc(p.labels, func(label string) bool { return strings.Contains(text, label) }) {
		return false, err
	}
	text = coincidences.ReplaceAllString(text, "\n")
	return p.inPath.MatchString(text) || !isMarkup && p.quoted.MatchString(text), err
}

// inTable reports whether a table has any of the people among its labels or paths. It adds the labels that it meets to seen.
func (p people) inTable(ctx context.Context, path string, seen map[string]bool) (named bool, err error) {
	columns := []string{"label", "predicted", "path", "path1", "path2"}
	const firstPath = 2
	passed := map[string]bool{} // each path comes once for every cell
	err = table.ScanColumns(ctx, path, columns, columns, func(fields []string) {
		for i, field := range fields {
			switch {
			case i < firstPath:
				named = named || slices.Contains(p.labels, field)
			case !named && !passed[field]:
				named, passed[field] = p.inPath.MatchString(field), true
			}
		}
		seen[fields[0]] = true
	})
	return named, err
}

// inFile says how a file of the user's own holds any of the people, or returns "". It knows models, tables and text.
func (p people) inFile(ctx context.Context, path string) (why string) {
	head := headOf(path)
	if _, err := table.FormatOf(path); err == nil {
		if named, _ := p.inTable(ctx, path, map[string]bool{}); named {
			return "it is a table with their rows"
		}
	}
	if bytes.HasPrefix(head, []byte("runpipe model")) {
		m, err := model.Open(path)
		if err == nil && slices.ContainsFunc(p.labels, m.HasMet) {
			return "it is a model that was trained on them"
		}
	}
	if isText := !bytes.Contains(head, []byte{0}) && utf8.Valid(head[:bytes.LastIndexByte(head, '\n')+1]); isText {
		if named, _ := p.inText(path); named {
			return "it names them"
		}
	}
	return ""
}

// headOf returns the start of a file, or nothing if it cannot be read.
func headOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1024))
	return head
}
