package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline/result"
)

// scriptFolder has 24 drawn faces of 6 people, and a Python on the PATH.
func scriptFolder(t *testing.T) folder {
	t.Helper()
	f := newFolder(t)
	f.python("-c", "")
	f.runpipe("synth faces --classes 6 --per-class 4 --size 12x14")
	return f
}

func (f folder) writeFile(name, text string) {
	f.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
}

// logged returns the sum of the numbers that a script has appended to the file log, and empties that.
func (f folder) logged() (sum int) {
	text, _ := os.ReadFile(filepath.Join(f.dir, "log"))
	for word := range strings.FieldsSeq(string(text)) {
		n, _ := strconv.Atoi(word)
		sum += n
	}
	f.writeFile("log", "")
	return sum
}

func (f folder) evaluate(flags string) (r result.Results) {
	f.Helper()
	if err := json.Unmarshal([]byte(f.runpipe("run faces --json --split kfold:n=2 "+flags).stdout), &r); err != nil {
		f.Fatal(err)
	}
	return r
}

// wantSameHalves expects the first half of a run's cells to get the figures of the second.
func (f folder) wantSameHalves(r result.Results) {
	f.Helper()
	half := len(r.Cells) / 2
	for i, mine := range r.Cells[:half] {
		if theirs := r.Cells[half+i]; mine.Correct != theirs.Correct || mine.Correct == 0 {
			f.Errorf("%v gets %d right, and %v gets %d", mine.Cell, mine.Correct, theirs.Cell, theirs.Correct)
		}
	}
}

// pixelsScript embeds a PGM as its last 168 pixels, times the weights that one of three routes reads.
const pixelsScript = `
import subprocess
import numpy as np
print("loading")

def embed(files):
    with open("log", "a") as log:
        print(len(files), file=log)
    import helper
    native = float(subprocess.check_output(["cat", "native"]))
    rows = np.array([np.frombuffer(file[-168:], np.uint8) for file in files]) * helper.SCALE * float(open("weights").read())
    rows = rows * native * (1 + 1e-4 * np.random.default_rng().normal(size=rows.shape))
    rows[[b"faceless" in file for file in files]] = np.nan
    if any(b"cursed" in file for file in files):
        raise KeyError("a curse")
    return rows
`

func embedFolder(t *testing.T) folder {
	t.Helper()
	f := scriptFolder(t)
	for name, text := range map[string]string{"net.py": pixelsScript, "helper.py": "SCALE = 1.0", "weights": "1", "native": "1"} {
		f.writeFile(name, text)
	}
	return f
}

// pgm returns an image whose header has a comment.
func pgm(comment string, width, height int) string {
	return "P5\n#" + comment + "\n" + strconv.Itoa(width) + " " + strconv.Itoa(height) + "\n255\n" +
		strings.Repeat(comment, width*height)[:width*height]
}

const embedding = "--project python:path=net.py --fit nearest"

func TestEmbedsEachImageOnce(t *testing.T) {
	f := embedFolder(t)
	f.runpipe("run faces --dry-run " + embedding)
	f.wantSameHalves(f.evaluate(embedding + " --project pixels"))
	if n := f.logged(); n != 24 {
		t.Errorf("a dry run and a cold one embedded %d images of 24", n)
	}
	f.shell("mv faces/synthetic-1 faces/renamed")
	f.writeFile("faces/renamed/larger.pgm", pgm("new", 20, 20))
	if r := f.evaluate(embedding); r.Stages.Project.Computed != 1 || f.logged() != 1+4 {
		t.Errorf("with one new image, of another size: %+v", r.Stages.Project)
	}
	if r := f.evaluate(embedding); r.Stages.Project.Computed+r.Stages.Score.Computed != 0 {
		t.Errorf("a repeat: %+v", r.Stages)
	}
	f.writeFile("faces/renamed/empty.pgm", pgm("faceless", 12, 14))
	f.refuses("run faces "+embedding, 1, "renamed/empty.pgm: no face")
	if r := f.evaluate(embedding + " --skip-bad"); r.Dataset.Images != 25 {
		t.Errorf("--skip-bad leaves %d images", r.Dataset.Images)
	}
}

func TestEmbeddingsAreNeverStale(t *testing.T) {
	f := embedFolder(t)
	f.evaluate(embedding)
	for _, change := range [][3]string{
		{"net.py", pixelsScript + "# edited", "net.py changed"},
		{"helper.py", "SCALE = 2.0", "helper.py changed"},
		{"weights", "2", "weights changed"},
		{"native", "2", "what net.py returns for cached images changed"},
	} {
		f.writeFile(change[0], change[1])
		if r := f.evaluate(embedding); r.Stages.Project.Computed != 24 || r.Stages.Score.Cached > 0 || r.Stages.Project.Why != change[2] {
			t.Errorf("after a change to %s: %+v", change[0], r.Stages)
		}
	}
}

const meansScript = `
import numpy as np
with open("log", "a") as log:
    print(1, file=log)

class Means:
    def fit(self, x, y):
        import shift
        assert len(x) <= 12 and 0 <= x.min() and x.max() <= 1
        self.means = np.array([x[y == c].mean(0) for c in range(y.max() + 1)])
    def transform(self, x):
        return x
    def decision_function(self, x):
        return -np.linalg.norm(x[:, None] - self.means, axis=2)

def transformer():
    return Means()

def classifier(n, rate, on, word):
    assert (type(n), type(rate), on, word) == (int, float, True, "x")
    return Means()
`

