package tables

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// besideParts matches the other files that Spark, Hugging Face and people leave in a folder of parts.
var besideParts = words.Like(`^(licen[cs]e|readme|cache-[0-9a-f]+.*\.arrow$)|\.(md|txt|json|ya?ml|py|ipynb|crc|log|lock|labels\.csv)$`)

// WithParts returns some paths, followed by the tables in each that is a folder of parts.
func WithParts(paths []string) []string {
	parts := slices.Concat(slice.Map(paths, partsOf)...)
	return append(slices.Clip(paths), slice.Map(parts, func(f table.File) string { return f.Path })...)
}

// partsOf returns the tables in a folder and below it, in the order of their names, or nil unless it is a folder that holds
// little else. Folders such as label=ann give their rows a column, and names such as train-00000.parquet give them a role.
func partsOf(folder string) []table.File {
	var binary, text []string
	if !findParts(folder, 0, &binary, &text) {
		return nil
	}
	paths := binary
	if paths == nil && !slices.ContainsFunc(text, func(path string) bool { return !isFeatureCSV(path, Options{}) }) {
		paths = text
	}
	slices.SortFunc(paths, natural.Compare)
	var files []table.File
	var names [][]string // of each file's folders and of itself, without those that give a column
	hasRoles := false
	for _, path := range paths {
		inside, _ := filepath.Rel(folder, path)
		f, segments := table.File{Path: path, Constants: map[string]string{}}, []string{}
		for segment := range strings.SplitSeq(filepath.Dir(inside), string(filepath.Separator)) {
			name, value, isColumn := strings.Cut(segment, "=")
			if isColumn {
				unescaped, _ := url.PathUnescape(value)
				f.Constants[name] = strings.TrimPrefix(cmp.Or(unescaped, value), "__HIVE_DEFAULT_PARTITION__")
				hasRoles = hasRoles || vocab.Role[:2].Has(name)
			} else if segment != "." {
				segments = append(segments, segment)
			}
		}
		files, names = append(files, f), append(names, append(segments, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
	}
	for i, role := range rolesOfParts(names) {
		if !hasRoles {
			files[i].Constants["role"] = role
		}
	}
	return files
}

// rolesOfParts returns each part's role, or nil if their names make no split. All the roles come from one level of the
// paths, the one at which most parts have a role, so that a person who is called Val Doe is not taken for one.
func rolesOfParts(names [][]string) (best []string) {
	spelled := map[stages.Role]string{
		stages.NoRole: "none", stages.Train: "train", stages.Gallery: "gallery", stages.Validation: "validation", stages.Test: "test",
	}
	most := 0
	for level := range maxDepth + 1 {
		roles := slice.Map(names, func(segments []string) stages.Role { return stages.ParseRole(segments[min(level, len(segments)-1)]) })
		has := func(role stages.Role) bool { return slices.Contains(roles, role) }
		count := len(slice.Where(roles, func(role stages.Role) bool { return role != stages.NoRole }))
		if count > most && (has(stages.Train) || has(stages.Gallery)) && (has(stages.Test) || has(stages.Validation)) {
			best, most = slice.Map(roles, func(role stages.Role) string { return spelled[role] }), count
		}
	}
	return best
}

// maxDepth is how many folders deep a part may lie.
const maxDepth = 8

// findParts reports false at the first file that has no place among the parts, which in a folder of images is soon.
func findParts(folder string, depth int, binary, text *[]string) bool {
	const entriesAtOnce = 64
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
			case table.NamedBinary(name) && !isFolder(path) || filekind.OfFile(path).IsTable():
				*binary = append(*binary, path)
			case strings.EqualFold(filepath.Ext(name), ".csv") || strings.EqualFold(filepath.Ext(name), ".tsv"):
				*text = append(*text, path)
			case !findParts(path, depth+1, binary, text):
				return false
			}
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
