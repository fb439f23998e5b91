// Uses the C API in the ways that the example does not. `cargo xtask c-api` runs it under valgrind,
// with the SPIR-V of examples/scale.comp on standard input.

#include <pthread.h>
#include <sassafras.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

enum { MAX_MODULE_BYTES = 1 << 16, THREADS = 4 };

typedef struct Module {
    size_t size;
    char bytes[MAX_MODULE_BYTES];
} Module;

static const char KERNEL[] =
    "Shader(version: 1, name: \"fill\", stage: Compute(workgroup: (32, 2, 1)),"
    " params: [(\"n\", U32), (\"out\", Ptr)], blocks: [(name: \"entry\","
    " body: [(\"i\", GlobalId(X)), Store(At(\"out\", \"i\"), \"n\")], end: Return)])";

static void expect(int holds, const char *condition, int line) {
    if (!holds) {
        (void)fprintf(stderr, "client.c:%d: not true: %s\n", line, condition);
        abort();
    }
}

static SassafrasResult *kernel(const SassafrasOptions *options) {
    return sassafras_compile_ron(KERNEL, strlen(KERNEL), options);
}

// Whether the result, which this frees, is an error of the options that says `words`.
static int refused(SassafrasResult *result, const char *words) {
    const SassafrasError *error = sassafras_result_error(result);
    const int is_refused = sassafras_result_status(result) == SASSAFRAS_ERROR_OPTIONS &&
                           strstr(error->message, words) != NULL;
    sassafras_result_free(result);
    return is_refused;
}

static void a_kernel_has_parameters_and_a_cubin(void) {
    const SassafrasOptions options = {.struct_size = sizeof options, .sm = 90, .flags = SASSAFRAS_CUBIN};
    SassafrasResult *result = kernel(&options);
    EXPECT(sassafras_result_status(result) == SASSAFRAS_OK && sassafras_result_error(result) == NULL);
    const SassafrasInterface *needs = sassafras_result_interface(result);
    EXPECT(needs->struct_size == sizeof *needs && needs->stage == SASSAFRAS_STAGE_COMPUTE);
    EXPECT(needs->workgroup[0] == 32 && needs->workgroup[1] == 2 && needs->header_count == 0);
  EXPECT(needs->header == NULL && needs->constants == NULL && sassafras_result_resource(result, 0) == NULL);
    const SassafrasBankRange *out = sassafras_result_param(result, 1);
    EXPECT(strcmp(out->name, "out") == 0 && out->offset == 0x218 && out->bytes == 8);
    EXPECT(sassafras_result_param(result, 2) == NULL && sassafras_result_input(result, 0) == NULL);
    size_t size = 0;
    EXPECT(memcmp(sassafras_result_cubin(result, &size), "\177ELF", 4) == 0 && size > 0);
    sassafras_result_free(result);
}

static void an_error_has_a_place_and_nothing_else(void) {
    static const char text[] = "Shader(version: 1,\n  nonsense)";
    SassafrasResult *result = sassafras_compile_ron(text, strlen(text), NULL);
    const SassafrasError *error = sassafras_result_error(result);
    EXPECT(error->status == SASSAFRAS_ERROR_INVALID && error->line == 2 && error->path == NULL);
    size_t size = 1;
    EXPECT(sassafras_result_code(result, &size) == NULL && size == 0);
    EXPECT(sassafras_result_stats(result) == NULL && sassafras_result_listing(result) == NULL);
    sassafras_result_free(result);
    EXPECT(sassafras_result_status(NULL) != SASSAFRAS_OK && sassafras_result_code(NULL, NULL) == NULL);
    sassafras_result_free(NULL);
}

static void bad_options_are_refused(void) {
    const uint32_t size = sizeof(SassafrasOptions);
    EXPECT(refused(sassafras_compile_spirv(NULL, 4, NULL), "null"));
    EXPECT(refused(kernel(&(SassafrasOptions){.sm = 86}), "struct_size"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .sm = 61}), "61"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .flags = 0x100}), "0x100"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .stage = 9}), "stage"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .max_regs = 1}), "budget"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .entry = "main"}), "RON"));
    EXPECT(refused(kernel(&(SassafrasOptions){.struct_size = size, .specialization_count = 1}), "null"));
}

