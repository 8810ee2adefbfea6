package spec

import "testing"

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "gabor:pool=4+lbp": "gabor+lbp", "2dpca:k=3": "2dpca", "svm:cost=1e+06:kernel=rbf": "svm",
	} {
		if got := Names(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
