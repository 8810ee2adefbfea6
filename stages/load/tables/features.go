package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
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

var (
	featureName = words.Like(`(^|[^a-z])(fea|feats?|features?|emb|embed|embeddings?|vec|vectors?|` +
		`encodings?|descriptors?|pixels?|dim|pc)([^a-z]|$)`)
	// geometryName matches bbox, face_box, x1, left_eye_x, xmin and their like.
	geometryName = words.Like(`(box|boxes|landmarks?|keypoints?)|(^|[^a-z])(bb|rects?|roi|region|area|crop|` +
		`locations?|kps|lmks?|points|xywh|xyxy|ltrb|(left|right)?(eye|mouth)|nose|pose|size|shape|[xy]_?(min|max))([^a-z]|$)|` +
		`^([xywh]|left|top|right|bottom|width|height)$`)
	counterName = words.Like(`^(id|idx|index|level|unnamed|row|group|session|.*_id)[_: ]*$`)
)

// isBookkeeping reports whether a numeric column describes a row. As a feature, it could give the label away.
func isBookkeeping(name string, names []string) bool {
	stem := table.Stem(name)
	if vocab.Exactly("y").Has(stem) {
		return name == "y" && !slices.Contains(names, "x")
	}
	return vocab.Label.Has(stem) || vocab.Role.Has(stem) || vocab.Fold.Has(stem) || vocab.Path.Has(name) || counterName.MatchString(stem)
}

// columnsShown is how many columns a message names.
const columnsShown = 5

var errNoFeatures = errors.New("the table has no features")

// doubt is the error for a table that could be read in two ways.
type doubt string

func (d doubt) Error() string { return string(d) }

// likeliestFeatures returns the candidate with the strongest claim. Where another is as likely, it refuses to guess.
func likeliestFeatures(ctx context.Context, h *table.Head, free []int) (best candidate, notes []string, err error) {
	names := slice.Map(h.Names, strings.ToLower)
	numeric := slice.Filter(free, func(i int) bool { return h.Fields[i].Kind.IsNumber() })
	candidates := scalarCandidates(names, numeric, func(i int) bool { return h.Fields[i].Kind == table.OfWholeNumbers })
	isOurs := len(candidates) == 1 && table.Stem(names[candidates[0].columns[0]]) == "f"
	if candidates, err = addWideColumns(ctx, h, free, candidates, !isOurs); err != nil {
		return best, nil, err
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(int(b.claim-a.claim), b.width-a.width) })
	if len(candidates) == 0 || candidates[0].claim < unnamed {
		if err := checkNoneArePacked(ctx, h, free); err != nil {
			return best, nil, err
		}
	}
	if len(candidates) == 0 {
		return best, nil, fmt.Errorf("%w; it needs numeric columns f0, f1..., one column of lists of numbers, or one of encoded pictures",
			errNoFeatures)
	}
	best = candidates[0]
	if best.claim == geometry && (best.width == 4 || best.width == 5) {
		return best, nil, fmt.Errorf("%w, only what looks like a box (%s); if that is meant, name it with --features",
			errNoFeatures, best.describe(h))
	}
	unused := numeric
	for _, other := range candidates[1:] {
		if other.contests(best) {
			return best, nil, doubtBetween(h, best, other)
		}
		unused = append(unused, other.columns...)
	}
	slices.Sort(unused)
	unused = slices.DeleteFunc(slices.Compact(unused), func(i int) bool {
		return best.has(i) || vocab.Label.Has(names[i]) && names[i] != "y" || vocab.Fold.Has(names[i]) || vocab.Role.Has(names[i])
	})
	switch {
	case best.pictures && len(candidates) > 1 && candidates[1].claim >= unnamed:
		notes = append(notes, "the pictures are used, and not the numbers in "+candidates[1].describe(h)+"; choose those with --features")
	case best.pictures, h.Metadata[table.LearnedKey] != "":
	case len(unused) > 0:
		notes = append(notes, fmt.Sprintf("numeric columns that are not used as features: %s (the features are %s)",
			prose.FewOf(h.Names, unused, columnsShown), best.describe(h)))
	case best.claim <= loose:
		notes = append(notes, "every numeric column is used as a feature: "+best.describe(h))
	}
	return best, notes, nil
}

func (c candidate) describe(h *table.Head) string {
	return prose.FewOf(h.Names, c.columns, columnsShown)
}

