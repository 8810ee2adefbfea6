package stages

// SplitFile is a split file that has been read.
type SplitFile struct {
	// Name is the file's name in a folder of split files, each of which is one fold. It is empty for a file that was named itself.
	Name string
	Rows []Listed
}

// Listed is a row of a split file.
type Listed struct {
	Path string // relative to the dataset's root, and spelled as in the index if it is there
	Role string // as written, for [ParseRole]; "" without such a column
	Fold string // "" without such a column
	Line int
}
