; The second source must be a VGPR, and a mask VCC.
; changes: shrink
  v_sub_f32_e64 v0, v1, s0
  v_cmp_lt_i32_e64 vcc_lo, v1, 5
  v_cmp_lt_i32_e64 s0, 5, v1
  v_lshlrev_b32_e64 v0, v1, 1
  v_add_f32_e64 v0, -v1, v2
  v_add_f16_e64 v128.l, v1.l, v2.l

; Multiply-adds.
; changes: shrink
  v_fma_f32 v0, v1, s2, v0
  v_fma_f32 v0, v1, v2, 0x40400000
  v_fma_f32 v0, 0x40400000, v2, v3
  v_fma_f32 v0, v1, v2, v3

; Scalar literals.
; changes: shrink
  s_mov_b32 s0, 0xffff8000
  s_mov_b32 s0, 0x8000
  s_mov_b32 s0, 0x80000000
  s_add_i32 s0, 0x100, s0
  s_add_i32 s1, s0, 0x100
  s_cmp_lt_u32 0x8000, s0
  s_cmp_lt_i32 s0, 0x8000

; The first moves down, with its sources exchanged to spare a bank.
; processors: gfx1200
; changes: pair-vopd
  v_add_f32_e32 v0, v4, v5
  v_rcp_f32_e32 v9, v8
  v_mul_f32_e32 v1, v8, v6

; The second moves up when the first has a reader.
; changes: pair-vopd
  v_and_b32_e32 v0, 1, v5
  v_rcp_f32_e32 v9, v0
  v_mov_b32_e32 v1, 0

; A dependence, like results, two literals, a change of exec.
; keeps: pair-vopd
  v_mov_b32_e32 v0, 0
  v_mov_b32_e32 v1, v0
  v_mov_b32_e32 v3, v0
  s_mov_b32 exec_lo, s0
  v_mov_b32_e32 v4, 0x100
  v_mov_b32_e32 v5, 0x200

; Loads from one base.
; changes: mark-clauses
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1] offset:4
  global_load_b32 v3, v4, s[2:3]

; One hint serves two instructions.
; changes: hint-delays
  v_mov_b32_e32 v0, 0
  v_mov_b32_e32 v1, 0
  v_mov_b32_e32 v2, v0
  v_mov_b32_e32 v3, v2

; Many VGPRs are given back before the stores finish.
; changes: release-vgprs
  global_store_b32 v0, v200, s[0:1]

; Not if scratch is still being written.
; keeps: release-vgprs
  scratch_store_b32 off, v200, off

; Two moves into an aligned pair become one.
; processors: gfx942
; changes: join-moves
  v_mov_b32_e64 v0, v2
  v_mov_b32_e64 v1, v3
