package result

// Progress counts the finished units of one phase of a run.
type Progress struct {
	Phase       string // such as "load"
	Unit        string // such as "files"
	Done, Total int

	// The rest is set only in the phase "compute", whose steps differ in their work.

	Stage string  // the one that is at work, such as "fit"
	Share float64 // of the estimated work that is done
	Kept  int     // the steps that an earlier run had finished
}

// UsageError reports settings that are wrong whatever the data.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }
