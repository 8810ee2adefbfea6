//go:build !unix

package load

import "os"

func stampOfOpen(*os.File) Stamp { return Stamp{} }

func (disk) stamp(string) Stamp { return Stamp{} }

func (d disk) read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := readWhole(d, name, buf)
	return data, Stamp{}, err
}
