package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/runpipe/internal/testenv"
)

// command is what a command's help says of it.
type command struct {
	name     string
	examples string
	flags    []string
	children map[string]*command
}

var (
	listedName = regexp.MustCompile(`(?m)^  ([a-z-]\S*)`)
	invocation = regexp.MustCompile(`(?m)^(?:\$ | *)(?:go run \./cmd/)?runpipe +([^|>;&#\n]*)`)
	quoted     = regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"`)
	outward    = regexp.MustCompile(`(?m)^.*(\brunpipe +fetch|--slurm|\bsbatch)\b.*$`)
)

func joinLines(script string) string { return strings.ReplaceAll(script, "\\\n", " ") }

// reachesOut reports whether a script would use the network or a cluster.
func reachesOut(script string) bool {
	return slices.ContainsFunc(outward.FindAllString(joinLines(script), -1), func(line string) bool {
		return !strings.Contains(line, "--dry-run") && !strings.Contains(line, "--help")
	})
}

func readHelp(f folder, words string) *command {
	c := &command{name: "runpipe" + words, children: map[string]*command{}}
	for section := range strings.SplitSeq(f.runpipe(words+" --help").stdout, "\n\n") {
		title, body, _ := strings.Cut(section, ":\n")
		if title == "Examples" {
			c.examples = body
		}
		for _, match := range listedName.FindAllStringSubmatch(body, -1) {
			if title == "Commands" {
				c.children[match[1]] = readHelp(f, words+" "+match[1])
			} else if strings.HasPrefix(title, "Flags") {
				c.flags = append(c.flags, match[1])
			}
		}
	}
	return c
}

func (c *command) all() []*command {
	all := []*command{c}
	for _, name := range slices.Sorted(maps.Keys(c.children)) {
		all = append(all, c.children[name].all()...)
	}
	return all
}

// unknownWords lists the commands and flags that a script gives runpipe, and that its help lacks.
func (c *command) unknownWords(script string) (unknown []string) {
	script = quoted.ReplaceAllString(joinLines(script), "TEXT")
	for _, match := range invocation.FindAllStringSubmatch(script, -1) {
		at := c
		for word := range strings.FieldsSeq(match[1]) {
			flag, _, _ := strings.Cut(word, "=")
			if child := at.children[word]; child != nil {
				at = child
			} else if at.name == "runpipe help" {
				break
			} else if (len(at.children) > 0 || strings.HasPrefix(word, "--")) && !slices.Contains(at.flags, flag) {
				unknown = append(unknown, at.name+" "+flag)
				break
			}
		}
	}
	return unknown
}

func TestUnknownWordsAreFound(t *testing.T) {
	got := readHelp(newFolder(t), "").unknownWords(`$ runpipe run faces --label '--x|y' --fit=lda | sort --stable
$ runpipe cache prune
$ runpipe train faces \
    --split loo`)
	if want := []string{"runpipe cache prune", "runpipe train --split"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHelpFitsATerminal(t *testing.T) {
	f := newFolder(t)
	pages := []string{"help methods"}
	for _, c := range readHelp(f, "").all() {
		if !strings.Contains(c.name, "completion ") { // whose text is cobra's
			pages = append(pages, strings.TrimPrefix(c.name, "runpipe")+" --help")
		}
	}
	for _, page := range pages {
		for line := range strings.SplitSeq(f.runpipe(page).stdout, "\n") {
			if utf8.RuneCountInString(line) > 80 {
				t.Errorf("runpipe %s has a line of over 80 columns: %s", page, line)
			}
		}
	}
	firstScreen := strings.Join(strings.Split(f.runpipe("run --help").stdout, "\n")[:24], "\n")
	for _, want := range []string{"runpipe run faces", "\n  --recipe", "\n  --fit", "\n  --split", "runpipe help methods"} {
		if !strings.Contains(firstScreen, want) {
			t.Errorf("the first screen of run --help lacks %q:\n%s", want, firstScreen)
		}
	}
}

func TestHelpOnMethods(t *testing.T) {
	f := newFolder(t)
	for topic, want := range map[string][2]string{
		"methods": {"tantriggs", "--workers"}, "split": {"kfold", "tantriggs"}, "lda": {"shrink=", "flmc"},
		"methods table": {"path=", "--best-over"}, "cache gc": {"--max-size", "kfold"},
	} {
		if text := f.runpipe("help " + topic).stdout; !strings.Contains(text, want[0]) || strings.Contains(text, want[1]) {
			t.Errorf("help %s should have %s and not %s:\n%s", topic, want[0], want[1], text)
		}
	}
	f.refuses("help method", 2, `did you mean "methods"`)
}

// TestHelpExamples runs each command's examples where faces, faces.model and orl are what they suppose.
func TestHelpExamples(t *testing.T) {
	root := readHelp(newFolder(t), "")
	for _, c := range root.all() {
		t.Run(c.name, func(t *testing.T) {
			if !strings.Contains(c.examples, c.name) {
				t.Fatal("its help has no example")
			}
			if unknown := root.unknownWords(c.examples); len(unknown) > 0 {
				t.Fatalf("its examples use %q", unknown)
			}
			f := newFolder(t)
			if !strings.Contains(c.examples, "runpipe synth") {
				f.runpipe("synth faces")
				f.runpipe("train faces --to faces.model")
			}
			for line := range strings.Lines(joinLines(c.examples)) {
				if reachesOut(line) {
					continue
				}
				if slices.Contains(strings.Fields(line), "orl") {
					orl := filepath.Join(f.dir, "orl")
					if err := os.Symlink(testenv.Shared(t, "data/orl"), orl); err != nil && !os.IsExist(err) {
						t.Fatal(err)
					}
				}
				f.shell(line)
			}
		})
	}
}
