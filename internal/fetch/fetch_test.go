package fetch

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// serve publishes, on a local server, a zip in which each file holds its own name.
func serve(t *testing.T, names ...string) Archive {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range names {
		f, err := w.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(f, name)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/faces.zip", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data.Bytes()) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return Archive{URL: server.URL + "/faces.zip", SHA256: fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if got, err := os.ReadDir(dir); err != nil || len(got) != want {
		t.Errorf("%s holds %v, %v; want %d entries", dir, got, err, want)
	}
}

func TestUnpackStaysInItsFolder(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "orl")
	if err := serve(t, "README", "s1/1.pgm", "../outside").Unpack(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	wantFile(t, filepath.Join(dir, "s1", "1.pgm"), "s1/1.pgm")
	wantEntries(t, parent, 1)
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "s2")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := serve(t, "s1/1.pgm", "s2/1.pgm").Unpack(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("got %v", err)
	}
	wantFile(t, mine, "mine")
	wantEntries(t, dir, 1)
}

func TestFailuresWriteNothing(t *testing.T) {
	good, dir := serve(t, "README"), t.TempDir()
	for want, a := range map[string]Archive{
		"SHA-256": {URL: good.URL, SHA256: ORL.SHA256},
		"404":     {URL: good.URL + ".gone", SHA256: good.SHA256},
	} {
		if err := a.Unpack(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := good.Unpack(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
	wantEntries(t, dir, 0)
}
