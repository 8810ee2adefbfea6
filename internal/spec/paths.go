package spec

import "strings"

// MapPaths returns s with change applied to each path that it was given.
func (s Spec) MapPaths(change func(path string) string) Spec {
	for i, k := range s.method.Keys {
		if k.Path && s.given[i] != "" {
			s = s.With(k.Name, change(s.given[i]))
		}
	}
	return s
}

// MapPaths applies change to each path in the text of a SPEC or a chain.
// It leaves the rest of the text as it is, lists and mistakes included.
func MapPaths(text string, methods []Method, change func(path string) string) string {
	links := splitLinks(text, methods)
	for i, link := range links {
		fields := strings.Split(link, ":")
		method, err := findMethod(fields, methods)
		if err != nil {
			continue
		}
		links[i] = fields[0]
		for _, field := range method.rejoinText(fields[1:]) {
			name, value, _ := strings.Cut(field, "=")
			key, _ := method.keySetBy(field)
			if path := strings.TrimSpace(value); key.Path && path != "" {
				field = name + "=" + strings.Replace(value, path, change(path), 1)
			}
			links[i] += ":" + field
		}
	}
	return strings.Join(links, "+")
}
