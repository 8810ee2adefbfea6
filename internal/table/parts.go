package table

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
)

// partFile is one file of a table that is a folder.
type partFile struct {
	path    string
	columns map[string]string // what its name and its folders say of all its rows
}

var (
	// besideParts matches the other files that Spark, Hugging Face and people leave in such a folder.
	besideParts = pattern(`(?i)^(licen[cs]e|readme|cache-[0-9a-f]+.*\.arrow$)|\.(md|txt|json|ya?ml|py|ipynb|crc|log|lock|labels\.csv)$`)
	sideWord    = pattern(`(?i)(?:^|[^a-z])(train|training|test|testing|val|valid|validation|dev|gallery|probe|query)(?:[^a-z]|$)`)
	digits      = pattern(`[0-9]+`)
)

// partsOf returns the tables in a folder and below it, in the order of their names, or nil unless it is a folder that holds
// little else. Folders such as label=ann give their rows a column, and names such as train-00000.parquet give them a role.
func partsOf(folder string) []partFile {
	var binary, text []string
	if !findParts(folder, 0, &binary, &text) {
		return nil
	}
	paths := binary
	if paths == nil && !slices.ContainsFunc(text, func(path string) bool { return !isFeatureCSV(path, ReadOptions{}) }) {
		paths = text
	}
	padded := func(path string) string { // so that part-2 comes before part-10
		return digits().ReplaceAllStringFunc(path, func(number string) string { return strings.Repeat("0", max(20-len(number), 0)) + number })
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(strings.Compare(padded(a), padded(b)), strings.Compare(a, b)) })
	var files []partFile
	sides := map[string]bool{}
	for _, path := range paths {
		inside, _ := filepath.Rel(folder, path)
		f := partFile{path, map[string]string{}}
		if side := sideWord().FindStringSubmatch(inside); side != nil {
			f.columns["role"] = side[1]
		}
		for segment := range strings.SplitSeq(filepath.Dir(inside), string(filepath.Separator)) {
			if name, value, ok := strings.Cut(segment, "="); ok {
				unescaped, _ := url.PathUnescape(value)
				f.columns[name] = strings.TrimPrefix(cmp.Or(unescaped, value), "__HIVE_DEFAULT_PARTITION__")
			}
		}
		files, sides[f.columns["role"]] = append(files, f), true
	}
	for _, f := range files {
		if _, isSplit := f.columns["split"]; len(sides) < 2 || isSplit {
			delete(f.columns, "role")
		} else if f.columns["role"] == "" {
			f.columns["role"] = "none"
		}
	}
	return files
}

// findParts reports false at the first file that has no place among the parts, which in a folder of images is soon.
func findParts(folder string, depth int, binary, text *[]string) bool {
	const maxDepth, entriesAtOnce = 8, 64
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || depth > maxDepth {
		return false
	}
	for _, own := range []string{"CACHEDIR.TAG", "experiment.toml"} { // runpipe's cache, or a run's output
		if _, err := os.Stat(filepath.Join(folder, own)); err == nil && depth > 0 {
			return true
		}
	}
	dir, err := os.Open(folder)
	if err != nil {
		return false
	}
	defer dir.Close()
	for {
		names, _ := dir.Readdirnames(entriesAtOnce)
		if len(names) == 0 {
			return true
		}
		for _, name := range names {
			switch path := filepath.Join(folder, name); {
			case name[0] == '.' || name[0] == '_' || name == "artifacts" || besideParts.MatchString(name):
			case slices.Contains(binaryExtensions, extensionOf(name)) && !isFolder(path) || filekind.OfFile(path).IsTable():
				*binary = append(*binary, path)
			case extensionOf(name) == ".csv" || extensionOf(name) == ".tsv":
				*text = append(*text, path)
			case !findParts(path, depth+1, binary, text):
				return false
			}
		}
	}
}

// sizeOf returns the bytes in the files. Their reader reports one that is missing.
func sizeOf(files []partFile) (bytes int64) {
	for _, f := range files {
		if info, err := os.Stat(f.path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
