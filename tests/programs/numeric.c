/* SPDX-License-Identifier: GPL-2.0-only */
/* Branches for ever on the results of floating-point or vector arithmetic: numeric fp|avx2|avx512
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned sink;

static __attribute__((noinline)) void note(unsigned value)
{
	sink += value;
}

/* SSE, x87 and libm, along a chaotic orbit so that a wrong last bit soon changes a branch. */
static void floating_point(void)
{
	long double extended = 0.3L;

	for (double x = 0.4;; x = 3.99 * x * (1 - x)) {
		extended = 3.98L * extended * (1 - extended);
		if (sin(100 * x) > exp(-x))
			note(1);
		if (sqrtl(extended) > powf((float)x, 0.7f))
			note((unsigned)(extended * 100));
	}
}

#ifdef __x86_64__
#include <immintrin.h>

/* Odd offsets make some accesses straddle pages. */
static float values[3 * 1024 + 16];

static __attribute__((target("avx2,fma"))) void avx2(void)
{
	for (size_t at = 0;; at = (at + 13) % (3 * 1024)) {
		const __m256 x = _mm256_loadu_ps(values + at);
		const __m256 next = _mm256_mul_ps(_mm256_fnmadd_ps(x, x, x), _mm256_set1_ps(3.99f));
		const __m256 high = _mm256_cmp_ps(next, _mm256_set1_ps(0.5f), _CMP_GT_OQ);

		_mm256_storeu_ps(values + at, next);
		_mm256_maskstore_ps(values + at, _mm256_slli_epi32(_mm256_castps_si256(x), 31), x);
		for (int lanes = _mm256_movemask_ps(high); lanes & 3; lanes >>= 2)
			note((unsigned)lanes);
		values[at] = 0.1f + (float)(sink % 800) / 1000;
	}
}

static __attribute__((target("avx512f"))) void avx512(void)
{
	for (size_t at = 0;; at = (at + 13) % (3 * 1024)) {
		const __m512 x = _mm512_loadu_ps(values + at);
		const __m512 next = _mm512_mul_ps(_mm512_fnmadd_ps(x, x, x), _mm512_set1_ps(3.99f));
		const __mmask16 high = _mm512_cmp_ps_mask(next, _mm512_set1_ps(0.5f), _CMP_GT_OQ);

		_mm512_storeu_ps(values + at, next);
		_mm512_mask_compressstoreu_ps(values + at, high, x);
		for (unsigned lanes = high; lanes & 3; lanes >>= 2)
			note(lanes);
		values[at] = 0.1f + (float)(sink % 800) / 1000;
	}
}

static void vector(const char *kind)
{
	for (size_t i = 0; i < sizeof(values) / sizeof(values[0]); i++)
		values[i] = 0.1f + (float)(i % 800) / 1000;
	if (strcmp(kind, "avx2") == 0)
		avx2();
	if (strcmp(kind, "avx512") == 0)
		avx512();
}
#endif

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "fp") == 0)
		floating_point();
#ifdef __x86_64__
	if (argc == 2)
		vector(argv[1]);
#endif
	fputs("usage: numeric fp|avx2|avx512\n", stderr);
	return EXIT_FAILURE;
}
