package spec

import (
	"fmt"
	"testing"

	"example.com/runpipe/internal/slice"
)

func TestAScriptTakesAnyKey(t *testing.T) {
	methods := []Method{Python("")}
	for text, want := range map[string]string{
		`python:path=a.py`:                           `[map[]]`,
		`python:k=1..3:path=a.py`:                    `[map[k:1] map[k:2] map[k:3]]`,
		`python:path=a.py:C=0..1..0.5`:               `[map[C:0.0] map[C:0.5] map[C:1.0]]`,
		`python:path=C:\a.py:net=D:\n.onnx,../m.pth`: `[map[net:D:\n.onnx] map[net:../m.pth]]`,
	} {
		specs, err := Parse(text, methods)
		if got := fmt.Sprint(slice.Map(specs, Spec.Arguments)); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"python", "python:k=1", "python:path=a.py:k=", "python:path=a.py:k=3..1", "python:path=a.py:k=1:k=2"} {
		if _, err := Parse(text, methods); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
	if got := Pin("python:path=a.py", []string{"python:weight=1"}, methods); got != "python:path=a.py" {
		t.Errorf("another stage's default became an argument: %s", got)
	}
}