func doubtBetween(h *table.Head, a, b candidate) doubt {
	first := displayName(h.Fields[a.columns[0]])
	if a.pictures && b.pictures {
		return doubt(fmt.Sprintf("each row has two pictures (%s and %s), so the rows look like pairs for verification. "+
			"Save the pictures as files, give those as the dataset, and list the pairs for --split pairs:path=FILE. "+
			"Only if the labels name people, take one of the columns with --features", first, displayName(h.Fields[b.columns[0]])))
	}
	return doubt(fmt.Sprintf("the features could be %s, or %s; name the right ones with --features, as in --features %s",
		a.describe(h), b.describe(h), first))
}

// checkNoneArePacked refuses features that have become text, as they do in a CSV file, or raw bytes.
// Without this, a table's few other numbers would be taken for its features.
func checkNoneArePacked(ctx context.Context, h *table.Head, free []int) error {
	suspects := slice.Filter(free, func(i int) bool {
		f := h.Fields[i]
		return (f.Kind == table.OfText || f.Kind == table.OfBytes) && !geometryName.MatchString(f.Name)
	})
	samples, err := h.Sample(ctx, suspects)
	for j, sample := range samples {
		if f := h.Fields[suspects[j]]; sample.Width > 0 || f.Kind == table.OfBytes && featureName.MatchString(f.Name) {
			return notLists(f)
		}
	}
	return err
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
	members := table.CountSeries(names, numeric)
	var ours, bare, features, series, own, places []int
	for _, i := range numeric {
		stem := table.Stem(names[i])
		inSeries := table.IsNumbered(names[i]) && members[stem] > 1
		switch {
		case stem == "f" && inSeries, names[i] == "f0":
			ours = append(ours, i)
		case stem == "":
			bare = append(bare, i)
		case isBookkeeping(names[i], names):
		case inSeries && featureName.MatchString(stem):
			features = append(features, i)
		// Alone, x0, x1... is as good a name as any. It is beside as many y0, y1... that they are points.
		case geometryName.MatchString(strings.TrimRight(stem, "_")) &&
			(!inSeries || len(strings.Trim(stem, "_")) > 1 || isPoints(stem, members)):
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
	hasCorner := slices.ContainsFunc(places, func(i int) bool { return names[i] != "width" && names[i] != "height" })
	if !hasCorner && len(ours)+len(series) == 0 {
		own, places = slices.Sorted(slices.Values(append(own, places...))), nil // without a corner they are measurements, not a box
	}
	all := []candidate{
		{columns: bare, claim: declared}, {columns: features, claim: declared}, {columns: series, claim: unnamed},
		{columns: own, claim: loose}, {columns: places, claim: geometry},
	}
	if len(ours) > 0 {
		all = []candidate{{columns: ours, claim: declared}}
	}
	for i := range all {
		all[i].width = len(all[i].columns)
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return c.width == 0 })
}

func isPoints(stem string, members map[string]int) bool {
	twin := strings.NewReplacer("x", "y", "y", "x").Replace(stem)
	return twin != stem && members[twin] == members[stem]
}

// addWideColumns adds the columns of lists and, if wanted, of pictures. It reads rows only where the names leave a doubt.
func addWideColumns(ctx context.Context, h *table.Head, free []int, candidates []candidate, picturesToo bool) ([]candidate, error) {
	wide := slice.Filter(free, func(i int) bool {
		return h.Fields[i].Kind == table.OfLists || picturesToo && h.Fields[i].Kind == table.OfBytes
	})
	added := slice.Map(wide, func(i int) candidate {
		c := candidate{columns: []int{i}, claim: unnamed, pictures: h.Fields[i].Kind == table.OfBytes}
		switch {
		case c.pictures || featureName.MatchString(h.Names[i]):
			c.claim = declared
		case geometryName.MatchString(h.Names[i]) && !h.Bare:
			c.claim = geometry
		}
		return c
	})
	if len(candidates) == 0 && len(added) == 1 && added[0].claim != geometry && !added[0].pictures {
		return added, nil
	}
	samples, err := h.Sample(ctx, wide)
	for j, sample := range samples {
		added[j].width = sample.Width
		if sample.Pictures == added[j].pictures {
			candidates = append(candidates, added[j])
		}
	}
	return candidates, err
}
