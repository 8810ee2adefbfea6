package layout

import (
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

const clipWords = `clip|video|session|track|scene|sequence|(^|[^a-z])(vid|movie|shot|seq|take|sess|visit|day|cam|camera|pose|view|` +
	`light|lighting|left|right|front|frontal|profile|indoor|outdoor|neutral|happy|smile|glasses)[a-z]?([^a-z]|$)`

// These are the ways in which folders and files are commonly named.
var (
	personName  = words.Like(`^((p|person|subject|subj|id|user|synthetic)[-_ ]?\d+|nm?\d{4,}|m\.0\w+)$`)
	clipWord    = words.Like(clipWords)
	clipName    = words.Like(`^(\d|[a-z]|[ct]\d+|v\d+|\d{4}[-_.]?\d\d[-_.]?\d\d.*)$|` + clipWords)
	versionName = words.Like(`(^|[^a-z])(orig|originals?|raw|(un)?(cropped|aligned|processed)|crops?|resized|preprocessed|` +
		`normali[sz]ed|augmented|gr[ae]yscale|rgb|thumbnails|copy|backup|png|jpe?g|pgm|v\d+|\d+x\d+)([^a-z]|$)`)
	// With a number, as in female_07, such a word is part of one person's name.
	subgroupName = words.Like(`^(\D*[-_ ])?((fe)?males?|(wo)?m[ae]n|boys|girls|children|adults|asians?|africans?|caucasians?|indians?|` +
		`hispanics?|latinos?|europeans?)([-_ ]\D*)?$|^(black|white|young|old|((sub)?group|age)([^a-z].*)?)$`)
	labelledName = words.Like(`^(.+?)([-_ (]+\d+\)?|\..+)$|^(\pL+)\d+$`)
)

func mostAreNamed(folders []*tree.Folder, like words.Pattern) bool {
	return 2*len(slice.Filter(folders, func(f *tree.Folder) bool { return like.MatchString(f.Name()) })) > len(folders)
}
