; Each use waits for its own load only, and once.
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1] offset:4
  v_mov_b32_e32 v3, v1
  v_mov_b32_e32 v4, v1
  v_mov_b32_e32 v2, 0

; Scalar loads return in any order.
; changes: insert-waits
  s_load_b32 s2, s[0:1], 0x4
  s_load_b32 s3, s[0:1], 0x8
  s_mov_b32 s4, s2
  s_mov_b32 s4, s3

; One wait serves both halves of a pair.
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  ds_load_b32 v2, v0
  v_dual_mov_b32 v4, v1 :: v_dual_mov_b32 v5, v2

; A flat load needs both counters empty.
; changes: insert-waits
  flat_load_b32 v2, v[0:1]
  global_load_b32 v3, v0, s[0:1]
  v_mov_b32_e32 v4, v2

; Stores count with loads before gfx10.
; processors: gfx900
; changes: insert-waits
  global_load_dword v1, v0, s[0:1]
  global_store_dword v0, v0, s[0:1]
  v_mov_b32_e32 v2, v1

; A join takes the tighter of its paths.
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1]
  s_cbranch_scc1 bb2
bb1:
  global_load_b32 v3, v0, s[0:1]
bb2:
  v_mov_b32_e32 v4, v1

; A load is awaited on the next trip, and one from outside before the loop.
; changes: insert-waits
  s_load_b32 s2, s[0:1], 0x4
bb1:
  v_add_nc_u32_e32 v3, s2, v1
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1]
  s_cbranch_scc1 bb1

; Split counters, and loads that overwrite a load.
; processors: gfx1200
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v1, v0, s[0:1]
  ds_load_b32 v2, v0
  ds_load_b32 v3, v0
  s_load_b32 s2, s[0:1], 0x0
  v_add_nc_u32_e32 v4, v1, v2
  v_mov_b32_e32 v4, s2

; LDS is read only after a load into it has finished.
; processors: gfx950
; changes: insert-waits
  global_load_lds_dword v0, s[0:1]
  ds_read_b32 v1, v0

; An old barrier needs memory quiet.
; processors: gfx900
; changes: insert-waits
  ds_write_b32 v0, v1
  s_barrier
