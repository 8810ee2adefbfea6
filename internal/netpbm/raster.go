package netpbm

import (
	"bytes"
	"errors"
	"fmt"
)

var crlf = []byte("\r\n")

// findRaster returns the size bytes of binary pixels in body, which is all that follows the header's last digit.
//
// By the standard, one white-space byte comes first. Real writers also put CRLF, spaces or a comment there, and
// a pixel may look like any of those. So the file's length decides, and a length that nothing explains is refused.
func findRaster(header, body []byte, size int64) ([]byte, error) {
	commented := len(body) > 0 && body[0] == '#'
	if commented {
		body = skipComment(body)
	}
	if len(body) == 0 || !isSpace(body[0]) {
		return nil, errors.New("the header does not end in white space")
	}
	gap := body[:1]
	if bytes.HasPrefix(body, crlf) && (bytes.Contains(header, crlf) || int64(len(body)-1) > size) {
		gap = crlf
	}
	body = body[len(gap):]
	if int64(len(body)) < size {
		return nil, fmt.Errorf("the file is cut short: it has %d of %d bytes of pixels", len(body), size)
	}
	excess := len(body) - int(size)
	if excess == 0 {
		return body, nil
	}
	if len(gap) == len(crlf) && grewInTransfer(body, int(size)) {
		return nil, fmt.Errorf("damaged by a text-mode transfer (every LF became CRLF, so it is %d bytes too long); "+
			"get a fresh copy in binary mode", excess)
	}
	head, tail := body[:excess], body[size:]
	headIsBlank := head[excess-1] == '\n' && len(skipBlank(head)) == 0
	tailIsBlank := len(bytes.TrimLeft(tail, " \t\r\n\x00\x1a")) == 0 // NUL and Ctrl-Z pad files from old systems
	lineIsOpen := gap[len(gap)-1] != '\n' || commented               // by the standard, a comment's own line end does not count
	switch {
	case headIsBlank && (!tailIsBlank || lineIsOpen || head[0] == '#'):
		return body[excess:], nil
	case tailIsBlank || Is(bytes.TrimSpace(tail)): // a file may hold several images
		return body[:size], nil
	}
	return nil, fmt.Errorf("the file has %d bytes of pixels where its header calls for %d", len(body), size)
}

// grewInTransfer reports whether a CR stands before every LF in body, and before one within the image's size bytes.
func grewInTransfer(body []byte, size int) bool {
	first := bytes.Index(body, crlf)
	return 0 <= first && first < size && bytes.Count(body, crlf) == bytes.Count(body, crlf[1:])
}