static void a_module_names_its_resources(const Module *module) {
  SassafrasResult *result = sassafras_compile_spirv(module->bytes, module->size, NULL);
  const SassafrasResource *data = sassafras_result_resource(result, 0);
  EXPECT(data != NULL && data->struct_size == sizeof *data && strcmp(data->name, "Data") == 0);
  EXPECT(data->kind == SASSAFRAS_RESOURCE_STORAGE_BUFFER && data->count == 1);
  EXPECT(data->bytes == 0 && data->element_bytes == 4 && sassafras_result_resource(result, 1) == NULL);
  sassafras_result_free(result);
}

// The caller was built against a later header, in which a binding has one more field.
static void a_later_layout_works_until_it_sets_a_new_field(const Module *module) {
    struct {
        SassafrasBinding known;
        uint32_t added;
    } bindings[2];
    for (uint32_t at = 0; at < 2; at++) {
        bindings[at].added = 0;
        bindings[at].known = (SassafrasBinding){
            .struct_size = sizeof bindings[0],
            .binding = 1 - at,
            .kind = SASSAFRAS_DESCRIPTOR_BUFFER,
            .at = {SASSAFRAS_LOCATION_BLOCK, 1, 48 * at},
            .stride = 16,
            .dynamic_offset = {SASSAFRAS_LOCATION_ROOT, 0, 8},
        };
    }
    const SassafrasDriverValue base = {sizeof base, SASSAFRAS_VALUE_BASE_WORKGROUP, {SASSAFRAS_LOCATION_ROOT, 0, 16}};
    const SassafrasLayout layout = {sizeof layout, {SASSAFRAS_LOCATION_ROOT, 0, 32}, &bindings[0].known, 2, &base, 1};
    const SassafrasOptions options = {.struct_size = sizeof options, .layout = &layout};

    SassafrasResult *result = sassafras_compile_spirv(module->bytes, module->size, &options);
    const SassafrasBinding *first = sassafras_result_binding(result, 0);
    EXPECT(first != NULL && first->binding == 0 && first->at.base == 1 && first->at.offset == 48);
    EXPECT(first->dynamic_offset.offset == 8 && sassafras_result_binding(result, 2) == NULL);
    EXPECT(sassafras_result_driver_value(result, 0)->value == SASSAFRAS_VALUE_BASE_WORKGROUP);
    EXPECT(sassafras_result_interface(result)->push_constants.offset == 32);
    EXPECT(sassafras_result_uniform(result, 1)->bank == 5);
    sassafras_result_free(result);

    bindings[1].added = 1;
    EXPECT(refused(sassafras_compile_spirv(module->bytes, module->size, &options), "lacks"));
    bindings[1] = bindings[0];
    EXPECT(refused(sassafras_compile_spirv(module->bytes, module->size, &options), "twice"));
    bindings[1].known.struct_size = 0;
    EXPECT(refused(sassafras_compile_spirv(module->bytes, module->size, &options), "varies"));
}

static void *compile_and_compare(void *shared) {
    SassafrasResult *own = kernel(NULL);
    EXPECT(strcmp(sassafras_result_listing(own), sassafras_result_listing(shared)) == 0);
    sassafras_result_free(own);
    return NULL;
}

static void threads_compile_at_once_and_share_a_result(void) {
    SassafrasResult *shared = kernel(NULL);
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; at++) {
        EXPECT(pthread_create(&threads[at], NULL, compile_and_compare, shared) == 0);
    }
    for (int at = 0; at < THREADS; at++) {
        EXPECT(pthread_join(threads[at], NULL) == 0);
    }
    EXPECT(strstr(sassafras_result_listing(shared), "STG") != NULL);
    sassafras_result_free(shared);
}

int main(void) {
    static Module module;
    module.size = fread(module.bytes, 1, sizeof module.bytes, stdin);
    a_kernel_has_parameters_and_a_cubin();
    an_error_has_a_place_and_nothing_else();
    bad_options_are_refused();
    a_module_names_its_resources(&module);
  a_later_layout_works_until_it_sets_a_new_field(&module);
    threads_compile_at_once_and_share_a_result();
    return puts(sassafras_version()) < 0;
}
