// Needs no library. It has a struct, a table, a switch, a call, vectors, LDS and an atomic.
typedef struct { int scale; short offset; } Rule;

__constant Rule rules[3] = {{2, 1}, {-3, 4}, {5, -6}};

__attribute__((noinline)) int apply(Rule rule, int x) {
  switch (x & 3) {
  case 0: return x * rule.scale;
  case 1: return x + rule.offset;
  case 2: return x / 3;
  default: return (int)((float)x * 0.5f);
  }
}

__kernel void histogram(__global int *out, __global int *total) {
  __local int shared[8];
  int id = __builtin_amdgcn_workitem_id_x();
  int4 parts = (int4)(id, id + 1, id + 2, id + 3);
  int sum = 0;
  for (int i = 0; i < 4; i++)
    sum += apply(rules[(id + i) % 3], parts[i]);
  shared[id] = sum;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[id] = shared[7 - id];
  __sync_fetch_and_add(total, sum);
}
