// Command arrow15 prints what version 15 of Arrow's Go library reads from Arrow and Parquet files, as a line of
// JSON for each. It is a module of its own so that runpipe does not depend on that version.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

type contents struct {
	Settings map[string]string
	Records  []arrow.Record // each becomes a list of rows
}

func main() {
	for _, path := range os.Args[1:] {
		f := must(os.Open(path))
		read := readArrow
		if strings.HasSuffix(path, ".parquet") {
			read = readParquet
		}
		if err := json.NewEncoder(os.Stdout).Encode(read(f)); err != nil {
			log.Fatal(err)
		}
	}
}

func readArrow(f *os.File) contents {
	r := must(ipc.NewFileReader(f))
	c := contents{Settings: r.Schema().Metadata().ToMap()}
	for i := range r.NumRecords() {
		c.Records = append(c.Records, must(r.RecordAt(i)))
	}
	return c
}

func readParquet(f *os.File) contents {
	r := must(pqarrow.NewFileReader(must(file.NewParquetReader(f)), pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	c := contents{Settings: must(r.Schema()).Metadata().ToMap()}
	for records := array.NewTableReader(must(r.ReadTable(context.Background())), 0); records.Next(); {
		records.Record().Retain()
		c.Records = append(c.Records, records.Record())
	}
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
