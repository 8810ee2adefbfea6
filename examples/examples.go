// Package examples holds the papers' experiments and those of a benchmark. `runpipe run` reads
// each as a file, and `runpipe reproduce` has the papers' built in.
package examples

import "embed"

// Files holds NAME.toml for each experiment.
//
//go:embed *.toml
var Files embed.FS
