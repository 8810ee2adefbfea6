// Package fetch downloads public datasets.
package fetch

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Archive is a dataset published as a zip file.
type Archive struct {
	URL    string
	SHA256 string // in hexadecimal
	Credit string // what its owners ask of its users, to be shown after a download
}

// ORL is the ORL (AT&T) database of faces: ten images of each of 40 people.
var ORL = Archive{
	URL:    "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip",
	SHA256: "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
	Credit: "When you use these images, give credit to AT&T Laboratories Cambridge (Olivetti Research Laboratory).\n" +
		"Reference: F. Samaria and A. Harter, \"Parameterisation of a stochastic model for human face identification\",\n" +
		"2nd IEEE Workshop on Applications of Computer Vision, 1994.",
}

const (
	maxBytes = 64 << 20
	timeout  = 10 * time.Minute
)

// Unpack downloads the archive, checks its digest and unpacks it into dir, which it creates if need be.
// It writes nothing outside dir and overwrites nothing: if a name is taken, it writes nothing at all.
func (a Archive) Unpack(ctx context.Context, dir string) error {
	data, err := a.download(ctx)
	if err != nil {
		return fmt.Errorf("%w; you can also download the zip file yourself and give it as the dataset", err)
	}
	if digest := fmt.Sprintf("%x", sha256.Sum256(data)); digest != a.SHA256 {
		return fmt.Errorf("%s has SHA-256 %s, not %s, so nothing was written; a proxy or a login page may have answered instead",
			a.URL, digest, a.SHA256)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("%s: %w", a.URL, err)
	}
	return copyNew(dir, archive)
}

func (a Archive) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", a.URL, response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBytes)) // anything longer fails the digest
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", a.URL, err)
	}
	return data, nil
}

// copyNew copies files into dir, all or none. As no top-level name exists beforehand, no link can lead out of dir.
func copyNew(dir string, files fs.FS) error {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s already exists, so nothing was written; name a new or empty folder", path)
		}
	}
	if err = os.CopyFS(dir, files); err != nil {
		for _, entry := range entries {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // the copy's error is the one to report
		}
	}
	return err
}
