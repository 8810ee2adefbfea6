package spec

import (
	"fmt"
	"slices"
	"strings"
)

// knownAs gives the flags for the names that methods have in the literature. It is read only for a name that
// the stage in hand does not have, so it also lists those of ours that are often given to the wrong flag.
var knownAs = []struct{ names, advice string }{
	{"eigenface eigenfaces pca", "for Eigenfaces, use --project eigenfaces"},
	{"fisherface fisherfaces", "for Fisherfaces, use --project fisherfaces --fit lda:shrink=0"},
	{"laplacianface laplacianfaces lpp", "for Laplacianfaces, use --project lpp --fit nearest"},
	{"2dpca", "for two-dimensional PCA, use --project 2dpca --fit nearest"},
	{"kpca kernelpca", "for kernel PCA, use --project kpca --fit nearest"},
	{"wpca", "for whitened PCA, use --project pca:whiten=true --fit nearest:metric=cosine"},
	{"kfd kfda kda", "for the kernel Fisher discriminant, use --project kpca --fit lda"},
	{"lbph", "for local binary pattern histograms, use --project lbp --fit nearest:metric=chi2"},
	{"fld lda", "for Fisher's linear discriminant, use --fit lda"},
	{"rlda", "for regularised LDA, use --project pixels --fit lda:shrink=auto"},
	{"mmc", "for the maximum margin criterion, use --project pixels --fit msd:c=1"},
	{"knn nn 1nn", "for the nearest neighbour, use --fit nearest"},
	{"ncm", "for the nearest class mean, use --fit nearest:rule=mean"},
	{"src", "sparse representation is not built in, but its closed-form relative is: use --project pca:dims=300 --fit crc"},
}

// unknownMethod is the error for a name that is not among a stage's names.
func unknownMethod(name string, names []string) error {
	plain := strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(name)) // people also write 2D-PCA
	for _, known := range knownAs {
		if slices.Contains(strings.Fields(known.names), plain) && !slices.Contains(names, plain) {
			return fmt.Errorf("there is no method %q here; %s", name, known.advice)
		}
	}
	return fmt.Errorf("there is no method %q%s; choose from %s", name, Suggest(name, names), strings.Join(names, ", "))
}
