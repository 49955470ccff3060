/* Holds the library to what wavec.h says, for good input and bad. */

#include <assert.h>
#include <string.h>

#include <wavec.h>

static const char KERNEL[] = "declare i32 @twice(i32)\n"
                             "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {\n"
                             "  %y = call i32 @twice(i32 %x)\n"
                             "  store i32 %y, ptr addrspace(1) %out\n"
                             "  ret void\n"
                             "}\n";
static const char LIBRARY[] = "define i32 @twice(i32 %x) {\n %y = shl i32 %x, 1\n ret i32 %y\n}\n";

static void fails_with(wavec_result *result, const char *message) {
  assert(!wavec_result_ok(result));
  assert(!wavec_result_bytes(result) && wavec_result_size(result) == 0);
  assert(strstr(wavec_result_diagnostics(result), message));
  wavec_result_free(result);
}

static void assembly_gives_the_same_object(void) {
  wavec_options *options = wavec_options_new();
  assert(wavec_options_set(options, "mcpu", "gfx942"));
  fails_with(wavec_compile(KERNEL, strlen(KERNEL), options), "twice");
  assert(wavec_options_add_library(options, "twice.ll", LIBRARY, strlen(LIBRARY)));
  wavec_result *direct = wavec_compile(KERNEL, strlen(KERNEL), options);
  assert(wavec_result_ok(direct) && !*wavec_result_diagnostics(direct));
  assert(strstr(wavec_result_report(direct), "\"name\": \"k\""));

  assert(wavec_options_set(options, "filetype", "asm"));
  wavec_result *text = wavec_compile(KERNEL, strlen(KERNEL), options);
  assert(strlen((const char *)wavec_result_bytes(text)) == wavec_result_size(text));
  assert(wavec_options_set(options, "filetype", "hsaco"));
  wavec_result *object = wavec_assemble(wavec_result_bytes(text), wavec_result_size(text), options);

  wavec_result *first = wavec_disassemble(wavec_result_bytes(direct), wavec_result_size(direct));
  wavec_result *second = wavec_disassemble(wavec_result_bytes(object), wavec_result_size(object));
  assert(strstr((const char *)wavec_result_bytes(first), "s_endpgm"));
  assert(!strcmp((const char *)wavec_result_bytes(first), (const char *)wavec_result_bytes(second)));

  wavec_result *all[] = {direct, text, object, first, second};
  for (size_t index = 0; index < sizeof all / sizeof *all; index++)
    wavec_result_free(all[index]);
  wavec_options_free(options);
}

static void bad_input_is_a_diagnostic(void) {
  fails_with(wavec_compile("\n  nonsense", 11, NULL), "input:2:3: error: ");
  fails_with(wavec_compile("BC\xc0\xde\0\0\0\0", 8, NULL), "malformed bitcode");
  fails_with(wavec_compile(NULL, 5, NULL), "null");
  fails_with(wavec_disassemble("text", 4), "error: ");

  wavec_options *options = wavec_options_new();
  assert(wavec_options_set(options, "mcpu", "gfx1100"));
  fails_with(wavec_assemble("s_nop 0\nv_wrong", 15, options), "input:2:1: error: ");
  assert(!wavec_options_set(options, "opt-level", "9"));
  assert(!wavec_options_set(options, NULL, NULL));
  fails_with(wavec_compile("", 0, options), "'opt-level' cannot be set to '9'");
  wavec_options_free(options);

  assert(!wavec_options_set(NULL, "mcpu", "gfx1100"));
  assert(!wavec_result_ok(NULL) && !*wavec_result_diagnostics(NULL));
  wavec_result_free(NULL);
  wavec_options_free(NULL);
}

int main(void) {
  assert(strchr(wavec_version(), '.'));
  assembly_gives_the_same_object();
  bad_input_is_a_diagnostic();
  return 0;
}