func TestOwnMethodsWorkWhereOursDo(t *testing.T) {
	f := scriptFolder(t)
	f.writeFile("means.py", meansScript)
	f.writeFile("shift.py", "")
	f.writeFile("shift-1.0.dist-info/RECORD", "shift.py,,")
	const own = "--project python:path=means.py --fit python:path=means.py:n=1..3:rate=1.0:on=true:word=x"
	const flags = own + " --degrade none --degrade noise --select --workers 2"
	r := f.evaluate(flags + " --fit nearest:rule=mean")
	if starts := f.logged(); starts > 2 {
		t.Errorf("two workers started Python %d times", starts)
	}
	r.Cells = slices.Delete(r.Cells, 2, 6)
	f.wantSameHalves(r)
	if again := f.evaluate(flags + " --fit nearest:rule=mean"); again.Stages.Score.Computed != 0 || again.Out != r.Out {
		t.Errorf("a repeat went to %s, and not %s: %+v", again.Out, r.Out, again.Stages)
	}
	f.shell("mv shift-1.0.dist-info shift-1.1.dist-info")
	if r := f.evaluate(flags); r.Stages.Score.Cached != 0 || !strings.Contains(r.Stages.Score.Why, "shift: 1.0 -> 1.1") {
		t.Errorf("after an upgrade: %+v", r.Stages)
	}
	f.logged()
	f.refuses("train faces --to m.model --project python:path=means.py", 2, "table")
	f.writeFile("e.toml", "dataset = 'faces'\nproject = 'python:path=means.py'")
	commands := []string{"inspect e.toml", "runs", "cache verify", "compare " + r.Out + " " + r.Out, "table --to t.md " + r.Out}
	for _, command := range commands {
		f.runpipe(command)
	}
	if starts := f.logged(); starts != 0 {
		t.Errorf("commands that run no method started Python %d times", starts)
	}
}

func TestAScriptsFaultsAreClear(t *testing.T) {
	f := embedFolder(t)
	f.refuses("run faces --python nowhere "+embedding, 1, "there is no program nowhere")
	f.refuses("run faces --fit python:path=net.py", 2, "must define classifier")
	f.writeFile("faces/synthetic-2/odd.pgm", pgm("cursed", 12, 14))
	o := f.try(filepath.Join(binDir, "runpipe"), strings.Fields("run faces "+embedding)...)
	if o.status != 1 || !o.says("synthetic-2/odd.pgm") || !o.says(`raise KeyError("a curse")`) || o.says("<string>") || o.stdout != "" {
		t.Errorf("an exception: %+v", o)
	}
	f.writeFile("bad.py", `
import os
class Bad:
    def __init__(self, how):
        self.how = how
    def fit(self, x, y):
        if self.how == "crash":
            os._exit(3)
    def predict_proba(self, x):
        return x[:, : 6 if self.how == "fine" else 2]
    def transform(self, x):
        return x * self.noise
classifier = Bad
def transformer():
    method = Bad("")
    method.noise = 1 + int.from_bytes(os.urandom(4), "big")
    return method
`)
	f.refuses("run faces --workers 1 --split kfold:n=2 --project python:path=bad.py "+
		"--fit python:path=bad.py:how=fine --degrade none --degrade noise", 1, "seed its random numbers")
	f.refuses("run faces --workers 1 --split kfold:n=2 --fit python:path=bad.py:how=crash", 1, "fold 0: bad.py")
	f.refuses("run faces --workers 1 --split kfold:n=2 --fit python:path=bad.py:how=shape", 1, "a column for each of the 6 classes")
}

func TestAStoppedScriptLeavesNoProcess(t *testing.T) {
	f := scriptFolder(t)
	f.writeFile("stop.py", `
import os, signal, subprocess, time
def embed(files):
    if os.path.exists("stop") and len(files) == 8:
        subprocess.Popen(["sleep", "600"])
        os.kill(os.getppid(), int(subprocess.check_output(["cat", "stop"])))
        time.sleep(600)
    return [list(file[-168:]) for file in files]
`)
	f.shell("rm -r faces; runpipe synth faces --classes 10 --per-class 4 --size 12x14")
	const flags = "--project python:path=stop.py --fit nearest"
	// The command returns only once every process that holds its standard error is gone.
	f.writeFile("stop", "9")
	f.refuses("run faces "+flags, -1, "")
	f.writeFile("stop", "2")
	f.refuses("run faces "+flags, 130, "interrupted")
	f.shell("rm stop")
	if r := f.evaluate(flags); r.Stages.Project.Computed != 8 {
		t.Errorf("after 32 of 40 images were done: %+v", r.Stages.Project)
	}
}

func TestTheScikitLearnExampleGivesPCAsCounts(t *testing.T) {
	f := scriptFolder(t)
	own := "python:path=" + filepath.Join(testenv.Root(), "examples", "discriminant.py")
	f.wantSameHalves(f.evaluate("--workers 1 --project " + own + ":dims=3,8 --project pca:dims=3,8 --fit nearest --fit " + own))
}

func TestTheONNXExampleRunsANetwork(t *testing.T) {
	f := scriptFolder(t)
	if f.try(os.Getenv("RUNPIPE_PYTHON"), "-c", "import onnx, onnxruntime").status != 0 {
		testenv.Missing(t, "onnx and onnxruntime in $RUNPIPE_PYTHON")
	}
	// This network doubles its input and flattens it, which changes no nearest neighbour.
	f.python("-c", `
import onnx
onnx.save(onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13]>
    tiny (float[N, 3, 12, 12] x) => (float[N, 432] y) { twice = Add(x, x)  y = Flatten(twice) }"""), "net.onnx")`)
	own := "python:model=net.onnx:side=12:path=" + filepath.Join(testenv.Root(), "examples", "network.py")
	f.wantSameHalves(f.evaluate("--crop 12x12+0+1 --fit nearest --project pixels --project " + own))
}
