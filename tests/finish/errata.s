== gfx1100 pair-vopd: two even registers in one port, whichever way round
  v_add_f32_e32 v8, v0, v4
  v_mul_f32_e32 v9, v2, v6

== gfx1150 pair-vopd: the sources change places to give each port an even and an odd register
- v_add_f32_e32 v8, v0, v1
- v_mul_f32_e32 v9, v2, v3
+ v_dual_add_f32 v8, v1, v0 :: v_dual_mul_f32 v9, v2, v3

== gfx1200 pair-vopd: different banks are enough there
- v_add_f32_e32 v8, v0, v4
- v_mul_f32_e32 v9, v2, v6
+ v_dual_add_f32 v8, v0, v4 :: v_dual_mul_f32 v9, v2, v6

== gfx1200 insert-waits: an invalidation for the device ends before the barrier, on every path
  s_cbranch_scc1 bb2
 bb1:
  global_inv scope:SCOPE_DEV
 bb2:
+ s_wait_loadcnt 0x0
  s_barrier_signal -1
  global_inv scope:SCOPE_SE
  s_barrier_signal -1

== gfx1100 insert-waits: no load is in flight across an invalidation
  global_load_b32 v1, v0, s[0:1]
+ s_waitcnt vmcnt(0)
  buffer_gl0_inv

== gfx1100 insert-waits: an atomic reads the register that it returns in
  global_load_b32 v1, v0, s[0:1]
+ s_waitcnt vmcnt(0)
  buffer_atomic_add_u32 v1, v0, s[4:7], 0 offen glc

== gfx950 mend-hazards: a wide store with and without an offset register
  buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen
+ s_nop 0
  v_mov_b32_e32 v1, 0
  buffer_store_dwordx3 v[6:8], v4, s[0:3], 0 offen
+ s_nop 1
  v_mov_b32_e32 v8, 0

== gfx90a mend-hazards: there the offset register is delay enough
  buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen
  v_mov_b32_e32 v1, 0

== gfx950 mend-hazards: only the same MFMA takes a sum over at once
  v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[0:3], a[0:3]
  v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[0:3], a[0:3]
+ s_nop 5
  v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], a[0:3]

== gfx942 mend-hazards: the same passes with other factors, and floats before halves
  v_mfma_f32_16x16x16_bf16 a[0:3], v[0:1], v[0:1], a[0:3]
+ s_nop 4
  v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], a[0:3]
  v_mfma_f32_16x16x4_f32 a[4:7], v0, v0, a[4:7]
+ s_nop 7
  v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[0:1], a[4:7]

== gfx90a mend-hazards: a chain needs equal passes
  v_mfma_f32_16x16x4f32 a[0:3], v0, v0, a[0:3]
  v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[0:1], a[0:3]
+ s_nop 7
  v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[0:1], a[0:3]

== gfx900 mend-hazards: a load overwrites what a store of its run has read
  global_store_dword v0, v1, s[0:1]
+ s_nop 0
  global_load_dword v1, v0, s[0:1]

== gfx900 mend-hazards: vskip
  s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
  v_mov_b32_e32 v0, 0
  s_mov_b32 s1, 0
  s_setreg_b32 hwreg(HW_REG_MODE), s0
+ s_nop 1
  v_mov_b32_e32 v0, 0

== gfx1200 mend-hazards: the state is read after a change of priority
  s_setprio 1
+ s_nop 0
  s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)

== gfx942 move-shift-counts: a count in the last VGPR
+ v_swap_b32 v2, v6
+ v_swap_b32 v3, v7
- v_lshrrev_b64 v[0:1], v7, v[0:1]
+ v_lshrrev_b64 v[0:1], v3, v[0:1]
+ v_swap_b32 v2, v6
+ v_swap_b32 v3, v7

== gfx1150 guard-traps: a trap is enough there
  s_trap 2
  v_mov_b32_e32 v0, 0
