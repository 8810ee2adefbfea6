#include "textflag.h"

#define FOUR(x, a, b, c, d) VFMADD231PD x, x, a; VFMADD231PD x, x, b; VFMADD231PD x, x, c; VFMADD231PD x, x, d
#define REPEAT(body) MOVQ n+0(FP), AX; VZEROALL; round: body; DECQ AX; JNZ round; VZEROUPPER; RET

TEXT ·roundsAVX2(SB), NOSPLIT, $0-8
	REPEAT(FOUR(Y12, Y0, Y1, Y2, Y3); FOUR(Y12, Y4, Y5, Y6, Y7); FOUR(Y12, Y8, Y9, Y10, Y11))

TEXT ·roundsAVX512(SB), NOSPLIT, $0-8
	REPEAT(FOUR(Z12, Z0, Z1, Z2, Z3); FOUR(Z12, Z4, Z5, Z6, Z7); FOUR(Z12, Z8, Z9, Z10, Z11))
