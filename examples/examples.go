// Package examples holds some studies, for `runpipe study`: the papers' experiments, and a benchmark.
package examples

import _ "embed"

// Papers is papers.toml, which `runpipe reproduce` has built in.
//
//go:embed papers.toml
var Papers []byte
