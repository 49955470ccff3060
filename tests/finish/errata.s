; Two even registers in one port, whichever way round.
; keeps: pair-vopd
  v_add_f32_e32 v8, v0, v4
  v_mul_f32_e32 v9, v2, v6

; The sources change places to give each port an even and an odd register.
; processors: gfx1150
; changes: pair-vopd
  v_add_f32_e32 v8, v0, v1
  v_mul_f32_e32 v9, v2, v3

; Different banks are enough there.
; processors: gfx1200
; changes: pair-vopd
  v_add_f32_e32 v8, v0, v4
  v_mul_f32_e32 v9, v2, v6

; An invalidation for the device ends before the barrier, on every path.
; processors: gfx1200
; changes: insert-waits
  s_cbranch_scc1 bb2
bb1:
  global_inv scope:SCOPE_DEV
bb2:
  s_barrier_signal -1
  global_inv scope:SCOPE_SE
  s_barrier_signal -1

; No load is in flight across an invalidation.
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  buffer_gl0_inv

; An atomic reads the register that it returns in.
; changes: insert-waits
  global_load_b32 v1, v0, s[0:1]
  buffer_atomic_add_u32 v1, v0, s[4:7], 0 offen glc

; A wide store with and without an offset register.
; processors: gfx950
; changes: mend-hazards
  buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen
  v_mov_b32_e32 v1, 0
  buffer_store_dwordx3 v[6:8], v4, s[0:3], 0 offen
  v_mov_b32_e32 v8, 0

; There the offset register is delay enough.
; processors: gfx90a
; keeps: mend-hazards
  buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen
  v_mov_b32_e32 v1, 0

; Only the same MFMA takes a sum over at once.
; processors: gfx950
; changes: mend-hazards
  v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[0:3], a[0:3]
  v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[0:3], a[0:3]
  v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], a[0:3]

; The same passes with other factors, and floats before halves.
; processors: gfx942
; changes: mend-hazards
  v_mfma_f32_16x16x16_bf16 a[0:3], v[0:1], v[0:1], a[0:3]
  v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[0:1], a[0:3]
  v_mfma_f32_16x16x4_f32 a[4:7], v0, v0, a[4:7]
  v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[0:1], a[4:7]

; A chain needs equal passes.
; processors: gfx90a
; changes: mend-hazards
  v_mfma_f32_16x16x4f32 a[0:3], v0, v0, a[0:3]
  v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[0:1], a[0:3]
  v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[0:1], a[0:3]

; A load overwrites what a store of its run has read.
; processors: gfx900
; changes: mend-hazards
  global_store_dword v0, v1, s[0:1]
  global_load_dword v1, v0, s[0:1]

; Vskip.
; processors: gfx900
; changes: mend-hazards
  s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
  v_mov_b32_e32 v0, 0
  s_mov_b32 s1, 0
  s_setreg_b32 hwreg(HW_REG_MODE), s0
  v_mov_b32_e32 v0, 0

; The state is read after a change of priority.
; processors: gfx1200
; changes: mend-hazards
  s_setprio 1
  s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)

; A count in the last VGPR.
; processors: gfx942
; changes: move-shift-counts
  v_lshrrev_b64 v[0:1], v7, v[0:1]

; A trap is enough there.
; processors: gfx1150
; keeps: guard-traps
  s_trap 2
  v_mov_b32_e32 v0, 0
