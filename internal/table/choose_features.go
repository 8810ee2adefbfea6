package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
)

// candidate is columns that could be the features: one column of lists or of pictures, or several of numbers.
type candidate struct {
	columns  []int // in rising order
	claim    claim
	width    int // of a row; 0 until it has been looked at
	pictures bool
}

func (c candidate) has(column int) bool {
	_, found := slices.BinarySearch(c.columns, column)
	return found
}

// claim is how strongly a candidate's names say that it is the features.
type claim int

const (
	geometry claim = iota // boxes and landmarks, which say where a face is and not whose
	loose                 // numeric columns with names of their own
	unnamed               // lists or numbered columns with a name that tells nothing
	declared              // f0, f1..., 0, 1..., pictures, or a name such as embedding
)

// lazyPattern is compiled on first use, to keep the program's start quick.
type lazyPattern func() *regexp.Regexp

func pattern(text string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

func (p lazyPattern) MatchString(text string) bool { return p().MatchString(text) }

var (
	featureName = pattern(`(?i)(^|[^a-z])(fea|feats?|features?|emb|embed|embeddings?|vec|vectors?|encodings?|descriptors?|pixels?|dim|pc)([^a-z]|$)`)
	// geometryName matches bbox, face_box, x1, left_eye_x, xmin and their like.
	geometryName = pattern(`(?i)(box|boxes|landmarks?|keypoints?)|(^|[^a-z])(bb|rects?|roi|region|area|crop|locations?|kps|lmks?|points|xywh|xyxy|ltrb|` +
		`(left|right)?(eye|mouth)|nose|pose|size|shape|[xy]_?(min|max))([^a-z]|$)|^([xywh]|left|top|right|bottom|width|height)$`)
	// bookkeepingName matches numeric columns that describe a row. As a feature, one of them could give its label away.
	bookkeepingName = pattern(`(?i)^(id|idx|index|level|unnamed|row|fold|split|group|session|target|class|labels?|gnd|subject|person|identity|category|.*_id)[_: ]*$`)
)

// stemOf returns what precedes the number that ends a name, as f does in f12.
func stemOf(name string) string   { return strings.TrimRight(name, "0123456789") }
func isNumbered(name string) bool { return stemOf(name) != name }

// countSeries returns how many of the columns are numbered, by their stem.
func countSeries(names []string, columns []int) map[string]int {
	members := map[string]int{}
	for _, i := range columns {
		if isNumbered(names[i]) {
			members[stemOf(names[i])]++
		}
	}
	return members
}

// likeliestFeatures returns the candidate with the strongest claim. Where another is as likely, it refuses to guess.
func likeliestFeatures(ctx context.Context, p *part, free []int) (best candidate, notes []string, err error) {
	names := p.names()
	numeric := slice.Filter(free, func(i int) bool { return isNumber(p.fields[i].Type) })
	candidates := scalarCandidates(names, numeric, func(i int) bool { return !arrow.IsFloating(p.fields[i].Type.ID()) })
	isOurs := len(candidates) == 1 && stemOf(names[candidates[0].columns[0]]) == "f"
	if candidates, err = addWideColumns(ctx, p, free, candidates, !isOurs); err != nil {
		return best, nil, err
	}
	if len(candidates) == 0 {
		return best, nil, fmt.Errorf("%w; it needs numeric columns f0, f1..., one column of lists of numbers, or one of encoded pictures", errNoFeatures)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.claim, a.claim), cmp.Compare(b.width, a.width)) })
	describe := func(c candidate) string { return prose.FewOf(names, c.columns, columnsShown) }
	best = candidates[0]
	if best.claim == geometry && (best.width == 4 || best.width == 5) {
		return best, nil, fmt.Errorf("%w, only what looks like a box (%s); if that is meant, name it with --features", errNoFeatures, describe(best))
	}
	unused := numeric
	for _, other := range candidates[1:] {
		unused = append(unused, other.columns...)
		if other.contests(best) {
			return best, nil, doubt(fmt.Sprintf("the features could be %s, or %s; name the right ones with --features, as in --features %s",
				describe(best), describe(other), displayName(names[best.columns[0]], best.pictures)))
		}
	}
	slices.Sort(unused)
	switch unused = slices.DeleteFunc(slices.Compact(unused), func(i int) bool { return best.has(i) || isLabelName(names[i]) && names[i] != "y" }); {
	case best.pictures && len(candidates) > 1 && candidates[1].claim >= unnamed:
		notes = []string{fmt.Sprintf("the pictures are used, and not the numbers in %s; choose those with --features", describe(candidates[1]))}
	case best.pictures:
	case len(unused) > 0:
		notes = []string{fmt.Sprintf("numeric columns that are not used as features: %s (the features are %s)", prose.FewOf(names, unused, columnsShown), describe(best))}
	case best.claim <= loose:
		notes = []string{"every numeric column is used as a feature: " + describe(best)}
	}
	return best, notes, nil
}

