#include "textflag.h"

DATA bytes<>+0(SB)/1, $0x02
DATA bytes<>+1(SB)/1, $0x21
DATA bytes<>+2(SB)/1, $0x5c
GLOBL bytes<>(SB), RODATA|NOPTR, $4

#define CONSTANTS \
	VPBROADCASTB bytes<>+0(SB), Y2 \
	VPBROADCASTB bytes<>+1(SB), Y3 \
	VPBROADCASTB bytes<>+2(SB), Y4

// SPECIAL sets a bit of CX for each byte of Y0 that ends a plain run. Flipping bit 1 makes a
// quote the byte just above the control characters, and as signed bytes those beyond ASCII are
// below them, so one comparison finds all but the backslash.
#define SPECIAL \
	VPXOR     Y2, Y0, Y1 \
	VPCMPGTB  Y1, Y3, Y1 \
	VPCMPEQB  Y4, Y0, Y0 \
	VPOR      Y1, Y0, Y0 \
	VPMOVMSKB Y0, CX

// func countPlain(src *byte) int
TEXT ·countPlain(SB), NOSPLIT, $0-16
	MOVQ src+0(FP), SI
	MOVQ $-32, AX
	CONSTANTS

next:
	ADDQ    $32, AX
	VMOVDQU (SI)(AX*1), Y0
	SPECIAL
	TESTL   CX, CX
	JZ      next
	TZCNTL  CX, CX
	ADDQ    CX, AX
	MOVQ    AX, ret+8(FP)
	VZEROUPPER
	RET

// func copyPlain(dst, src *byte) int
TEXT ·copyPlain(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ $-32, AX
	CONSTANTS

next:
	ADDQ    $32, AX
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU Y0, (DI)(AX*1)
	SPECIAL
	TESTL   CX, CX
	JZ      next
	TZCNTL  CX, CX
	ADDQ    CX, AX
	MOVQ    AX, ret+16(FP)
	VZEROUPPER
	RET
