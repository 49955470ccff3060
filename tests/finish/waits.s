== gfx1100 insert-waits: each use waits for its own load only, and once
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1] offset:4
+ s_waitcnt vmcnt(1)
  v_mov_b32_e32 v3, v1
  v_mov_b32_e32 v4, v1
+ s_waitcnt vmcnt(0)
  v_mov_b32_e32 v2, 0

== gfx1100 insert-waits: scalar loads return in any order
  s_load_b32 s2, s[0:1], 0x4
  s_load_b32 s3, s[0:1], 0x8
+ s_waitcnt lgkmcnt(0)
  s_mov_b32 s4, s2
  s_mov_b32 s4, s3

== gfx1100 insert-waits: one wait serves both halves of a pair
  global_load_b32 v1, v0, s[0:1]
  ds_load_b32 v2, v0
+ s_waitcnt vmcnt(0) lgkmcnt(0)
  v_dual_mov_b32 v4, v1 :: v_dual_mov_b32 v5, v2

== gfx1100 insert-waits: a flat load needs both counters empty
  flat_load_b32 v2, v[0:1]
  global_load_b32 v3, v0, s[0:1]
+ s_waitcnt vmcnt(0) lgkmcnt(0)
  v_mov_b32_e32 v4, v2

== gfx900 insert-waits: stores count with loads before gfx10
  global_load_dword v1, v0, s[0:1]
  global_store_dword v0, v0, s[0:1]
+ s_waitcnt vmcnt(1)
  v_mov_b32_e32 v2, v1

== gfx1100 insert-waits: a join takes the tighter of its paths
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1]
  s_cbranch_scc1 bb2
 bb1:
  global_load_b32 v3, v0, s[0:1]
 bb2:
+ s_waitcnt vmcnt(1)
  v_mov_b32_e32 v4, v1

== gfx1100 insert-waits: a load is awaited on the next trip, and one from outside before the loop
  s_load_b32 s2, s[0:1], 0x4
+ s_waitcnt lgkmcnt(0)
 bb1:
+ s_waitcnt vmcnt(1)
  v_add_nc_u32_e32 v3, s2, v1
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1]
  s_cbranch_scc1 bb1

== gfx1200 insert-waits: split counters, and loads that overwrite a load
  global_load_b32 v1, v0, s[0:1]
+ s_wait_loadcnt 0x0
  global_load_b32 v1, v0, s[0:1]
  ds_load_b32 v2, v0
  ds_load_b32 v3, v0
  s_load_b32 s2, s[0:1], 0x0
+ s_wait_loadcnt_dscnt 0x1
  v_add_nc_u32_e32 v4, v1, v2
+ s_wait_kmcnt 0x0
  v_mov_b32_e32 v4, s2

== gfx950 insert-waits: LDS is read only after a load into it has finished
  global_load_lds_dword v0, s[0:1]
+ s_waitcnt vmcnt(0)
  ds_read_b32 v1, v0

== gfx900 insert-waits: an old barrier needs memory quiet
  ds_write_b32 v0, v1
+ s_waitcnt lgkmcnt(0)
  s_barrier