var errNoFeatures = errors.New("the table has no features")

// doubt is the error for a table that could be read in two ways.
type doubt string

func (d doubt) Error() string { return string(d) }

// displayName gives Hugging Face's column image.bytes the name that its users know.
func displayName(name string, pictures bool) string {
	if pictures {
		return strings.TrimSuffix(name, ".bytes")
	}
	return name
}

// contests reports whether c is about as likely to be the features as best, whose claim is no weaker.
func (c candidate) contests(best candidate) bool {
	const few, many = 16, 32
	if c.claim == best.claim {
		return c.pictures || best.pictures || c.width > few || best.width < many
	}
	return best.claim != declared && c.claim == best.claim-1 && c.width > best.width
}

// scalarCandidates sorts numeric columns by their names. If there are f0, f1..., no others count.
func scalarCandidates(names []string, numeric []int, isWhole func(int) bool) []candidate {
	members := countSeries(names, numeric)
	var ours, bare, features, series, own, places []int
	for _, i := range numeric {
		stem := stemOf(names[i])
		inSeries := isNumbered(names[i]) && members[stem] > 1
		switch {
		case stem == "f" && inSeries, names[i] == "f0":
			ours = append(ours, i)
		case stem == "":
			bare = append(bare, i)
		case bookkeepingName.MatchString(stem), names[i] == "y" && !slices.Contains(names, "x"):
		case inSeries && featureName.MatchString(stem):
			features = append(features, i)
		// Alone, x0, x1... is as good a name as any. It is beside as many y0, y1... that they are points.
		case geometryName.MatchString(strings.TrimRight(stem, "_")) && (!inSeries || len(strings.Trim(stem, "_")) > 1 || isPoints(stem, members)):
			places = append(places, i)
		case inSeries:
			series = append(series, i)
		default:
			own = append(own, i)
		}
	}
	// Whole numbers among fractions are taken for codes, since one could be the label by another name.
	if fractions := slices.DeleteFunc(slices.Clone(own), isWhole); len(fractions) > 0 {
		own = fractions
	}
	if !slices.ContainsFunc(places, func(i int) bool { return names[i] != "width" && names[i] != "height" }) && len(ours)+len(series) == 0 {
		own, places = slices.Sorted(slices.Values(append(own, places...))), nil // without a corner they are measurements, not a box
	}
	all := []candidate{{columns: bare, claim: declared}, {columns: features, claim: declared}, {columns: series, claim: unnamed}, {columns: own, claim: loose}, {columns: places}}
	if len(ours) > 0 {
		all = []candidate{{columns: ours, claim: declared}}
	}
	for i := range all {
		all[i].width = len(all[i].columns)
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return c.width == 0 })
}

func isPoints(stem string, members map[string]int) bool {
	twin := strings.NewReplacer("x", "y", "y", "x", "X", "Y", "Y", "X").Replace(stem)
	return twin != stem && members[twin] == members[stem]
}

