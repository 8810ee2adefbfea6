package spec

import "strings"

// knownAs gives the flags for the names that methods have in the literature. It is read only for a name that
// the stage in hand does not have, so it also lists those of ours that are often given to the wrong flag.
var knownAs = map[string]string{
	"eigenface":      eigenfaces,
	"eigenfaces":     eigenfaces,
	"pca":            eigenfaces,
	"fisherface":     fisherfaces,
	"fisherfaces":    fisherfaces,
	"laplacianface":  laplacianfaces,
	"laplacianfaces": laplacianfaces,
	"lpp":            laplacianfaces,
	"2dpca":          "for two-dimensional PCA, use --project 2dpca --fit nearest",
	"kpca":           kernelPCA,
	"kernelpca":      kernelPCA,
	"wpca":           "for whitened PCA, use --project pca:whiten=true --fit nearest:metric=cosine",
	"kfd":            kernelFisher,
	"kfda":           kernelFisher,
	"kda":            kernelFisher,
	"lbph":           "for local binary pattern histograms, use --project lbp --fit nearest:metric=chi2",
	"fld":            linearDiscriminant,
	"lda":            linearDiscriminant,
	"rlda":           "for regularised LDA, use --project pixels --fit lda:shrink=auto",
	"mmc":            "for the maximum margin criterion, use --project pixels --fit msd:c=1",
	"knn":            nearestNeighbour,
	"nn":             nearestNeighbour,
	"1nn":            nearestNeighbour,
	"ncm":            "for the nearest class mean, use --fit nearest:rule=mean",
	"src":            "sparse representation is not built in, but its closed-form relative is: use --project pca:dims=300 --fit crc",
}

const (
	eigenfaces         = "for Eigenfaces, use --project pca --fit nearest"
	fisherfaces        = "for Fisherfaces, use --project fisherfaces --fit lda:shrink=0"
	laplacianfaces     = "for Laplacianfaces, use --project lpp --fit nearest"
	kernelPCA          = "for kernel PCA, use --project kpca --fit nearest"
	kernelFisher       = "for the kernel Fisher discriminant, use --project kpca --fit lda"
	linearDiscriminant = "for Fisher's linear discriminant, use --fit lda"
	nearestNeighbour   = "for the nearest neighbour, use --fit nearest"
)

// plainName drops what varies in how people write a method's name, as in 2D-PCA.
func plainName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(name))
}
