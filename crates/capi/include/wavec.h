/* wavec: compiles LLVM IR to AMD GPU code objects, without LLVM.
 *
 * Bytes go in, and a result comes out: bytes, or the reason why there are none. No function prints,
 * exits or unwinds. Any thread may call any function; options may be shared between threads while
 * none changes them. A null pointer is accepted everywhere, and gives a failed or empty answer. */

#ifndef WAVEC_H
#define WAVEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wavec_options wavec_options;
typedef struct wavec_result wavec_result;

/* Such as "0.1.0". */
const char *wavec_version(void);

/* The defaults: an optimised, loadable code object for the processor that the IR names. */
wavec_options *wavec_options_new(void);
void wavec_options_free(wavec_options *options);

/* Sets an option. If the key or the value is not one of these, it returns false, and whatever is
 * then done with the options fails with a message that says so.
 *
 *   "mcpu"                 a processor or a target id, such as "gfx942" or "gfx942:xnack-"
 *   "mattr"                features, such as "+cumode,+wavefrontsize64"
 *   "filetype"             "hsaco" (the default), "obj", "asm" or "null"
 *   "opt-level"            "0" to "3"
 *   "code-object-version"  "5" or "6"
 *   "fp-contract"          "fast" fuses multiplications and additions whatever their flags say;
 *                          "on" and "off" leave that to the flags
 *   "max-vgprs", "max-sgprs", "threads"   a number
 *   "line-table", "verify", "explain"     "true" or "false"; only the first is true by default
 *   "name"                 what diagnostics call the input */
bool wavec_options_set(wavec_options *options, const char *key, const char *value);

/* Add, as text or bitcode, a further module or a device library, of which only what is used is
 * linked. The bytes are copied. */
bool wavec_options_add_module(wavec_options *options, const char *name, const void *bytes,
                              size_t size);
bool wavec_options_add_library(wavec_options *options, const char *name, const void *bytes,
                               size_t size);

/* These never return null. Null options are the defaults. */

/* Compiles IR, as text or bitcode. */
wavec_result *wavec_compile(const void *ir, size_t size, const wavec_options *options);
/* Assembles for "mcpu" and "mattr", to "hsaco" or "obj". */
wavec_result *wavec_assemble(const void *text, size_t size, const wavec_options *options);
/* Gives the assembly of a code object. */
wavec_result *wavec_disassemble(const void *object, size_t size);

/* What these point to lasts until the result is freed. */

bool wavec_result_ok(const wavec_result *result);
/* The output, with a zero byte after it so that text is a C string. Null after a failure. */
const uint8_t *wavec_result_bytes(const wavec_result *result);
size_t wavec_result_size(const wavec_result *result);
/* Errors and warnings as lines of UTF-8, such as "input:3:7: error: ...". It may be empty. */
const char *wavec_result_diagnostics(const wavec_result *result);
/* After wavec_compile, each kernel's resources as JSON. Otherwise empty. */
const char *wavec_result_report(const wavec_result *result);
void wavec_result_free(wavec_result *result);

#ifdef __cplusplus
}
#endif

#endif
