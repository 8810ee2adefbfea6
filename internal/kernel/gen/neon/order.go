package neon

// eachRun emits a loop over whole runs of so many vectors of scores. It calls body as each is loaded into x, and last after each run.
func eachRun(count int, body func(i int), last func()) {
	scores := integer(base("scores"))
	consume(integer(length("scores")), 2*count, func() {
		for i := range count {
			whole.load(x, scores, 16*i)
			body(i)
		}
		advance(16*count, scores)
		last()
	})
}

func highest() {
	tops := vectors(0, unroll)
	for _, top := range tops {
		broadcast(top, argument("floor"))
	}
	eachRun(unroll, func(i int) { fmaxnm(tops[i], tops[i], x) }, func() {})
	top := fold(fmaxnm, tops)
	fmaxnmp(top, top, top)
	emit("FMOVD F%d, %s", top, result(0))
}

func skipOutside() {
	low, high, within := broadcast(27, argument("low")), broadcast(28, argument("high")), vectors(0, unroll)
	skipped, found, done := integer("ZR"), newRegister(), label()
	eachRun(unroll, func(i int) {
		fcmge(y, x, low)
		fcmge(x, high, x)
		and(within[i], x, y)
	}, func() {
		fold(orr, within)
		umaxp32(x, within[0], within[0])
		emit("FMOVD F%d, %s", x, found)
		emit("CBNZ %s, %s", found, done)
		advance(2*unroll, skipped)
	})
	place(done)
	emit("MOVD %s, %s", skipped, result(0))
}

// rivals counts by subtraction, since a comparison that holds gives -1.
func rivals() {
	own, above, equal := broadcast(constant, argument("own")), zeros(0, 4), zeros(4, 4)
	eachRun(4, func(i int) {
		fcmgt(y, x, own)
		sub64(above[i], above[i], y)
		fcmeq(y, x, own)
		sub64(equal[i], equal[i], y)
	}, func() {})
	for i, counts := range [][]vector{above, equal} {
		total := fold(addp64, counts)
		addp64(total, total, total)
		emit("FMOVD F%d, %s", total, result(i))
	}
}

func levels() {
	const first, signs vector = 27, 28
	dst, differing := integer(base("dst")), zeros(0, 1)[0]
	emit("FMOVS %s, F%d", argument("first"), first)
	emit("VDUP V%d.S[0], V%[1]d.S4", first)
	eachRun(4, func(i int) {
		fcvtn[i%2](y, x)
		if i%2 == 0 {
			return
		}
		signs32(signs, y)
		fabs32(y, y)
		eor(y, y, signs)
		sub32(y, y, signs)
		whole.store(y, dst, i/2*16)
		eor(y, y, first)
		orr(differing, differing, y)
	}, func() { advance(32, dst) })
	for range 2 {
		uzp32[0](x, differing, differing)
		uzp32[1](y, differing, differing)
		orr(differing, x, y)
	}
	emit("FMOVS F%d, %s", differing, result(0))
}
