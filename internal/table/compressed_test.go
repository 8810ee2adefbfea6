package table

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func TestACompressedArrowFileIsSmallAndHoldsTheSameValues(t *testing.T) {
	var file bytes.Buffer
	ranks := slices.Repeat([]int32{1, 1, 2, 1}, 10_000)
	w, err := NewWriter(&file, Arrow, Schema{Columns: []Column{{Name: "rank", Type: Int32}}, Compressed: true})
	if err == nil {
		err = errors.Join(w.Write(Int32s(ranks)), w.Close())
	}
	if err != nil || file.Len() > len(ranks) {
		t.Fatalf("%d values took %d bytes (%v)", len(ranks), file.Len(), err)
	}
	r, err := ipc.NewFileReader(bytes.NewReader(file.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	batch, err := r.RecordBatch(0)
	if err != nil || !reflect.DeepEqual(batch.Column(0).(*array.Int32).Int32Values(), ranks) {
		t.Errorf("the values differ (%v)", err)
	}
}
