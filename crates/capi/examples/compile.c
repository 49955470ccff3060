/* Compiles a file of IR: compile PROCESSOR INPUT OUTPUT */

#include <stdio.h>
#include <stdlib.h>

#include <wavec.h>

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return NULL;
  long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char *bytes = length >= 0 ? malloc((size_t)length + 1) : NULL;
  rewind(file);
  *size = bytes ? fread(bytes, 1, (size_t)length, file) : 0;
  fclose(file);
  return bytes;
}

static bool write_file(const char *path, const void *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  bool is_written = file && fwrite(bytes, 1, size, file) == size;
  if (file && fclose(file) == 0 && is_written)
    return true;
  perror(path);
  return false;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: compile PROCESSOR INPUT OUTPUT\n");
    return 2;
  }
  size_t size;
  char *ir = read_file(argv[2], &size);
  if (!ir) {
    perror(argv[2]);
    return 1;
  }

  wavec_options *options = wavec_options_new();
  wavec_options_set(options, "mcpu", argv[1]);
  wavec_options_set(options, "name", argv[2]);
  wavec_result *result = wavec_compile(ir, size, options);

  fputs(wavec_result_diagnostics(result), stderr);
  fputs(wavec_result_report(result), stdout);
  bool ok = wavec_result_ok(result) &&
            write_file(argv[3], wavec_result_bytes(result), wavec_result_size(result));

  wavec_result_free(result);
  wavec_options_free(options);
  free(ir);
  return ok ? 0 : 1;
}
