package config

import (
	"example.com/runpipe/internal/slice"
)

// mapText replaces each of s's values that is text, without changing a list that a copy of the experiment shares.
func mapText(s Setting, change func(string) string) {
	switch field := s.Field.(type) {
	case *string:
		if *field != "" {
			*field = change(*field)
		}
	case *[]string:
		if *field != nil {
			*field = slice.Map(*field, change)
		}
	}
}

// decisive lists the settings that decide e's results.
func decisive(e *Experiment) []Setting {
	return slice.Filter(e.Settings(), func(s Setting) bool { return s.Stage != "" })
}

// Flags returns the command-line flags for all the settings that decide e's results.
func Flags(e Experiment) (flags []string) {
	for _, s := range decisive(&e) {
		for _, value := range s.Values() {
			flags = append(flags, "--"+s.Name)
			if _, isSwitch := s.Field.(*bool); !isSwitch {
				flags = append(flags, value)
			}
		}
	}
	return flags
}
