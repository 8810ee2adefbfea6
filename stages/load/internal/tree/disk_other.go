//go:build !unix

package tree

import "os"

func stampOfOpen(*os.File) Stamp { return Stamp{} }

func (Disk) Stamp(string) Stamp { return Stamp{} }

func (d Disk) Read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := ReadWhole(d, name, buf)
	return data, Stamp{}, err
}
