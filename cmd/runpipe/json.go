package main

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Under --json, a command prints one object. It stays open until the command has ended, so that a failure can be its last field.

func encodeJSON(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(text.Bytes()), err
}

// addJSON adds the fields of a struct or a map to the object.
func (c *console) addJSON(v any) error {
	object, err := encodeJSON(v)
	if err != nil {
		return err
	}
	c.addFields(object[1 : len(object)-1])
	return nil
}

// addFields adds text to the object that starts with a key. A failure to write comes out when the output is flushed.
func (c *console) addFields(text []byte) {
	separator := "{"
	if c.inObject {
		separator = ","
	}
	c.inObject = true
	_, _ = c.out.WriteString(separator)
	_, _ = c.out.Write(text)
}

// end completes standard output, for a command that failed with a message or else succeeded.
func (c *console) end(failure string) error {
	if c.json && failure != "" {
		_ = c.addJSON(map[string]string{"error": failure}) // Text can always be encoded.
	}
	if c.inObject {
		_, _ = c.out.WriteString("}\n")
	}
	return c.out.Flush()
}

// asksForJSON reports whether --json is among arguments that could not all be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