// addWideColumns adds the columns of lists and, if wanted, of pictures. It reads rows only where the names leave a doubt.
func addWideColumns(ctx context.Context, p *part, free []int, candidates []candidate, picturesToo bool) ([]candidate, error) {
	wide := slice.Filter(free, func(i int) bool { return isList(p.fields[i].Type) || picturesToo && isBinary(p.fields[i].Type) })
	for _, i := range wide {
		c := candidate{columns: []int{i}, claim: unnamed, pictures: isBinary(p.fields[i].Type)}
		switch name := p.fields[i].Name; {
		case c.pictures || featureName.MatchString(name):
			c.claim = declared
		case geometryName.MatchString(name) && !p.bare:
			c.claim = geometry
		}
		candidates = append(candidates, c)
	}
	added := candidates[len(candidates)-len(wide):]
	if len(wide) == 0 || len(candidates) == 1 && added[0].claim != geometry && !added[0].pictures {
		return candidates, nil
	}
	err := p.peek(ctx, wide, func(band []arrow.Array) {
		for j := range added {
			if !added[j].pictures {
				_, start, end := listAt(band[j], 0)
				added[j].width = end - start
			} else if !holdsPictures(band[j]) {
				added[j].columns = nil
			}
		}
	})
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.columns == nil }), err
}

// namedFeatures reads --features: a column of lists or pictures, the stem or any member
// of a numbered series, or names and globs parted by commas.
func namedFeatures(p *part, free []int, wanted string) (candidate, error) {
	names := p.names()
	usable := slice.Filter(free, func(i int) bool {
		return isNumber(p.fields[i].Type) || isList(p.fields[i].Type) || isBinary(p.fields[i].Type)
	})
	for _, i := range usable {
		if pictures := isBinary(p.fields[i].Type); !isNumber(p.fields[i].Type) && (names[i] == wanted || displayName(names[i], pictures) == wanted) {
			return candidate{columns: []int{i}, pictures: pictures}, nil
		}
	}
	var c candidate
	isMember := slices.Contains(names, wanted) && isNumbered(wanted)
	for glob := range strings.SplitSeq(wanted, ",") {
		found := slice.Filter(usable, func(i int) bool {
			matches, _ := path.Match(glob, names[i]) // a malformed glob matches nothing
			inSeries := isNumbered(names[i]) && (isMember && stemOf(names[i]) == stemOf(glob) || strings.TrimRight(stemOf(names[i]), "_") == strings.TrimRight(glob, "_"))
			return isNumber(p.fields[i].Type) && (matches || inSeries || names[i] == glob)
		})
		if len(found) == 0 {
			shown := slices.CompactFunc(usable, func(i, j int) bool { return isNumbered(names[i]) && stemOf(names[i]) == stemOf(names[j]) })
			return c, fmt.Errorf("--features %s is not among its columns of numbers, lists or pictures: %s", glob, prose.FewOf(names, shown, 4*columnsShown))
		}
		c.columns = append(c.columns, found...)
	}
	slices.Sort(c.columns)
	c.columns = slices.Compact(c.columns)
	return c, nil
}

// checkSeriesAreNumeric refuses a column of text, say, among f0, f1...: passing over it would lose a feature.
func checkSeriesAreNumeric(fields []arrow.Field, features []int) error {
	stems := map[string]bool{}
	for _, field := range slice.Pick(fields, features) {
		if isNumbered(field.Name) && isNumber(field.Type) {
			stems[stemOf(field.Name)] = true
		}
	}
	for _, field := range fields {
		if isNumbered(field.Name) && stems[stemOf(field.Name)] && !isNumber(field.Type) {
			return fmt.Errorf("column %q holds %s, not numbers; convert it with df[%[1]q].astype(float)", field.Name, field.Type)
		}
	}
	return nil
}
