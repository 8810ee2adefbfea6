package report

import (
	"context"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

// inspector runs in a page that frames the report at a phone's width, and replaces that page with what it finds.
const inspector = `<script>
onload = () => {
  const d = frames[0].document, all = [...d.querySelectorAll("*")];
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1 ||
    inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  document.body.textContent = "FOUND " + encodeURIComponent(JSON.stringify({
    Tags: [...new Set(all.map(e => e.localName))],
    Attributes: [...new Set(all.flatMap(e => e.getAttributeNames()))],
    Links: all.flatMap(e => ["src", "href"].map(name => e.getAttribute(name))).filter(v => v).map(v => v.slice(0, 40)),
    Sections: Object.fromEntries([...d.querySelectorAll("header, section")].map(e => [e.id || e.localName, e.textContent])),
    Images: [...d.images].filter(i => i.naturalWidth == 92 && i.width > 40).length,
    Clipped: [...d.querySelectorAll("svg text")]
      .filter(e => outside(e.getBoundingClientRect(), e.ownerSVGElement.getBoundingClientRect())).map(e => e.textContent),
    Overflow: d.documentElement.scrollWidth - d.documentElement.clientWidth,
  })) + " END";
};
</script>`

type findings struct {
	Tags, Attributes, Links, Clipped []string
	Sections                         map[string]string
	Images, Overflow                 int
}

func openInBrowser(t *testing.T, page []byte) (found findings) {
	chromium, dir := testenv.Program(t, "chromium"), t.TempDir()
	path := filepath.Join(dir, "frame.html")
	frame := `<!DOCTYPE html><meta charset="utf-8">` + inspector +
		`<iframe width="360" srcdoc="` + html.EscapeString(string(page)) + `"></iframe>`
	if err := os.WriteFile(path, []byte(frame), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, path)...).CombinedOutput()
	match := regexp.MustCompile(`FOUND (%\S+) END`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("chromium: %v\n%.2000s", err, dom)
	}
	data, err := url.PathUnescape(string(match[1]))
	if err == nil {
		err = json.Unmarshal([]byte(data), &found)
	}
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestHostileLabelsInABrowser(t *testing.T) {
	const markup = `"'></svg><u onclick=x>&lt;`
	hostile := markup + "</title></pre><script>x</script><img src=x.png><!--\x00\xff\u202e" + strings.Repeat("W", 200) + "王"
	run := fullRun(t)
	run.Dataset, run.Command, run.Notes = hostile, hostile, []string{hostile}
	run.Skipped = []load.Skip{{Path: hostile, Reason: hostile}}
	for _, names := range [][]string{run.Index.Classes, run.Index.Paths} {
		for i := range names {
			names[i] = hostile + names[i]
		}
	}
	for i := range run.Cells {
		c := &run.Cells[i]
		c.Split, c.Project, c.Error = hostile+c.Split, hostile+c.Project, hostile
		for j, s := range run.Settings[i] {
			run.Settings[i][j] = Setting{"../" + markup + s.Axis, hostile + s.Value}
		}
	}
	files := render(t, run)
	for path := range files {
		if !regexp.MustCompile(`^(report\.html|figures/[a-z0-9-]+\.svg)$`).MatchString(path) {
			t.Errorf("a file is named %q", path)
		}
	}

	found := openInBrowser(t, files[pageName])
	if slices.Contains(found.Tags, "script") || slices.Contains(found.Tags, "u") || slices.Contains(found.Attributes, "onclick") {
		t.Errorf("a label became markup: the page has tags %v and attributes %v", found.Tags, found.Attributes)
	}
	for _, link := range found.Links {
		if !strings.HasPrefix(link, "data:") && !strings.HasPrefix(link, "#") {
			t.Errorf("the page refers to %s", link)
		}
	}
	for id := range strings.FieldsSeq("header accuracy sweeps ranks verification open-set confusions mistakes learned left-out repeat") {
		if !strings.Contains(found.Sections[id], markup) {
			t.Errorf("%s does not show the label as it was written", id)
		}
	}
	if want := 3*MaxMistakes + 1 + 2*MaxPictures; found.Images != want {
		t.Errorf("%d pictures show, want %d", found.Images, want)
	}
	if found.Overflow > 0 || len(found.Clipped) > 0 {
		t.Errorf("the page is %d pixels too wide for a phone, and figures cut off %q", found.Overflow, found.Clipped)
	}
}

func TestPairsAndSubgroupsInABrowser(t *testing.T) {
	const markup = "<u>"
	run, fold := newRun(4), stages.Fold{}
	var scores []float64
	for row := range 30 {
		fold.Pairs = append(fold.Pairs, stages.Pair{A: row, B: row ^ 1, Same: true}, stages.Pair{A: row, B: row + 10})
		scores = append(scores, float64(row), float64(row-9))
	}
	folds, outcomes := []stages.Fold{fold}, []*score.Outcome{score.Decide(fold, scores, 10)}
	summary, curves := score.Summarize(run.Index, folds, outcomes), score.Curves(run.Index, folds, outcomes)
	column := stages.Column{Name: markup, Values: slices.Repeat([]string{markup + strings.Repeat("W", 200)}, run.Index.Len())}
	subgroups, _ := summary.Slices([]stages.Column{column}, outcomes, nil)
	add(run, result.Result{Cell: result.Cell{Split: "pairs", Fit: "plda"}, Summary: summary, Slices: subgroups})
	run.Curves[0] = curves
	face := Face{0, synth.Face(faces, 0, 0)}
	run.Pictures = &Pictures{FalseAccepts: slices.Repeat([]Pair{{face, face, 20}}, MaxMistakes+1), FalseRejects: []Pair{{face, face, 0.5}}}

	found := openInBrowser(t, render(t, run)[pageName])
	for id, want := range map[string]string{
		"accuracy": "65.0%", "subgroups": "36.7%33.3%", "verification": "Equal error rate", "worst-pairs": "Score 0.5",
	} {
		if !strings.Contains(found.Sections[id], want) {
			t.Errorf("%s does not say %q: %s", id, want, found.Sections[id])
		}
	}
	_, hasRanks := found.Sections["ranks"]
	if hasRanks || slices.Contains(found.Tags, "u") || found.Images != 2*(MaxMistakes+1) || found.Overflow > 0 {
		t.Errorf("the page has ranks: %t, the tags %v and %d pictures, and is %d pixels too wide for a phone",
			hasRanks, found.Tags, found.Images, found.Overflow)
	}
}
