package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// page is a Markdown file, cut into its fenced blocks and the rest.
type page struct {
	name   string // from the repository's top, with forward slashes
	prose  string
	blocks []block
}

type block struct{ language, text string }

var (
	fence   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	heading = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	code    = regexp.MustCompile("`[^`\n]*`")
	link    = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|(?:src|href|srcset)="([^"]+)"|^\[[^\]]+\]: +(\S+)`)
	// notInAnchors is what GitHub drops from a heading.
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
	// setUp matches the lines that get, build or test the program. CI covers them.
	setUp = regexp.MustCompile(`(?m)^(git clone|cd runpipe|go (test|install|build))\b.*$`)
)

func readPages(t *testing.T) map[string]page {
	pages := map[string]page{}
	err := walkRepository(func(path string) {
		if filepath.Ext(path) != ".md" {
			return
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name, _ := filepath.Rel(testenv.Root(), path)
		p := page{name: filepath.ToSlash(name), prose: fence.ReplaceAllString(string(text), "")}
		for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
			p.blocks = append(p.blocks, block{match[1], match[2]})
		}
		pages[path] = p
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

// scripts returns the sh and python blocks in order. Neighbours in one language are joined, and so share their variables.
func (p page) scripts() []block {
	var scripts []block
	for _, b := range p.blocks {
		switch last := len(scripts) - 1; {
		case b.language != "sh" && b.language != "python":
		case last >= 0 && scripts[last].language == b.language:
			scripts[last].text += b.text
		default:
			scripts = append(scripts, b)
		}
	}
	return scripts
}

// TestDocsRun follows each page of the manual from its top, in an empty folder.
func TestDocsRun(t *testing.T) {
	t.Parallel()
	for _, p := range readPages(t) {
		if p.name != "README.md" && !strings.HasPrefix(p.name, "docs/") || len(p.scripts()) == 0 {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			f := newFolder(t)
			for _, script := range p.scripts() {
				if script.language == "python" {
					f.python("-c", script.text)
					continue
				}
				text := strings.ReplaceAll(setUp.ReplaceAllString(script.text, ""), "go run ./cmd/runpipe", "runpipe")
				if reachesOut(text) {
					t.Fatalf("this needs a network or a cluster; put it in a console block:\n%s", text)
				}
				f.shell(text)
			}
		})
	}
}

// TestDocsNameRealCommands covers the commands that cannot be run.
func TestDocsNameRealCommands(t *testing.T) {
	root := readHelp(newFolder(t), "")
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "console" {
				continue
			}
			for _, unknown := range root.unknownWords(b.text) {
				t.Errorf("%s: there is no %s", p.name, unknown)
			}
		}
	}
}

func (p page) anchors() []string {
	var anchors []string
	uses := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		name := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		uses[name]++
		if uses[name] > 1 {
			name += "-" + strconv.Itoa(uses[name]-1)
		}
		anchors = append(anchors, name)
	}
	return anchors
}

func TestDocsLinksResolve(t *testing.T) {
	pages := readPages(t)
	for path, p := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(p.prose, ""), -1) {
			to, err := url.Parse(strings.Join(match[1:], ""))
			if err != nil {
				t.Errorf("%s: %v", p.name, err)
				continue
			}
			if to.IsAbs() {
				continue
			}
			file := path
			if to.Path != "" {
				file = filepath.Join(filepath.Dir(path), to.Path)
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which is not there", p.name, to)
			} else if target, ok := pages[file]; ok && to.Fragment != "" && !slices.Contains(target.anchors(), to.Fragment) {
				t.Errorf("%s links to %s, but the headings there are %v", p.name, to, target.anchors())
			}
		}
	}
}
