//go:build !unix

package load

func (disk) stamp(string) Stamp { return Stamp{} }

func (d disk) read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := readWhole(d, name, buf)
	return data, Stamp{}, err
}
