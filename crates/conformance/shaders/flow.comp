// Structured control flow and functions, with lanes that part.
WORKGROUP INPUTS(uint) RESULTS(uint)
//: $as=0..12 $bs=0..5
#define OPERANDS uint a = as[ID], b = bs[ID], c = cs[ID];
//= branches
void main() { OPERANDS if (a < 3) c += 1; else if (a < 6) { if (b > 1) c *= 3; } else c ^= b; put(c); if (b == 0) return; put(a); }
//= short-circuit
uint calls = 0;
bool odd(uint value) { calls = calls * 2 + 1; return (value & 1) == 1; }
void main() { OPERANDS put(uint(odd(a) && odd(b) || odd(c))); put(calls); put(odd(a) ? uint(odd(b)) : 7); put(calls); }
//= loops
void main() {
    OPERANDS
    for (uint i = 0; i < a; i++) { if (i == b) continue; if (c % 7 == i) break; c = c * 3 + i; }
    put(c);
    do { c += a; if ((c & 3) == 0) continue; c ^= 5; } while (b-- > 0);
    put(c);
    uint i = 0;
    while (true) { if (i++ >= a) break; for (uint j = i; j < 6; j++) c += i * j; }
    put(c); put(i);
}
//= unrolled
void main() {
    OPERANDS
    uint sums[6];
    [[unroll]] for (int i = 0; i < 6; i++) sums[i] = a * i;
    [[unroll]] for (int i = 5; i > 0; i -= 2) { if (i == b) break; sums[i - 1] += sums[i] + c; }
    [[dont_unroll]] for (int i = 0; i < 6; i++) put(sums[i]);
}
//= swapped-variables
void main() { OPERANDS for (uint i = 0; i < as[ID]; i++) { uint old = a; a = b; b = c; c = old; } put(a); put(b); put(c); }
//= fall-through
void main() {
    OPERANDS
    bool fell = false;
    switch (a) { case 1: fell = true; case 2: c += 2; case 7: c *= 3; break; default: c = 9; if (b == 1) break; case 4: c ^= 1; fell = !fell; case 5: case 9: c++; }
    put(c); put(uint(fell));
}
//= switch-in-loop
void main() {
    OPERANDS
    for (uint i = 0; i < 5; i++) {
        switch ((a + i) % 5) { case 0: continue; case 1: switch (b) { case 0: continue; case 2: c++; } break; case 2: if (b == 3) { put(c); return; } default: c *= 5; }
        c += i;
    }
    put(c + 1);
}
//= return-from-nested-loops
uint search(uint a, uint b, inout uint steps) {
    for (uint i = 0; i < 4; i++) for (uint j = 0; j <= b; j++) { steps++; if (i * j + i == a) return i * 16 + j; }
    return 99;
}
void main() { OPERANDS uint steps = 0; for (uint k = 0; k < 2; k++) put(search(a + k, b, steps)); put(steps); }
//= call-in-continue
uint advance(uint i) { if (i % 3 == 0) return i + 2; for (uint k = 0; k < 2; k++) if (i == k) return 3; return i + 1; }
void main() { OPERANDS for (uint i = b; advance(i) < a + 4; i = advance(i)) c = c * 3 + i; put(c); }
//= parameters
struct Pair { uint low, high[2]; };
void order(inout uint a, inout uint b, out bool swapped) { swapped = a > b; if (swapped) { uint old = a; a = b; b = old; } }
Pair changed(Pair pair, uint at) { pair.high[at] += pair.low; return pair; }
void main() {
    OPERANDS
    Pair pair = Pair(a, uint[](b, c)); bool swapped;
    order(pair.low, pair.high[a & 1], swapped); put(uint(swapped));
    Pair other = changed(changed(pair, b & 1), 0); put(other.high[0]); put(other.high[1]); put(pair.high[0]); put(uint(pair == other));
}
//= arrays
const uint TABLE[2][6] = {{3, 1, 4, 1, 5, 9}, {2, 7, 1, 8, 2, 8}};
struct Cell { bool on; uvec2 at; uint8_t tag; double weight; };
Cell cells[3] = {};
void main() {
    OPERANDS
    uint grid[2][6] = TABLE;
    grid[a & 1][b] = c; grid[b & 1] = TABLE[a / 2 & 1];
    put(grid[0][a % 6]); put(grid[1][b]); put(TABLE[c & 1][b]);
    cells[a % 3] = Cell(true, uvec2(b, c), uint8_t(c), double(a)); cells[b % 3].at[a & 1] += 5;
    Cell copy = cells[c % 3]; put(uint(copy.on)); put(copy.at.x + copy.at.y); put(uint(copy.tag)); put(uint(copy.weight));
}
//= debug-lines glslang=-g
uint twice(uint value) { if (value > 5) return value; return 2 * value; }
void main() { OPERANDS for (uint i = 0; i < b; i++) c += twice(a + i); put(c); }
//= debug-information glslang=-gVS
struct Pair { uint low, high; };
uint sum(Pair pair) { if (pair.low > 5) return pair.high; return pair.low + pair.high; }
void main() { OPERANDS for (uint i = 0; i < b; i++) c += sum(Pair(a, i)); put(c); }
