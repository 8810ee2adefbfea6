package table

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/runpipe/internal/atomicfile"
)

func TestACSVFileWhoseRecordNamesNoCommandBelongsToTheOneThatWroteIt(t *testing.T) {
	texts := map[string]string{
		"predict": "path,label,predicted,score,status,candidate_1\nann/1.pgm,ann,ann,0.5,named,ann\n",
		"table":   "method,faces\nPCA,80.0\n",
	}
	for writer, text := range texts {
		path := filepath.Join(t.TempDir(), "earlier.csv")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		must(t, os.WriteFile(recordPath(path), fmt.Appendf(nil, `{"digest":%q}`, atomicfile.DigestOf([]byte(text))), 0o600))
		for _, command := range []string{"predict", "table", "export"} {
			if owns := (Output{Command: command}).Owns(path); owns != (command == writer) {
				t.Errorf("%s owns the file from %s: %v", command, writer, owns)
			}
		}
	}
}
