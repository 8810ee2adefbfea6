// Api runs an experiment file through package pipeline, with none of the command's tuning of
// the runtime, so that the benchmark can time what a Go program gets. The cache is ./artifacts.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"example.com/runpipe/pipeline"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: api EXPERIMENT.toml")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	e, err := pipeline.ReadExperiment(path)
	if err != nil {
		return err
	}
	e.Artifacts, e.Out = "artifacts", ""
	results, err := pipeline.Run(context.Background(), e)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(results)
}
