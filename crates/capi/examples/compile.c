// Compiles scale.comp as a driver would: reads its SPIR-V from standard input, prints what a launch
// needs to standard error, and writes the machine code to standard output.

#include <sassafras.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_MODULE_BYTES = 1 << 20 };

static SassafrasResult *compile(const void *module, size_t size) {
    // The root table holds the address of set 0 at byte 0, and the push constants from byte 64.
    const SassafrasBinding data = {
        .struct_size = sizeof data,
        .set = 0,
        .binding = 0,
        .kind = SASSAFRAS_DESCRIPTOR_BUFFER,
        .at = {.kind = SASSAFRAS_LOCATION_MEMORY, .base = 0, .offset = 32},
        .stride = 16,
    };
    const SassafrasLayout layout = {
        .struct_size = sizeof layout,
        .push_constants = {.kind = SASSAFRAS_LOCATION_ROOT, .offset = 64},
        .bindings = &data,
        .binding_count = 1,
    };
    const SassafrasSpecialization threads = {.struct_size = sizeof threads, .id = 0, .bits = 128};
    const SassafrasOptions options = {
        .struct_size = sizeof options,
        .sm = 89,
        .flags = SASSAFRAS_CHECK | SASSAFRAS_ROBUST_BUFFER_ACCESS,
        .layout = &layout,
        .specializations = &threads,
        .specialization_count = 1,
    };
    return sassafras_compile_spirv(module, size, &options);
}

static int report(const SassafrasResult *result) {
    const SassafrasError *error = sassafras_result_error(result);
    if (error != NULL) {
        (void)fprintf(stderr, "error: %s\n", error->message);
        return EXIT_FAILURE;
    }
    const SassafrasInterface *needs = sassafras_result_interface(result);
    (void)fprintf(stderr, "%u instructions, %u registers, %u threads\n",
                  sassafras_result_stats(result)->instructions, needs->gprs, needs->workgroup[0]);
    size_t size = 0;
    const uint8_t *code = sassafras_result_code(result, &size);
    return fwrite(code, 1, size, stdout) == size && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void) {
    static char module[MAX_MODULE_BYTES];
    SassafrasResult *result = compile(module, fread(module, 1, sizeof module, stdin));
    const int status = report(result);
    sassafras_result_free(result);
    return status;
}
