import ctypes as c
import sys

lib = c.CDLL("libsassafras.so.0")
lib.sassafras_compile_spirv.restype = c.c_void_p
lib.sassafras_result_listing.restype = c.c_char_p
spirv: bytes = sys.stdin.buffer.read()
result = c.c_void_p(lib.sassafras_compile_spirv(spirv, c.c_size_t(len(spirv)), None))
print((lib.sassafras_result_listing(result) or sys.exit("not compiled")).decode(), end="")
lib.sassafras_result_free(result)
