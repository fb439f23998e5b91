#ifndef SASSAFRAS_H
#define SASSAFRAS_H
#include <stddef.h>
#include <stdint.h>
#define SASSAFRAS_OK 0
#define SASSAFRAS_ERROR_INVALID 1
#define SASSAFRAS_ERROR_UNSUPPORTED 2
#define SASSAFRAS_ERROR_LIMIT 3
#define SASSAFRAS_ERROR_OPTIONS 4
#define SASSAFRAS_ERROR_FAULT 5
#define SASSAFRAS_FRAGMENT_KILLS 1
#define SASSAFRAS_FRAGMENT_READS_SAMPLE_MASK 2
#define SASSAFRAS_FRAGMENT_PER_SAMPLE 4
#define SASSAFRAS_FRAGMENT_EARLY_TESTS 8
#define SASSAFRAS_FRAGMENT_POST_DEPTH_COVERAGE 16
#define SASSAFRAS_FRAGMENT_DEPTH_GREATER 32
#define SASSAFRAS_FRAGMENT_DEPTH_LESS 64
#define SASSAFRAS_VARYING_LOCATION 1
#define SASSAFRAS_VARYING_POSITION 2
#define SASSAFRAS_VARYING_POINT_SIZE 3
#define SASSAFRAS_VARYING_LAYER 4
#define SASSAFRAS_VARYING_VIEWPORT_INDEX 5
#define SASSAFRAS_VARYING_CLIP_DISTANCE 6
#define SASSAFRAS_VARYING_CULL_DISTANCE 7
#define SASSAFRAS_VARYING_DEPTH 8
#define SASSAFRAS_VARYING_SAMPLE_MASK 9
#define SASSAFRAS_LOCATION_NONE 0
#define SASSAFRAS_LOCATION_ROOT 1
#define SASSAFRAS_LOCATION_MEMORY 2
#define SASSAFRAS_LOCATION_BLOCK 3
#define SASSAFRAS_DESCRIPTOR_BUFFER 1
#define SASSAFRAS_DESCRIPTOR_INLINE 2
#define SASSAFRAS_DESCRIPTOR_HANDLE 3
#define SASSAFRAS_VALUE_BASE_VERTEX 1
#define SASSAFRAS_VALUE_BASE_INSTANCE 2
#define SASSAFRAS_VALUE_DRAW_INDEX 3
#define SASSAFRAS_VALUE_VIEW_INDEX 4
#define SASSAFRAS_VALUE_DEVICE_INDEX 5
#define SASSAFRAS_VALUE_BASE_WORKGROUP 6
#define SASSAFRAS_VALUE_WORKGROUP_COUNT 7
#define SASSAFRAS_VALUE_SAMPLE_POSITIONS 8
#define SASSAFRAS_CHECK 1
#define SASSAFRAS_DENY_SPILLS 2
#define SASSAFRAS_ANNOTATE 4
#define SASSAFRAS_CUBIN 8
#define SASSAFRAS_ROBUST_BUFFER_ACCESS 16
#define SASSAFRAS_STAGE_COMPUTE 1
#define SASSAFRAS_STAGE_VERTEX 2
#define SASSAFRAS_STAGE_FRAGMENT 3
#define SASSAFRAS_RESOURCE_UNIFORM_BUFFER 1
#define SASSAFRAS_RESOURCE_STORAGE_BUFFER 2
#define SASSAFRAS_RESOURCE_SAMPLER 3
#define SASSAFRAS_RESOURCE_SAMPLED_IMAGE 4
#define SASSAFRAS_RESOURCE_COMBINED_IMAGE_SAMPLER 5
#define SASSAFRAS_RESOURCE_STORAGE_IMAGE 6
#define SASSAFRAS_RESOURCE_UNIFORM_TEXEL_BUFFER 7
#define SASSAFRAS_RESOURCE_STORAGE_TEXEL_BUFFER 8
#define SASSAFRAS_RESOURCE_INPUT_ATTACHMENT 9
#define SASSAFRAS_IMAGE_ARRAYED 1
#define SASSAFRAS_IMAGE_MULTISAMPLED 2
#define SASSAFRAS_IMAGE_DEPTH 4
#define SASSAFRAS_IMAGE_INTEGER 8
#define SASSAFRAS_IMAGE_SIGNED 16
typedef struct SassafrasResult SassafrasResult;
typedef struct SassafrasLocation {
  uint32_t kind;
  uint32_t base;
  uint32_t offset;
} SassafrasLocation;
typedef struct SassafrasBinding {
  uint32_t struct_size;
  uint32_t set;
  uint32_t binding;
  uint32_t kind;
  struct SassafrasLocation at;
  uint32_t stride;
  uint32_t bytes;
  struct SassafrasLocation dynamic_offset;
} SassafrasBinding;
typedef struct SassafrasDriverValue {
  uint32_t struct_size;
  uint32_t value;
  struct SassafrasLocation at;
} SassafrasDriverValue;
typedef struct SassafrasLayout {
  uint32_t struct_size;
  struct SassafrasLocation push_constants;
  const struct SassafrasBinding *bindings;
  size_t binding_count;
  const struct SassafrasDriverValue *driver_values;
  size_t driver_value_count;
} SassafrasLayout;
typedef struct SassafrasSpecialization {
  uint32_t struct_size;
  uint32_t id;
  uint64_t bits;
} SassafrasSpecialization;
typedef struct SassafrasOptions {
  uint32_t struct_size;
  uint32_t sm;
  uint32_t max_regs;
  uint32_t min_warps;
  uint32_t flags;
  uint32_t stage;
  const char *entry;
  const struct SassafrasLayout *layout;
  const struct SassafrasSpecialization *specializations;
  size_t specialization_count;
} SassafrasOptions;
typedef struct SassafrasError {
  uint32_t struct_size;
  uint32_t status;
  uint32_t line;
  uint32_t column;
  const char *message;
  const char *help;
  const char *path;
} SassafrasError;
typedef struct SassafrasStats {
  uint32_t struct_size;
  uint32_t instructions;
  uint32_t warps_per_sm;
  uint32_t spill_stores;
  uint32_t spill_loads;
  uint32_t copies;
  uint64_t cycles;
} SassafrasStats;
typedef struct SassafrasInterface {
  uint32_t struct_size;
  uint32_t stage;
  uint32_t gprs;
  uint32_t local_bytes;
  uint32_t workgroup[3];
  uint32_t shared_bytes;
  uint32_t shared_offset;
  uint32_t barriers;
  uint32_t clip_mask;
  uint32_t cull_mask;
  uint32_t fragment_flags;
  struct SassafrasLocation push_constants;
  uint32_t push_constant_bytes;
  uint32_t constant_bank;
  const uint32_t *constants;
  size_t constant_count;
  const uint32_t *header;
  size_t header_count;
} SassafrasInterface;
typedef struct SassafrasBankRange {
  uint32_t struct_size;
  uint32_t bank;
  uint32_t offset;
  uint32_t bytes;
  const char *name;
} SassafrasBankRange;
typedef struct SassafrasVarying {
  uint32_t struct_size;
  uint32_t kind;
  uint32_t index;
  uint32_t component;
  uint32_t components;
  uint32_t is_float;
  const char *name;
} SassafrasVarying;
typedef struct SassafrasResource {
  uint32_t struct_size;
  uint32_t set;
  uint32_t binding;
  uint32_t kind;
  uint32_t count;
  uint32_t bytes;
  uint32_t element_bytes;
  uint32_t image_dim;
  uint32_t image_format;
  uint32_t image_flags;
  const char *name;
} SassafrasResource;
#ifdef __cplusplus
extern "C" {
#endif
const char *sassafras_version(void);
struct SassafrasResult *sassafras_compile_spirv(const void *bytes,
                                                size_t size,
                                                const struct SassafrasOptions *options);
struct SassafrasResult *sassafras_compile_ron(const char *text,
                                              size_t size,
                                              const struct SassafrasOptions *options);
void sassafras_result_free(struct SassafrasResult *result);
uint32_t sassafras_result_status(const struct SassafrasResult *result);
const struct SassafrasError *sassafras_result_error(const struct SassafrasResult *result);
const uint8_t *sassafras_result_code(const struct SassafrasResult *result, size_t *size);
const uint8_t *sassafras_result_cubin(const struct SassafrasResult *result, size_t *size);
const char *sassafras_result_listing(const struct SassafrasResult *result);
const struct SassafrasStats *sassafras_result_stats(const struct SassafrasResult *result);
const struct SassafrasInterface *sassafras_result_interface(const struct SassafrasResult *result);
const struct SassafrasBankRange *sassafras_result_param(const struct SassafrasResult *result,
                                                        size_t index);
const struct SassafrasBankRange *sassafras_result_uniform(const struct SassafrasResult *result,
                                                          size_t index);
const struct SassafrasVarying *sassafras_result_input(const struct SassafrasResult *result,
                                                      size_t index);
const struct SassafrasVarying *sassafras_result_output(const struct SassafrasResult *result,
                                                       size_t index);
const struct SassafrasResource *sassafras_result_resource(const struct SassafrasResult *result,
                                                          size_t index);
const struct SassafrasBinding *sassafras_result_binding(const struct SassafrasResult *result,
                                                        size_t index);
const struct SassafrasDriverValue *sassafras_result_driver_value(const struct SassafrasResult *result,
                                                                 size_t index);
#ifdef __cplusplus
}
#endif
#endif  
